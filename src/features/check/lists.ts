/** A server's lists, fetched once for all the checks that read them. */
import { type JsonObject, objectsIn } from "../../base/json.ts";
import { ERROR_CODE } from "../../mcp/protocol/messages.ts";
import { PagingProgress } from "../../mcp/protocol/paging.ts";
import { AllowedError, type Evidence, type Exchange, NoAnswerError } from "./exchange.ts";
import { oncePerServer, type ServerUnderTest } from "./server.ts";

const MAX_PAGES = 1000;
const MAX_ITEMS_TRIED = 50;

/** Each list, under the name that its items have in a result. `key` is the field that identifies an item. */
export const LISTS = {
  tools: { method: "tools/list", capability: "tools", key: "name" },
  resources: { method: "resources/list", capability: "resources", key: "uri" },
  resourceTemplates: { method: "resources/templates/list", capability: "resources", key: "uriTemplate" },
  prompts: { method: "prompts/list", capability: "prompts", key: "name" },
} as const;

export type ListName = keyof typeof LISTS;

/** An item is its own evidence, because its page may be very long. */
export interface ListItem extends Evidence {
  /** Its name, URI or URI template. */
  key: string;
  value: JsonObject;
}

export interface PagedList {
  name: ListName;
  method: string;
  pages: Exchange[];
  items: ListItem[];
  /** Why we stopped before the list's last page. */
  stoppedBy?: "loop" | "page_limit";
}

/**
 * The pages on resources and prompts name -32603 as the answer for a failure inside the server, such as a database that
 * is down. From 2026-07-28 those two lists must be given all the same.
 */
function mayFailInside({ stateless }: ServerUnderTest, name: ListName): boolean {
  return name === "resourceTemplates" || (name !== "tools" && !stateless);
}

/** Fetches every page of a list. Throws a {@link NoAnswerError} if a page has no list. */
export async function fetchList(server: ServerUnderTest, name: ListName): Promise<PagedList> {
  const { method, key } = LISTS[name];
  const list: PagedList = { name, method, pages: [], items: [] };
  const progress = new PagingProgress();
  let cursor: string | undefined;
  while (list.pages.length < MAX_PAGES) {
    const isFirst = cursor === undefined;
    const page = await server.request(method, isFirst ? undefined : { cursor });
    // The capability `resources` covers templates too, but a server need not have any.
    if (name === "resourceTemplates" && isFirst && page.code === ERROR_CODE.methodNotFound) return list;
    const problem = `${method} got ${page.outcome}`;
    if (page.code === ERROR_CODE.internal && mayFailInside(server, name)) throw new AllowedError(problem, page);
    if (!page.result) throw new NoAnswerError(problem, page);
    const { [name]: values, nextCursor } = page.result;
    if (!Array.isArray(values)) throw new NoAnswerError(`the result of ${method} has no list "${name}"`, page);
    list.pages.push(page);
    if (typeof nextCursor === "string" && !progress.advances(values, nextCursor)) return { ...list, stoppedBy: "loop" };
    for (const value of objectsIn(values)) {
      const frames = [`< (in ${method}) ${JSON.stringify(value)}`];
      if (typeof value[key] === "string") list.items.push({ key: value[key], value, frames });
    }
    if (typeof nextCursor !== "string") return list;
    cursor = nextCursor;
  }
  return { ...list, stoppedBy: "page_limit" };
}

const listCache = oncePerServer(() => new Map<ListName, Promise<PagedList>>());

/** A list as it was first fetched. A list whose capability is not declared is empty. */
export async function cachedList(server: ServerUnderTest, name: ListName): Promise<PagedList> {
  const { method, capability } = LISTS[name];
  if (!server.declares(capability)) return { name, method, pages: [], items: [] };
  const cache = listCache(server);
  if (!cache.has(name)) cache.set(name, fetchList(server, name));
  return await cache.get(name)!;
}

export async function listItems(server: ServerUnderTest, name: ListName): Promise<ListItem[]> {
  return (await cachedList(server, name)).items;
}

/** The items of a list, in the form that `forEach` takes. */
export const listed = (name: ListName) => (server: ServerUnderTest) => listItems(server, name);

/** The lists that could be fetched. Each of the others fails a check of its own. */
export async function availableLists(server: ServerUnderTest): Promise<PagedList[]> {
  const lists: PagedList[] = [];
  for (const name of Object.keys(LISTS) as ListName[]) {
    const list = await cachedList(server, name).catch(() => server.options.host.signal.throwIfAborted());
    if (list && list.pages.length > 0) lists.push(list);
  }
  return lists;
}

/** The items that a check tries. The report gets a remark if those are not all of them. */
export function limitItems<Item>(server: ServerUnderTest, items: Item[], noun: string): Item[] {
  const remark = `only the first ${MAX_ITEMS_TRIED} of ${items.length} ${noun} were tried`;
  if (items.length > MAX_ITEMS_TRIED) server.remarks.add(remark);
  return items.slice(0, MAX_ITEMS_TRIED);
}
