/** The four lists: that each can be had, to its end, and the same each time. */
import { sameJson } from "../../../base/json_compare.ts";
import {
  type Check,
  doubtOf,
  inTurn,
  INVALID_PARAMS,
  type Observation,
  seen,
  UNKNOWN_NAME,
  wantError,
  WITHOUT_SESSIONS,
} from "../check.ts";
import { Broken, objectsIn, orBroken } from "../exchange.ts";
import { fetchList, itemsOf, type Listing, type ListName, listOf, LISTS, listsOf } from "../listings.ts";
import { declares, offers, type Probe } from "../probe.ts";

const NO_PAGES = "no list has more than one page";
const CAPABILITIES = ["tools", "resources", "prompts"] as const;

function listed(id: string, name: ListName, source: string): Check {
  return {
    id,
    level: "MUST",
    needs: LISTS[name].capability,
    rule: `Answer \`${LISTS[name].method}\`, on every page, with a list under \`${name}\`.`,
    source,
    without: `the server does not have ${LISTS[name].method}`,
    run: async (probe) => (await listOf(probe, name)).pages.map((page) => seen(page)),
  };
}

function unique(name: ListName, noun: string, source: string): Check {
  return {
    id: `${name}-unique`,
    level: "SHOULD",
    needs: name,
    rule: `List each ${noun} once.`,
    source,
    without: `the server lists no ${name}`,
    run: async (probe) =>
      [...Map.groupBy(await itemsOf(probe, name), ({ key }) => key)].map(([key, items]) => {
        const frames = items.flatMap((item) => item.frames);
        return seen({ frames }, items.length > 1 && `the ${noun} "${key}" is listed ${items.length} times`);
      }),
  };
}

const keysOf = ({ items }: Listing): string[] => items.map(({ key }) => key);
const framesOf = (...lists: Listing[]): string[] => lists.flatMap(({ pages }) => pages.flatMap((page) => page.frames));

async function pagedLists(probe: Probe): Promise<Listing[]> {
  return (await listsOf(probe)).filter(({ pages }) => pages.length > 1);
}

async function undeclared(probe: Probe, name: ListName): Promise<Observation[]> {
  // Without a discovery we do not know what it would declare.
  if (!probe.exchanges[0].result) return [];
  const asked = await orBroken(probe.ask(LISTS[name].method, undefined, { odd: true }));
  // A server owes no answer about what it has not declared, but many clients ask all the same.
  if (asked instanceof Broken) return asked.excusable ? [] : [doubtOf(asked)];
  const has = objectsIn(asked.result?.[name]).length > 0;
  return [seen(asked, has && `the server lists ${name}, and does not declare the capability`)];
}

