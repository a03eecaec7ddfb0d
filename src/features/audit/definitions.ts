/** All that a server tells a client before any call, and the texts in it. */
import { EXIT, failuresOf } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject, objectOrEmpty } from "../../base/json.ts";
import type { JsonPath } from "../../base/json_compare.ts";
import { declares, LIST_KINDS, LISTS, readItems } from "../../mcp/client/catalog.ts";
import type { Discovery, ListKind, Session } from "../../mcp/protocol/types.ts";
import type { Host } from "../../process/host.ts";

/** One item of a list. `label` is how a message names it, such as `the tool "search"`. */
export type Definition = { name: string; label: string; fields: JsonObject };

/** A name that a list has twice is here twice, since clients differ in which of the two they keep. */
export type Definitions = Record<ListKind, Definition[]> & {
  discovery: Discovery;
  /** Why the resources could not be listed. Their list is then empty. */
  resourcesError?: string;
};

async function readList(session: Session, kind: ListKind, host: Host): Promise<Definition[]> {
  const { noun, id } = LISTS[kind];
  const items = kind === "tools" || declares(session, kind) ? await readItems(session, kind, host) : [];
  return items.map((fields) => {
    const name = fields[id] as string;
    return { name, label: `the ${noun} "${name}"`, fields };
  });
}

export async function readDefinitions(session: Session, host: Host): Promise<Definitions> {
  const lists = {
    tools: await readList(session, "tools", host),
    prompts: await readList(session, "prompts", host),
    resource_templates: await readList(session, "resource_templates", host),
  };
  const { discovery } = session;
  try {
    return { ...lists, resources: await readList(session, "resources", host), discovery };
  } catch (error) {
    // Resources often come from a database that CI cannot reach. That must not hide what the tools say.
    const [failure] = failuresOf(error);
    if (failure.exit !== EXIT.failed || !session.alive) throw error;
    return { ...lists, resources: [], resourcesError: failure.message, discovery };
  }
}

/** The items of every list, after what the server says of itself. */
export function everyDefinition(definitions: Definitions): Definition[] {
  const { instructions, serverInfo } = definitions.discovery;
  return [
    { name: "instructions", label: "the server", fields: { instructions } },
    { name: "serverInfo", label: "the server", fields: { serverInfo } },
    ...LIST_KINDS.flatMap((kind) => definitions[kind]),
  ];
}

/** `path` changes after the call, so a visitor that keeps it must copy it. */
type TextVisitor = (text: string, path: JsonPath, isKey: boolean) => void;

/** Visits each key and each string, at every depth. A client passes a schema on whole, with any keyword that it has. */
export function forEachText(root: Json, visit: TextVisitor): void {
  const path: (string | number)[] = [];
  function enter(step: string | number, value: Json | undefined): void {
    path.push(step);
    if (typeof step === "string") visit(step, path, true);
    walk(value);
    path.pop();
  }
  function walk(value: Json | undefined): void {
    if (typeof value === "string") visit(value, path, false);
    else if (Array.isArray(value)) value.forEach((item, index) => enter(index, item));
    else if (isObject(value)) { for (const key of Object.keys(value)) enter(key, value[key]); }
  }
  walk(root);
}

/** The schemas of a tool's arguments, by name. */
export function argumentsOf({ fields }: Definition): JsonObject {
  return objectOrEmpty(objectOrEmpty(fields.inputSchema).properties);
}

export function hasText(value: Json | undefined): boolean {
  return typeof value === "string" && value.trim() !== "";
}
