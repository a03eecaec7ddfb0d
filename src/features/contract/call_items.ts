/** Which item of a server's lists a call uses, and with which arguments. */
import type { Json, JsonObject } from "../../base/json.ts";
import type { JsonPath } from "../../base/json_compare.ts";
import { argumentTyping } from "../../language/calls/arguments.ts";
import { isWholeTemplate } from "../../language/expr/template.ts";
import type { Typing, ValueTemplate } from "../../language/expr/template_value.ts";
import type { Catalog } from "../../mcp/client/catalog.ts";
import type { ListKind } from "../../mcp/protocol/types.ts";
import type { UnknownValue } from "./argument_checks.ts";
import type { PlannedCall } from "./calls.ts";

type ListItem = [kind: ListKind, name: string];

const URI_EXPRESSION = /\{[^{}]*\}/g;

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
  if (target.kind === "subscribe" || target.kind === "unsubscribe") return "resources";
}

/** A call's arguments as they would be sent under a schema. Each unknown value is "" in them. */
export function argumentsOf(call: PlannedCall, schema: Json = true): { args: JsonObject; unknown: UnknownValue[] } {
  const unknown: UnknownValue[] = [];
  function toJson(value: ValueTemplate, typing: Typing, path: JsonPath): Json {
    if (value.kind === "literal") return value.value;
    if (value.kind === "data") return typing.convert(value.value);
    if (value.kind === "list") return value.items.map((item, at) => toJson(item, typing.item(at), [...path, at]));
    if (value.kind === "map") {
      const entries = value.entries.map(([name, item]) => [name, toJson(item, typing.property(name), [...path, name])]);
      return Object.fromEntries(entries);
    }
    unknown.push({ path, anyType: isWholeTemplate(value.template) });
    return "";
  }
  if (!call.args || call.args.kind === "text") return { args: {}, unknown };
  return { args: toJson(call.args, argumentTyping(schema, call.version, call.unchecked), []) as JsonObject, unknown };
}

/** Whether a URI has a template's fixed parts in order. What an expression may contain is for the server to decide. */
function matchesTemplate(uri: string, template: string): boolean {
  const [first, ...middle] = template.split(URI_EXPRESSION);
  const last = middle.pop();
  if (last === undefined) return uri === first;
  if (!uri.startsWith(first)) return false;
  let offset = first.length;
  for (const part of middle) {
    offset = uri.indexOf(part, offset);
    if (offset < 0) return false;
    offset += part.length;
  }
  return uri.slice(offset).endsWith(last);
}

/** Of the templates that match, the one with the most fixed text. */
function templateOf(uri: string, templates: Iterable<string>): string | undefined {
  const fixedLength = (template: string): number => template.replace(URI_EXPRESSION, "").length;
  return [...templates].filter((each) => matchesTemplate(uri, each)).sort((a, b) => fixedLength(b) - fixedLength(a))[0];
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
    const named = argumentsOf(call).args[param];
    return named && typeof named === "string" ? findItem(kind, named, catalog) : undefined;
  }
  const kind = listOf(call);
  // A URI that only a run can know in full may still match a template.
  if (kind === "resources" && "name" in target) return findItem(kind, name ?? target.name.text, catalog);
  return kind && name !== undefined ? findItem(kind, name, catalog) : undefined;
}
