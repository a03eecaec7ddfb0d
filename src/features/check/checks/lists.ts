/** The four lists: each can be fetched to its end, and is the same each time. */
import { objectsIn } from "../../../base/json.ts";
import { sameJson } from "../../../base/json_compare.ts";
import { ERROR_CODE } from "../../../mcp/protocol/messages.ts";
import { check, forEach, UNKNOWN_NAME, withDefaults, WITHOUT_SESSIONS } from "../check.ts";
import { joinEvidence, NoAnswerError, orNoAnswer, TolerableError } from "../exchange.ts";
import { availableLists, cachedList, fetchList, listItems, type ListName, LISTS, type PagedList } from "../lists.ts";
import type { ServerUnderTest } from "../server.ts";

function listCheck(id: string, name: ListName, source: string) {
  return check(id, source, {
    capability: LISTS[name].capability,
    must: `Answer \`${LISTS[name].method}\`, on every page, with a list under \`${name}\`.`,
    skipReason: `the server does not have ${LISTS[name].method}`,
    run: forEach(async (server) => (await cachedList(server, name)).pages, (page, assert) => assert.pass(page)),
  });
}

function uniqueCheck(name: ListName, noun: string, source: string) {
  return check(`${name}-unique`, source, {
    capability: name,
    advice: `List each ${noun} once.`,
    skipReason: `the server lists no ${name}`,
    async run(server, assert) {
      for (const [key, items] of Map.groupBy(await listItems(server, name), ({ key }) => key)) {
        const frames = items.flatMap((item) => item.frames);
        assert.ok(items.length === 1, { frames }, `the ${noun} "${key}" is listed ${items.length} times`);
      }
    },
  });
}

const keysOf = ({ items }: PagedList): string[] => items.map(({ key }) => key);
const haveSameItems = (a: PagedList, b: PagedList): boolean => sameJson(keysOf(a).sort(), keysOf(b).sort());

async function multiPageLists(server: ServerUnderTest): Promise<PagedList[]> {
  return (await availableLists(server)).filter(({ pages }) => pages.length > 1);
}

export const LISTING = [
  listCheck("tools-list", "tools", "server/tools#listing-tools"),
  listCheck("resources-list", "resources", "server/resources#listing-resources"),
  listCheck("templates-list", "resourceTemplates", "server/resources#resource-templates"),
  listCheck("prompts-list", "prompts", "server/prompts#listing-prompts"),
  { ...uniqueCheck("tools", "tool name", "server/tools#tool"), shouldFrom: "2025-11-25" as const },
  uniqueCheck("resources", "resource URI", "server/resources#resource"),
  uniqueCheck("prompts", "prompt name", "server/prompts#prompt"),
  check("capabilities-declared", "server/tools#capabilities", {
    must: "Declare `tools`, `resources` and `prompts` if the server has them: clients request only what is declared.",
    skipReason: "the server declares all three, or does not answer for the others",
    async run(server, assert) {
      // If `server/discover` failed, we do not know what the server would declare.
      if (!server.exchanges[0].result) return;
      for (const name of ["tools", "resources", "prompts"].filter((name) => !server.declares(name))) {
        const list = await orNoAnswer(server.request(`${name}/list`, undefined, { mayBeRejected: true }));
        // A server need not answer for a capability that it has not declared, but many clients ask anyway.
        if (list instanceof TolerableError) continue;
        const message = `the server lists ${name}, and does not declare the capability`;
        if (list instanceof NoAnswerError) assert.warn(list, list.message);
        else assert.ok(objectsIn(list.result?.[name]).length === 0, list, message);
      }
    },
  }),
];

export const PAGING = withDefaults({ skipReason: "no list has more than one page" }, [
  check("paging-ends", "server/utilities/pagination#response-format", {
    advice: "End each list: give its last page no `nextCursor`. An empty string is a cursor too.",
    run: forEach(multiPageLists, ({ method, pages, stoppedBy }, assert) => {
      const last = pages.at(-1)!;
      // To a client, a list that loops is a request that hangs.
      const loops = `${method} gave a cursor that it had given before, and no new item, so it never ends`;
      if (stoppedBy === "loop") throw new NoAnswerError(loops, last);
      const unended = `${method} had not ended after ${pages.length} pages, and the rest of it was not checked`;
      assert.orWarn.ok(!stoppedBy, last, unended);
    }),
  }),
  check("paging-bad-cursor", "server/utilities/pagination#error-handling", {
    should: "Refuse a cursor that the server never gave with -32602.",
    run: forEach(multiPageLists, async ({ method }, assert, server) => {
      const exchange = await server.request(method, { cursor: UNKNOWN_NAME });
      assert.error(exchange, `${method} with a made-up cursor`, ERROR_CODE.invalidParams);
    }),
  }),
  check("cache-scope-pages", "server/utilities/caching#interaction-with-pagination", {
    ...WITHOUT_SESSIONS,
    must: "Give every page of a list the same `cacheScope`.",
    run: forEach(multiPageLists, ({ method, pages }, assert) => {
      const scopes = new Set(pages.map(({ result }) => result!.cacheScope));
      assert.ok(scopes.size === 1, joinEvidence(...pages), `the pages of ${method} differ in cacheScope`);
    }),
  }),
  check("tools-order", "server/tools#capabilities", {
    ...WITHOUT_SESSIONS,
    capability: "tools",
    should: "List the same tools in the same order each time, so that clients and models can cache them.",
    skipReason: "the server lists fewer than two tools, or they changed",
    async run(server, assert) {
      const first = await cachedList(server, "tools");
      const second = await fetchList(server, "tools");
      if (first.items.length < 2 || !haveSameItems(first, second)) return;
      const message = "a second tools/list gave the tools in another order";
      assert.ok(sameJson(keysOf(first), keysOf(second)), joinEvidence(...first.pages, ...second.pages), message);
    },
  }),
]);

export const STATELESS_LISTING = check("stateless", "basic#statelessness", {
  ...WITHOUT_SESSIONS,
  must: "Serve a new connection without `server/discover` first, and list the same tools and prompts on it.",
  skipReason: "the server has no list",
  async run(server, assert) {
    const lists: PagedList[] = [];
    for (const { name } of await availableLists(server)) {
      if (lists.length === 0 || name === "prompts") lists.push(await fetchList(server, name));
    }
    if (lists.length > 0) await server.connection.open();
    for (const before of lists) {
      const after = await fetchList(server, before.name);
      const evidence = joinEvidence(...before.pages, ...after.pages);
      // A list may change over time, also without `listChanged`. One that has changed once proves nothing.
      const hasChanged = !haveSameItems(await cachedList(server, before.name), before);
      const mayChange = hasChanged || before.name === "resources" || server.hasFlag(before.name, "listChanged");
      const message = `${before.method} gave other items on a new connection`;
      (mayChange ? assert.orWarn : assert).ok(haveSameItems(before, after), evidence, message);
    }
  },
});
