/** Holds one call against what its server offers. */
import { createFailure, EXIT, type FailureDetails } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject, sortedJson } from "../../base/json.ts";
import { didYouMean } from "../../base/suggest.ts";
import { constantOf } from "../../language/expr/template.ts";
import { type ValueTemplate } from "../../language/expr/template_value.ts";
import { typingBySchema } from "../../language/v1/text_view.ts";
import { findTypo, type Typo } from "../../language/v1/typos.ts";
import { type Catalog, LISTS } from "../../mcp/client/catalog.ts";
import { promptSchema } from "../../schema/prompt.ts";
import { viewOf } from "../../schema/view.ts";
import type { ListKind } from "../../mcp/protocol/types.ts";
import { checkArguments, type UnknownValue } from "./argument_checks.ts";
import type { PlannedCall } from "./calls.ts";
import type { Findings } from "./findings.ts";
import { toJson } from "./partial_value.ts";
import { templateOf } from "./uri_template.ts";

/** An item of a server's list. */
export type Item = [kind: ListKind, name: string];

/** How to check, and where to tell. */
export interface Checking {
  findings: Findings;
  /** Counts the values that only a run can know. */
  unknown: number;
}

/** Finding the nearest name takes a pass over the whole list. */
const MOST_HINTS = 100;

const REQUESTS: Record<string, [ListKind, string]> = {
  "tools/call": ["tools", "name"],
  "prompts/get": ["prompts", "name"],
  "resources/read": ["resources", "uri"],
};

/** The list in which a call's target should be. */
export function listOf({ target }: PlannedCall): ListKind | undefined {
  if (target.kind === "complete") return target.of === "prompt" ? "prompts" : "resource_templates";
  return target.kind === "tool" || target.kind === "prompt" || target.kind === "resource"
    ? `${target.kind}s`
    : undefined;
}

function find(kind: ListKind, name: string, catalog: Catalog): Item | undefined {
  if (catalog[kind].has(name)) return [kind, name];
  if (kind === "resource_templates" && catalog.resources.has(name)) return ["resources", name];
  const template = kind === "resources" ? templateOf(name, catalog.resource_templates.keys()) : undefined;
  return template === undefined ? undefined : ["resource_templates", template];
}

function textAt(args: ValueTemplate | undefined, key: string): string | undefined {
  if (args?.kind === "literal") {
    return isObject(args.value) && typeof args.value[key] === "string" ? args.value[key] : undefined;
  }
  const value = args?.kind === "map" ? args.entries.find(([name]) => name === key)?.[1] : undefined;
  return value?.kind === "data" ? value.value.text : value?.kind === "literal" ? String(value.value) : undefined;
}

/** The item that a call uses. A URI that only a run can know in full may still fit a template. */
export function itemOf(call: PlannedCall, catalog: Catalog): Item | undefined {
  const { target, name } = call;
  if (target.kind === "request" && Object.hasOwn(REQUESTS, name ?? "")) {
    const [kind, key] = REQUESTS[name!];
    const named = textAt(call.args, key);
    return named === undefined ? undefined : find(kind, named, catalog);
  }
  if (name === undefined) return target.kind === "resource" ? find("resources", target.name.text, catalog) : undefined;
  const kind = listOf(call);
  return kind && find(kind, name, catalog);
}

function missing(
  call: PlannedCall,
  kind: ListKind,
  catalog: Catalog,
  details: FailureDetails,
  { findings }: Checking,
): void {
  const [{ noun }, name] = [LISTS[kind], call.name!];
  const server = call.server === "default" ? "the server" : `the server "${call.server}"`;
  const isResource = kind.startsWith("resource");
  const names = (): string[] =>
    isResource ? [...catalog.resources.keys(), ...catalog.resource_templates.keys()] : [...catalog[kind].keys()];
  const hint = findings.errors.length + findings.warnings.length < MOST_HINTS
    ? didYouMean(name, names(), `${noun}s`)
    : undefined;
  const found = createFailure(EXIT.failed, `${server} ${isResource ? "lists" : "has"} no ${noun} "${name}"`, {
    ...details,
    hint,
  });
  // A server may serve resources that it does not list, and a step may mean to ask for what is not there.
  if (isResource ? !call.expectsError : call.expectsError) findings.warn(found);
  else if (!isResource) findings.error(found);
}

const schemaOf = (kind: "tool" | "prompt", definition: JsonObject): Json | undefined =>
  kind === "tool" ? definition.inputSchema : promptSchema(definition.arguments);

/** The misspelling that would earn a step the error that it expects. One that looks at the error's text knows better. */
function nearMiss(
  { step: { action }, target: { kind }, name, args }: PlannedCall,
  catalog: Catalog,
): Typo | undefined {
  if (action.kind !== "call" || (kind !== "tool" && kind !== "prompt")) return undefined;
  const { checks = [], error } = action.expect ?? {};
  if (action.baseline || checks.some(({ type }) => type.subject === "output") || error?.contains.length) {
    return undefined;
  }
  const given = args ? Object.keys(toJson(args, typingBySchema(true), []) as JsonObject) : [];
  const listed = catalog[`${kind}s`];
  return findTypo(
    { kind, name: name!, args: given },
    [...listed.keys()],
    (each) => viewOf(schemaOf(kind, listed.get(each)!)),
  );
}

/** Checks that a call's target exists, and that its arguments fit. */
export async function checkCall(call: PlannedCall, catalog: Catalog, checking: Checking): Promise<void> {
  const { target, name, step } = call;
  const [kind, item, { findings }] = [listOf(call), itemOf(call, catalog), checking];
  if (!kind || !("name" in target)) return;
  const { span } = target.name;
  if (name === undefined) {
    if (item || call.dormant) return;
    return findings.warn(
      createFailure(EXIT.failed, `this call is not checked: only a run can tell which ${LISTS[kind].noun} it names`, {
        span,
      }),
    );
  }
  const miss = call.expectsError ? nearMiss(call, catalog) : undefined;
  if (miss) {
    return findings.slip(createFailure(EXIT.failed, miss.message, { span, hint: `did you mean "${miss.intended}"?` }));
  }
  if (!item) return missing(call, kind, catalog, { span }, checking);
  if (target.kind === "complete" && target.of === "prompt" && !call.expectsError) {
    const [argument, names] = [
      constantOf(target.argument),
      viewOf(promptSchema(catalog.prompts.get(name)!.arguments)).propertyNames,
    ];
    if (argument === undefined || names.includes(argument)) return;
    const details = { span: target.argument.span, hint: didYouMean(argument, names, "arguments") };
    return findings.error(createFailure(EXIT.failed, `the prompt "${name}" has no argument "${argument}"`, details));
  }
  if (call.expectsError || (target.kind !== "tool" && target.kind !== "prompt")) return;
  const schema = schemaOf(target.kind, catalog[kind].get(name)!);
  const unknown: UnknownValue[] = [];
  const args = call.args ? toJson(call.args, typingBySchema(schema), unknown) : {};
  if (!call.dormant) checking.unknown += unknown.length;
  for (const { kind, argument, message, hint, actual } of await checkArguments(schema, args, unknown)) {
    const at = target.argSpans?.find((each) => each.name === argument);
    const found = createFailure(EXIT.failed, `${target.kind} "${name}": ${message}`, {
      span: at ?? step.span,
      hint,
      actual: actual === undefined ? undefined : sortedJson(actual),
    });
    if (kind === "invalid") findings.error(found);
    else if (kind === "unknown_argument") findings.slip(found);
    else findings.warn(found);
  }
}
