/** The plan of a single call that no file holds. */
import type { Json } from "../../base/json.ts";
import { literalTemplate, parseTemplate } from "../expr/template.ts";
import type { ValueTemplate } from "../expr/template_value.ts";
import type { RootPlan, Step, Target } from "../plan.ts";

/**
 * A plan that calls `tool`, or lists the tools, with the variables to run it on. Each text goes through a variable, so
 * that it stays data and takes the type of its schema. The caller's `Sessions` decide which server it reaches.
 */
export function oneCallPlan(
  tool: string | undefined,
  args: ReadonlyMap<string, { text: string } | { json: Json }>,
): [RootPlan, Map<string, string>] {
  const source = { path: "", text: "" };
  const span = { source, start: 0, end: 0 };
  const variables = new Map<string, string>();
  const entries = [...args].map(([key, given], index): [string, ValueTemplate] => {
    if ("json" in given) return [key, { kind: "literal", value: given.json }];
    variables.set(`arg${index}`, given.text);
    return [key, { kind: "text", template: parseTemplate(`{{arg${index}}}`, span) }];
  });
  const name = literalTemplate(tool ?? "", span);
  const target: Target = tool === undefined
    ? { kind: "list", list: "tools" }
    : { kind: "tool", name, args: { kind: "map", entries }, argSpans: new Map() };
  const action = { kind: "call", target, allowDestructive: false } as const;
  const step: Step = {
    span,
    start: 0,
    end: 0,
    name,
    named: false,
    action,
    tags: [],
    ignoreErrors: false,
    reads: [],
    checkReads: [],
  };
  const server = { name: "default", span, fields: { kind: "literal", value: { command: "unused" } } as const };
  const empty = {
    params: [],
    keys: new Map(),
    secrets: [],
    writes: new Set<string>(),
    readers: [],
    motifs: [],
    capabilities: {},
    warnings: [],
  };
  return [{ ...empty, source, folder: ".", servers: new Map([["default", server]]), steps: [step] }, variables];
}
