/** Every page of a list. */
import { runError } from "../../base/errors.ts";
import { isObject, type Json } from "../../base/json.ts";
import { serverName } from "../protocol/messages.ts";
import { brokenReply } from "../protocol/reply.ts";
import type { Listing, ListKind, RequestOptions, Session } from "../protocol/types.ts";

const MOST_PAGES = 10_000;

/** Each list's method, and the key of its items in a result. */
export const LISTS: Record<ListKind, [method: string, key: string]> = {
  tools: ["tools/list", "tools"],
  prompts: ["prompts/list", "prompts"],
  resources: ["resources/list", "resources"],
  resource_templates: ["resources/templates/list", "resourceTemplates"],
};

/** Follows a list's cursors to its end. The timeout is for all pages together. */
export async function listPages(session: Session, kind: ListKind, options: RequestOptions): Promise<Listing> {
  const [method, key] = LISTS[kind];
  const server = serverName(session.spec);
  const listing: Listing = { items: [], replies: [] };
  const cursors = new Set<string>(), pages = new Set<string>();
  const { timeoutMs: total = 60_000 } = options, deadline = performance.now() + total;
  let cursor: Json | undefined;
  while (true) {
    const reply = await (cursor === undefined
      ? session.request(method, {}, options)
      : session.request(method, { cursor }, { ...options, timeoutMs: Math.max(1, deadline - performance.now()) }));
    listing.replies.push(reply);
    if (!reply.result) {
      return { ...listing, error: reply.error };
    }
    // Go's encoder writes an empty list as null.
    const items = reply.result[key] === null ? [] : reply.result[key];
    if (!Array.isArray(items) || !items.every(isObject)) {
      throw brokenReply(`${server} answered ${method} without a list of objects under "${key}"`, reply.result);
    }
    const onlyPage = cursor === undefined && (reply.result.nextCursor ?? null) === null;
    if (onlyPage || pages.size < pages.add(JSON.stringify(items)).size) {
      for (const item of items) {
        listing.items.push(item);
      }
    }
    cursor = reply.result.nextCursor ?? undefined;
    if (cursor === undefined) {
      return listing;
    }
    if (cursors.size === cursors.add(JSON.stringify(cursor)).size) {
      return { ...listing, incomplete: `${server} repeats a cursor in ${method}, so the list may be cut short` };
    }
    if (listing.replies.length === MOST_PAGES) {
      throw runError(`${method} of ${server} has more than the limit of 10,000 pages`, { code: "too_many_pages" });
    }
  }
}
