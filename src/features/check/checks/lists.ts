/** The four lists: each can be fetched to its end, and is the same each time. */
import { isNumber } from "../../../base/json.ts";
import { sameJson } from "../../../base/json_compare.ts";
import { type ConformanceCheck, defineChecks, INVALID_PARAMS, UNKNOWN_NAME, WITHOUT_SESSIONS } from "../check.ts";
import { joinEvidence, NoAnswerError, objectsIn, orNoAnswer } from "../exchange.ts";
import { availableLists, cachedList, fetchList, listItems, type ListName, LISTS, type PagedList } from "../lists.ts";
import type { ServerUnderTest } from "../server.ts";

const CACHEABLE = ["server/discover", "resources/read", ...Object.values(LISTS).map(({ method }) => method)];

function listCheck(id: string, name: ListName, source: string): ConformanceCheck {
  return {
    id,
    capability: LISTS[name].capability,
    must: `Answer \`${LISTS[name].method}\`, on every page, with a list under \`${name}\`.`,
    source,
    skipReason: `the server does not have ${LISTS[name].method}`,
    async run(server, assert) {
      for (const page of (await cachedList(server, name)).pages) assert.pass(page);
    },
  };
}

function uniqueCheck(name: ListName, noun: string, source: string): ConformanceCheck {
  return {
    id: `${name}-unique`,
    capability: name,
    should: `List each ${noun} once.`,
    source,
    skipReason: `the server lists no ${name}`,
    async run(server, assert) {
      for (const [key, items] of Map.groupBy(await listItems(server, name), ({ key }) => key)) {
        const frames = items.flatMap((item) => item.frames);
        assert.ok(items.length === 1, { frames }, `the ${noun} "${key}" is listed ${items.length} times`);
      }
    },
  };
}

const keysOf = ({ items }: PagedList): string[] => items.map(({ key }) => key);
const haveSameItems = (a: PagedList, b: PagedList): boolean => sameJson(keysOf(a).sort(), keysOf(b).sort());

async function multiPageLists(server: ServerUnderTest): Promise<PagedList[]> {
  return (await availableLists(server)).filter(({ pages }) => pages.length > 1);
}

export const LISTING: ConformanceCheck[] = [
  listCheck("tools-list", "tools", "server/tools#listing-tools"),
  listCheck("resources-list", "resources", "server/resources#listing-resources"),
  listCheck("templates-list", "resourceTemplates", "server/resources#resource-templates"),
  listCheck("prompts-list", "prompts", "server/prompts#listing-prompts"),
  uniqueCheck("tools", "tool name", "server/tools#tool"),
  uniqueCheck("resources", "resource URI", "server/resources#resource"),
  uniqueCheck("prompts", "prompt name", "server/prompts#prompt"),
  {
    id: "capabilities-declared",
    must: "Declare `tools`, `resources` and `prompts` if the server has them: clients request only what is declared.",
    source: "server/tools#capabilities",
    skipReason: "the server declares all three, or does not answer for the others",
    async run(server, assert) {
      // If `server/discover` failed, we do not know what the server would declare.
      if (!server.exchanges[0].result) return;
      for (const name of ["tools", "resources", "prompts"].filter((name) => !server.declares(name))) {
        const list = await orNoAnswer(server.request(`${name}/list`, undefined, { mayBeRejected: true }));
        if (list instanceof NoAnswerError) {
          // A server need not answer for a capability that it has not declared, but many clients ask anyway.
          if (!list.tolerable) assert.warn(list, list.message);
        } else {
          const isEmpty = objectsIn(list.result?.[name]).length === 0;
          assert.ok(isEmpty, list, `the server lists ${name}, and does not declare the capability`);
        }
      }
    },
  },
];

export const PAGING = defineChecks({ skipReason: "no list has more than one page" }, [{
  id: "paging-ends",
  must: "Give each page a new `nextCursor`, and the last page none. An empty string is a cursor too.",
  source: "server/utilities/pagination#response-format",
  async run(server, assert) {
    for (const { method, pages, stoppedBy } of await multiPageLists(server)) {
      const last = pages.at(-1)!;
      if (stoppedBy === "page_limit") {
        assert.warn(last, `${method} had not ended after ${pages.length} pages, and the rest of it was not checked`);
      } else assert.ok(!stoppedBy, last, `${method} gave a cursor that it had given before, so it never ends`);
    }
  },
}, {
  id: "paging-bad-cursor",
  should: "Refuse a cursor that the server never gave with -32602.",
  source: "server/utilities/pagination#error-handling",
  async run(server, assert) {
    for (const { method } of await multiPageLists(server)) {
      const exchange = await server.request(method, { cursor: UNKNOWN_NAME });
      assert.error(exchange, `${method} with a made-up cursor`, INVALID_PARAMS);
    }
  },
}, {
  id: "cache-scope-pages",
  ...WITHOUT_SESSIONS,
  must: "Give every page of a list the same `cacheScope`.",
  source: "server/utilities/caching#interaction-with-pagination",
  async run(server, assert) {
    for (const { method, pages } of await multiPageLists(server)) {
      const scopes = new Set(pages.map(({ result }) => result!.cacheScope));
      assert.ok(scopes.size === 1, joinEvidence(...pages), `the pages of ${method} differ in cacheScope`);
    }
  },
}, {
  id: "tools-order",
  ...WITHOUT_SESSIONS,
  capability: "tools",
  should: "List the same tools in the same order each time, so that clients and models can cache them.",
  source: "server/tools#capabilities",
  skipReason: "the server lists fewer than two tools, or they changed",
  async run(server, assert) {
    const first = await cachedList(server, "tools");
    const second = await fetchList(server, "tools");
    if (first.items.length < 2 || !haveSameItems(first, second)) return;
    const evidence = joinEvidence(...first.pages, ...second.pages);
    assert.ok(sameJson(keysOf(first), keysOf(second)), evidence, "a second tools/list gave another order");
  },
}]);

export const STATELESS_LISTING: ConformanceCheck = {
  id: "stateless",
  ...WITHOUT_SESSIONS,
  must: "Serve a new connection without `server/discover` first, and list the same tools and prompts on it.",
  source: "basic#statelessness",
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
      const mayChange = before.name === "resources" || server.hasFlag(before.name, "listChanged");
      const message = `${before.method} gave other items on a new connection`;
      (mayChange ? assert.orWarn : assert).ok(haveSameItems(before, after), evidence, message);
    }
  },
};

export const CACHE_HINTS: ConformanceCheck = {
  id: "cache-hints",
  ...WITHOUT_SESSIONS,
  must: "Give each discovery, list and read a `ttlMs` of 0 or more, and a `cacheScope` of `public` or `private`.",
  source: "server/utilities/caching#cacheable-results",
  run({ exchanges }, assert) {
    for (const exchange of exchanges) {
      const { method, result } = exchange;
      if (!result || result.resultType === "input_required" || !CACHEABLE.includes(method)) continue;
      const hasTtl = isNumber(result.ttlMs) && Number.isInteger(Number(result.ttlMs)) && Number(result.ttlMs) >= 0;
      const hasScope = result.cacheScope === "public" || result.cacheScope === "private";
      assert.ok(hasTtl, exchange, `the result of ${method} has no ttlMs that is a whole number of 0 or more`);
      assert.ok(hasScope, exchange, `the result of ${method} has no cacheScope of public or private`);
    }
  },
};
