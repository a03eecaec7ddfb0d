/** Which item of a server's lists a call uses. */
import type { JsonObject } from "../../base/json.ts";
import { typingBySchema } from "../../language/v1/text_view.ts";
import type { Catalog } from "../../mcp/client/catalog.ts";
import type { ListKind } from "../../mcp/protocol/types.ts";
import type { PlannedCall } from "./calls.ts";
import { toJson } from "./partial_value.ts";
import { templateOf } from "./uri_template.ts";

export type ListItem = [kind: ListKind, name: string];

/** For the methods that `request` may send: the list, and the param that names its item. */
const REQUESTS = new Map<string | undefined, ListItem>([
  ["tools/call", ["tools", "name"]],
  ["prompts/get", ["prompts", "name"]],
  ["resources/read", ["resources", "uri"]],
]);

/** The list in which a call's target should be. */
export function listOf({ target }: PlannedCall): ListKind | undefined {
  if (target.kind === "complete") return target.of === "prompt" ? "prompts" : "resource_templates";
  if (target.kind === "tool" || target.kind === "prompt" || target.kind === "resource") return `${target.kind}s`;
}

/** A call's arguments without a schema. An unknown value is empty text. */
export function untypedArguments({ args }: PlannedCall): JsonObject {
  return args ? toJson(args, typingBySchema(true), []) as JsonObject : {};
}

function findItem(kind: ListKind, name: string, catalog: Catalog): ListItem | undefined {
  if (catalog[kind].has(name)) return [kind, name];
  if (kind === "resource_templates" && catalog.resources.has(name)) return ["resources", name];
  const template = kind === "resources" ? templateOf(name, catalog.resource_templates.keys()) : undefined;
  return template === undefined ? undefined : ["resource_templates", template];
}

export function itemOf(call: PlannedCall, catalog: Catalog): ListItem | undefined {
  const { target, name } = call;
  if (target.kind === "request" && REQUESTS.has(name)) {
    const [kind, param] = REQUESTS.get(name)!;
    const named = untypedArguments(call)[param];
    return named && typeof named === "string" ? findItem(kind, named, catalog) : undefined;
  }
  // A URI that only a run can know in full may still match a template.
  if (target.kind === "resource") return findItem("resources", name ?? target.name.text, catalog);
  const kind = listOf(call);
  return kind && name !== undefined ? findItem(kind, name, catalog) : undefined;
}
