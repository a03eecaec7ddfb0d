/** A server's lists, fetched once for all the checks that read them. */
import type { JsonObject } from "../../base/json.ts";
import { CODE } from "../../mcp/protocol/messages.ts";
import { Broken, codeOf, type Evidence, type Exchange, got, objectsIn } from "./exchange.ts";
import { declares, type Probe } from "./probe.ts";

const MOST_PAGES = 1000;

/** How many items of a list are called or read. */
const MOST_TRIED = 50;

/** Each list, by the key of its items in a result: its method, its capability and what tells its items apart. */
export const LISTS = {
  tools: { method: "tools/list", capability: "tools", key: "name" },
  resources: { method: "resources/list", capability: "resources", key: "uri" },
  resourceTemplates: { method: "resources/templates/list", capability: "resources", key: "uriTemplate" },
  prompts: { method: "prompts/list", capability: "prompts", key: "name" },
} as const;

/** One of the lists. */
export type ListName = keyof typeof LISTS;

/** An item of a list, with its name, URI or template. It is its own evidence, since its page may be very long. */
export interface Item extends Evidence {
  key: string;
  value: JsonObject;
}

/** Every page of a list. */
export interface Listing {
  name: ListName;
  pages: Exchange[];
  items: Item[];
  /** Why the last page that we have is not the list's last. */
  endless?: "repeat" | "limit";
}

/** Fetches a list anew. Throws {@link Broken} where a page cannot be had. */
export async function fetchList(probe: Probe, name: ListName): Promise<Listing> {
  const { method, key } = LISTS[name], listing: Listing = { name, pages: [], items: [] };
  const cursors = new Set<string>();
  for (let cursor: string | undefined;;) {
    const page = await probe.ask(method, cursor === undefined ? undefined : { cursor });
    // `resources` is declared for resources and templates alike, and a server need not have templates.
    if (name === "resourceTemplates" && cursor === undefined && codeOf(page) === CODE.methodNotFound) return listing;
    if (!page.result) throw new Broken(`${method} got ${got(page)}`, page);
    if (!Array.isArray(page.result[name])) throw new Broken(`the result of ${method} has no list "${name}"`, page);
    listing.pages.push(page);
    const next = page.result.nextCursor;
    if (typeof next === "string" && cursors.has(next)) return { ...listing, endless: "repeat" };
    for (const value of objectsIn(page.result[name])) {
      const frames = [`< (in ${method}) ${JSON.stringify(value)}`];
      if (typeof value[key] === "string") listing.items.push({ key: value[key], value, frames });
    }
    if (typeof next !== "string") return listing;
    if (listing.pages.length === MOST_PAGES) return { ...listing, endless: "limit" };
    cursors.add(cursor = next);
  }
}

/** A list as it was first fetched. One that is not declared is empty. */
export function listOf(probe: Probe, name: ListName): Promise<Listing> {
  if (!declares(probe, LISTS[name].capability)) return Promise.resolve({ name, pages: [], items: [] });
  return probe.once(name, () => fetchList(probe, name));
}

/** The items of a list. */
export async function itemsOf(probe: Probe, name: ListName): Promise<Item[]> {
  return (await listOf(probe, name)).items;
}

/** The lists that could be had. Each of the others fails a check of its own. */
export async function listsOf(probe: Probe): Promise<Listing[]> {
  const lists: Listing[] = [];
  for (const name of Object.keys(LISTS) as ListName[]) {
    await listOf(probe, name).then((list) => lists.push(list), () => probe.options.host.signal.throwIfAborted());
  }
  return lists.filter(({ pages }) => pages.length > 0);
}

/** The first few items, with a remark in the report where that is not all of them. */
export function firstFew<T>(probe: Probe, items: T[], noun: string): T[] {
  if (items.length > MOST_TRIED) {
    probe.remarks.add(`only the first ${MOST_TRIED} of ${items.length} ${noun} were tried`);
  }
  return items.slice(0, MOST_TRIED);
}

/** A method that changes nothing and that this server has answered, so that one fault costs one check. */
export function harmlessMethod(probe: Probe): string {
  const methods = [probe.stateless ? "server/discover" : "ping", ...Object.values(LISTS).map(({ method }) => method)];
  const answered = (method: string): boolean =>
    probe.exchanges.some(({ message, result }) => message.method === method && result);
  return methods.find(answered) ?? methods[0];
}
