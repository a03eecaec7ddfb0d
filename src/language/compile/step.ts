/** Compiles steps. */
import { isObject, type Json, tryParseJson } from "../../base/json.ts";
import type { Span } from "../../base/source.ts";
import { CALL_TYPES, type CallKind } from "../calls/table.ts";
import { constantTemplate, type Template } from "../expr/template.ts";
import type { ValueTemplate } from "../expr/template_value.ts";
import type { Action, Loop, Plan, Step } from "../plan.ts";
import { actionsIn } from "../shapes.ts";
import { entriesOf, type Entry, isOn, itemsOf, type Node, type Scalar, scalarText } from "../yaml/nodes.ts";
import { compileCall } from "./call.ts";
import { type Compiler, durationOf, type Entries, spanOf } from "./compiler.ts";
import { warnOfMisplacedFields } from "./misplaced.ts";
import { compileParallel } from "./parallel.ts";

/** Gives the plan of the motif that a node names, or records why it cannot. */
export type Include = (path: Node) => Plan | undefined;

const MAX_LOOP_COUNT = 1_000_000;
const NO_TAGS: readonly string[] = [];

const isCallKind = (kind: string): kind is CallKind => kind in CALL_TYPES;

/** JSON text is parsed before its templates are filled in, so that a quote in a variable cannot change its structure. */
function compileJsonText(json: Json, node: Scalar, compiler: Compiler): ValueTemplate {
  if (typeof json === "string") return compiler.value({ ...node, text: json, plain: false }, "text");
  if (Array.isArray(json)) return { kind: "list", items: json.map((item) => compileJsonText(item, node, compiler)) };
  if (!isObject(json)) return { kind: "literal", value: json };
  const entries = Object.entries(json);
  return { kind: "map", entries: entries.map(([name, item]) => [name, compileJsonText(item!, node, compiler)]) };
}

function compileLoopItems(node: Node, compiler: Compiler): Loop["items"] | undefined {
  const compileItem = (item: Node): ValueTemplate => compiler.variable(item, "loop");
  if (node.kind !== "scalar") return { kind: "list", items: itemsOf(node).map(compileItem) };
  if (/^\d+$/.test(node.text)) {
    const count = Number(node.text);
    if (count <= MAX_LOOP_COUNT) return { kind: "count", count };
    return compiler.build.error(node, `loop is more than the limit of ${MAX_LOOP_COUNT}`);
  }
  const json = tryParseJson(node.text);
  if (Array.isArray(json)) return compiler.build.catchErrors(node, () => compileJsonText(json, node, compiler));
  const items = compiler.value(node, "text");
  if (items.kind !== "literal") return items;
  const message = "loop must be a whole number, a list, a JSON array, or a template that gives a list";
  return compiler.build.error(node, message, 'like 20, [a, b] or "{{names}}"');
}

function compileLoop(entry: Entry | undefined, compiler: Compiler): Loop | undefined {
  if (!entry) return undefined;
  compiler.writes.add("item");
  const items = compileLoopItems(entry.value, compiler);
  return items && { items, span: spanOf(entry) };
}

function compileAction(kind: string, step: Entries, compiler: Compiler, include: Include): Action | undefined {
  if (isCallKind(kind)) return compileCall(kind, step, compiler);
  const entry = step.get(kind)!;
  switch (kind) {
    case "set": {
      const entries = [...entriesOf(entry.value).values()].sort((a, b) => a.name < b.name ? -1 : 1);
      if (entries.length === 0) compiler.build.error(entry, "set is empty");
      for (const { name } of entries) compiler.writes.add(name);
      return { kind: "set", assignments: entries.map((each) => [each.name, compiler.expression(each.value, each)]) };
    }
    case "assert": {
      const message = step.get("message")?.value;
      const condition = compiler.expression(entry.value, entry);
      return { kind: "assert", condition, message: message && compiler.template(message, "loose") };
    }
    case "sleep":
      return { kind: "sleep", ms: durationOf(entry.value) };
    case "restart":
      if (!isOn(entry.value)) {
        compiler.build.error(entry.value, "restart can only be true", "name its server under server");
      }
      return { kind: "restart" };
    case "motif": {
      const entries = [...entriesOf(step.get("with")?.value)];
      const given = new Map(entries.map(([name, { value }]) => [name, compiler.variable(value, "given")]));
      const plan = include(entry.value);
      return plan && { kind: "motif", plan, with: given };
    }
    default: {
      const stepsAt = (name: string): Step[] => compileSteps(step.get(name)?.value, compiler, include);
      return { kind: "block", block: stepsAt("block"), rescue: stepsAt("rescue"), always: stepsAt("always") };
    }
  }
}

function defaultName(kind: string, node: Node, span: Span, compiler: Compiler): Template {
  if (kind === "restart") return constantTemplate(kind, span);
  const labelOf = (isCallKind(kind) && CALL_TYPES[kind].label) || scalarText;
  const label = kind === "set" ? [...entriesOf(node).keys()].join(", ") : labelOf(node);
  const text = `${kind} ${label}`.trim();
  return node.kind === "scalar" && node.raw ? constantTemplate(text, span) : compiler.textTemplate(text, span, "loose");
}

/** What a test has in common with a step: where and how often it runs. */
export function compileControls(step: Entries, compiler: Compiler): Pick<Step, "when" | "loop" | "tags" | "server"> {
  const when = step.get("when");
  const tags = step.get("tags")?.value;
  const server = step.get("server")?.value;
  return {
    when: when && compiler.expression(when.value, when),
    loop: compileLoop(step.get("loop"), compiler),
    tags: tags ? itemsOf(tags).flatMap((tag) => scalarText(tag).split(/\s*,\s*/)) : NO_TAGS,
    server: server && { name: scalarText(server), span: spanOf(server) },
  };
}

function compileStep(node: Node, compiler: Compiler, include: Include): Step | undefined {
  const step = entriesOf(node);
  const [kind] = actionsIn(step);
  const actionEntry = step.get(kind) ?? step.get("always")!;
  const span = spanOf(actionEntry);
  warnOfMisplacedFields(kind, step, compiler.build);
  const readerCount = compiler.readers.length;
  const action = compileAction(kind, step, compiler, include);
  const reads = kind === "block" ? [] : compiler.readersSince(readerCount);
  const nameNode = step.get("name")?.value;
  const name = nameNode ? compiler.template(nameNode, "loose") : defaultName(kind, actionEntry.value, span, compiler);
  const { when, loop, tags, server } = compileControls(step, compiler);
  const echoNode = step.get("echo")?.value;
  const echo = echoNode && scalarText(echoNode);
  if (echo) compiler.writes.add(echo);
  return action && {
    span,
    start: node.start,
    end: node.end,
    name,
    named: nameNode !== undefined,
    action,
    when,
    loop,
    parallel: compileParallel(step, action, compiler.build),
    tags,
    ignoreErrors: isOn(step.get("ignore_errors")?.value),
    server,
    echo,
    reads,
  };
}

/** Compiles a list of steps that the parser has checked. */
export function compileSteps(list: Node | undefined, compiler: Compiler, include: Include): Step[] {
  return itemsOf(list).flatMap((node) => compileStep(node, compiler, include) ?? []);
}
