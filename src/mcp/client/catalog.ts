/** What a server offers: its lists, whole and by name. A list that may be cut short is a failure. */
import { noteOf, runError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import type { Host } from "../../process/host.ts";
import type { JsonObject } from "../../base/json.ts";
import { ERROR_CODE, serverName } from "../protocol/messages.ts";
import type { Discovery, ListKind, Session } from "../protocol/types.ts";

/** The definitions of one list, by name or URI, in the server's order. */
export type Definitions = ReadonlyMap<string, JsonObject>;

/** Each list. One that the server does not have, or that was not asked for, is empty. */
export interface Catalog extends Readonly<Record<ListKind, Definitions>> {
  readonly discovery: Discovery;
  /** The items that a later one of the same name has replaced in its list. A client may well use these. */
  readonly replaced?: Readonly<Record<ListKind, readonly JsonObject[]>>;
}

/** For each list: what one item is called, the field that names it, and the capability that announces it. */
export const LISTS: Readonly<Record<ListKind, { noun: string; id: string; capability: string }>> = {
  tools: { noun: "tool", id: "name", capability: "tools" },
  prompts: { noun: "prompt", id: "name", capability: "prompts" },
  resources: { noun: "resource", id: "uri", capability: "resources" },
  resource_templates: { noun: "resource template", id: "uriTemplate", capability: "resources" },
};

type Kinds = readonly ListKind[];

export const LIST_KINDS = Object.keys(LISTS) as Kinds;

/** Such as `3 tools, 1 prompt`. Of the empty lists it names only that of tools. */
export function describeCounts<Kind extends ListKind>(kinds: readonly Kind[], countOf: (kind: Kind) => number): string {
  const shown = kinds.filter((kind) => kind === "tools" || countOf(kind) > 0);
  return shown.map((kind) => plural(countOf(kind), LISTS[kind].noun)).join(", ");
}

export const declares = ({ discovery }: Session, kind: ListKind): boolean =>
  !!discovery.capabilities[LISTS[kind].capability];

/** Every item of a list, also one whose name comes twice. Each has a string in the field that names it. */
export async function readItems(session: Session, kind: ListKind, host: Host): Promise<JsonObject[]> {
  const { noun, id } = LISTS[kind];
  const server = serverName(session.spec);
  const { items, incomplete, error, replies } = await session.list(kind, { signal: host.signal });
  const listError = (why: string): Error =>
    runError(`the ${noun}s of ${server} cannot be listed: ${why}`, { notes: noteOf("stderr", session.stderrTail()) });
  if (error) {
    // SDKs announce prompts and resources for servers that never set up a handler for them.
    const absent = !declares(session, kind) || (error.code === ERROR_CODE.methodNotFound && kind !== "tools");
    if (replies.length === 1 && absent) return [];
    throw listError(`page ${replies.length} was refused: ${error.message} (${error.code})`);
  }
  if (incomplete) throw listError(incomplete);
  if (items.some((item) => typeof item[id] !== "string")) throw listError(`one of them has no ${id}`);
  return items;
}

function byName(items: readonly JsonObject[], session: Session, kind: ListKind, host: Host): Definitions {
  const { noun, id } = LISTS[kind];
  const server = serverName(session.spec);
  const definitions = new Map<string, JsonObject>();
  for (const item of items) {
    const name = item[id] as string;
    if (definitions.has(name)) host.warn(`${server} lists the ${noun} "${name}" twice; the last one counts`);
    definitions.set(name, item);
  }
  return definitions;
}

/** Reads those of `kinds` that the server declares. Tools, and the lists in `needed`, are asked for in any case. */
export async function readCatalog(session: Session, host: Host, kinds = LIST_KINDS, needed?: Kinds): Promise<Catalog> {
  const catalog = {} as Record<ListKind, Definitions>;
  const replaced = {} as Record<ListKind, JsonObject[]>;
  for (const kind of LIST_KINDS) {
    const wanted = needed?.includes(kind) || (kinds.includes(kind) && (declares(session, kind) || kind === "tools"));
    const items = wanted ? await readItems(session, kind, host) : [];
    catalog[kind] = byName(items, session, kind, host);
    replaced[kind] = items.filter((item) => catalog[kind].get(item[LISTS[kind].id] as string) !== item);
  }
  return { ...catalog, replaced, discovery: session.discovery };
}