/** The checks that need only the first connection. */
export const LISTING: Check[] = [
  listed("tools-list", "tools", "server/tools#listing-tools"),
  listed("resources-list", "resources", "server/resources#listing-resources"),
  listed("templates-list", "resourceTemplates", "server/resources#resource-templates"),
  listed("prompts-list", "prompts", "server/prompts#listing-prompts"),
  unique("tools", "tool name", "server/tools#tool"),
  unique("resources", "resource URI", "server/resources#resource"),
  unique("prompts", "prompt name", "server/prompts#prompt"),
  {
    id: "capabilities-declared",
    level: "MUST",
    rule: "Declare `tools`, `resources` and `prompts` where the server has them: clients ask for nothing else.",
    source: "server/tools#capabilities",
    without: "the server declares all three, or does not answer for the others",
    run: (probe) => inTurn(CAPABILITIES.filter((name) => !declares(probe, name)), (name) => undeclared(probe, name)),
  },
  {
    id: "paging-ends",
    level: "MUST",
    rule: "Give each page a new `nextCursor`, and the last page none. An empty string is a cursor too.",
    source: "server/utilities/pagination#response-format",
    without: NO_PAGES,
    run: async (probe) =>
      (await pagedLists(probe)).map(({ name, pages, endless }) => {
        const evidence = pages.at(-1)!, { method } = LISTS[name];
        if (endless === "limit") {
          return {
            evidence,
            doubt: `${method} had not ended after ${pages.length} pages, and the rest of it was not checked`,
          };
        }
        return seen(evidence, endless && `${method} gave a cursor that it had given before, so it never ends`);
      }),
  },
  {
    id: "paging-bad-cursor",
    level: "SHOULD",
    rule: "Refuse a cursor that the server never gave with -32602.",
    source: "server/utilities/pagination#error-handling",
    without: NO_PAGES,
    run: async (probe) =>
      inTurn(await pagedLists(probe), async ({ name }) => {
        const { method } = LISTS[name], asked = await probe.ask(method, { cursor: UNKNOWN_NAME });
        return [wantError(asked, `${method} with a made-up cursor`, INVALID_PARAMS)];
      }),
  },
  {
    id: "cache-scope-pages",
    level: "MUST",
    ...WITHOUT_SESSIONS,
    rule: "Give every page of a list the same `cacheScope`.",
    source: "server/utilities/caching#interaction-with-pagination",
    without: NO_PAGES,
    run: async (probe) =>
      (await pagedLists(probe)).map((list) => {
        const differ = new Set(list.pages.map(({ result }) => result!.cacheScope)).size > 1;
        return seen(
          { frames: framesOf(list) },
          differ && `the pages of ${LISTS[list.name].method} differ in cacheScope`,
        );
      }),
  },
  {
    id: "tools-order",
    level: "SHOULD",
    ...WITHOUT_SESSIONS,
    needs: "tools",
    rule: "List the same tools in the same order each time, so that clients and models can cache them.",
    source: "server/tools#capabilities",
    without: "the server lists fewer than two tools, or they changed",
    async run(probe) {
      const first = await listOf(probe, "tools"), second = await fetchList(probe, "tools");
      if (first.items.length < 2 || !sameJson(keysOf(first).sort(), keysOf(second).sort())) return [];
      const moved = !sameJson(keysOf(first), keysOf(second));
      return [
        seen({ frames: framesOf(first, second) }, moved && "a second tools/list gave the tools in another order"),
      ];
    },
  },
];

/** The checks that need another connection. */
export const STATELESS_LISTING: Check[] = [{
  id: "stateless",
  level: "MUST",
  ...WITHOUT_SESSIONS,
  rule: "Serve a new connection without `server/discover` first, and list the same tools and prompts on it.",
  source: "basic#statelessness",
  without: "the server has no list",
  async run(probe) {
    const known = (await listsOf(probe)).filter(({ name }, index) => index === 0 || name === "prompts");
    if (known.length === 0) return [];
    const before = await inTurn(known, async ({ name }) => [await fetchList(probe, name)]);
    await probe.connection.open();
    return inTurn(before, async (list) => {
      const again = await fetchList(probe, list.name), evidence = { frames: framesOf(list, again) };
      const same = sameJson(keysOf(list).sort(), keysOf(again).sort());
      const words = `${LISTS[list.name].method} gave other items on a new connection`;
      const mayChange = list.name === "resources" || offers(probe, list.name, "listChanged");
      return [same ? seen(evidence) : mayChange ? { evidence, doubt: words } : seen(evidence, words)];
    });
  },
}];

const CACHEABLE = ["server/discover", "resources/read", ...Object.values(LISTS).map(({ method }) => method)];

/** The check that reads every cacheable result. */
export const CACHE_HINTS: Check = {
  id: "cache-hints",
  level: "MUST",
  ...WITHOUT_SESSIONS,
  rule: "Give each discovery, list and read a `ttlMs` of 0 or more, and a `cacheScope` of `public` or `private`.",
  source: "server/utilities/caching#cacheable-results",
  run: ({ exchanges }) =>
    exchanges.flatMap((exchange) => {
      const { message: { method }, result } = exchange;
      if (!result || result.resultType === "input_required" || !CACHEABLE.includes(String(method))) return [];
      const { ttlMs, cacheScope } = result,
        ttl = Number(JSON.stringify(ttlMs)),
        what = `the result of ${method} has no`;
      return [
        seen(exchange, !(Number.isInteger(ttl) && ttl >= 0) && `${what} ttlMs that is a whole number of 0 or more`),
        seen(
          exchange,
          cacheScope !== "public" && cacheScope !== "private" && `${what} cacheScope of public or private`,
        ),
      ];
    }),
};
