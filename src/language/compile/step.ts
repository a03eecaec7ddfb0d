/** Compiles steps. */
import { isObject, type Json, tryParseJson } from "../../base/json.ts";
import { literalTemplate, type Template } from "../expr/template.ts";
import type { ValueTemplate } from "../expr/template_value.ts";
import { entriesOf, type Entry, itemsOf, type Node, type Scalar, scalarText } from "../yaml/nodes.ts";
import { actionsIn, isTrue } from "../shapes.ts";
import { type CallName, compileCall } from "./call.ts";
import type { Compiler } from "./compiler.ts";
import type { Action, Plan, Step } from "../plan.ts";

type Entries = ReadonlyMap<string, Entry>;

/** Gives the plan of the motif that a node names, or notes why it cannot. */
export type Include = (path: Node) => Plan | undefined;

/** JSON text from the rondo as a value, so that what fills its templates stays one string, quotes and all. */
function jsonValue(json: Json, node: Scalar, compiler: Compiler): ValueTemplate {
  if (typeof json === "string") return compiler.value({ ...node, text: json, plain: false }, "text");
  if (Array.isArray(json)) return { kind: "list", items: json.map((item) => jsonValue(item, node, compiler)) };
  if (!isObject(json)) return { kind: "literal", value: json };
  return { kind: "map", entries: Object.entries(json).map(([name, item]) => [name, jsonValue(item!, node, compiler)]) };
}

function loop(span: Entry, compiler: Compiler): Step["loop"] {
  const { value: node } = span;
  if (node.kind !== "scalar") {
    return { span, items: { kind: "list", items: itemsOf(node).map((item) => compiler.variable(item)) } };
  }
  const json = tryParseJson(node.text);
  if (Array.isArray(json)) {
    const items = compiler.build.attempt(node, () => jsonValue(json, node, compiler));
    return items && { span, items };
  }
  const items = compiler.value(node, "text");
  if (items.kind === "literal") {
    compiler.build.refuse(
      node,
      "loop must be a list, a JSON array, or a template that gives one",
      'like [a, b] or "{{names}}"',
    );
  }
  return { span, items };
}

function control(name: string, fields: Entries, compiler: Compiler, include: Include): Action | undefined {
  const entry = fields.get(name)!;
  const steps = (key: string): Step[] => compileSteps(fields.get(key)?.value, compiler, include);
  switch (name) {
    case "set": {
      const assignments = [...entriesOf(entry.value)].sort(([a], [b]) => a < b ? -1 : 1);
      if (assignments.length === 0) compiler.build.refuse(entry, "set is empty");
      for (const [variable] of assignments) compiler.writes.add(variable);
      return { kind: "set", assignments: assignments.map(([key, at]) => [key, compiler.expression(at.value, at)]) };
    }
    case "assert": {
      const message = fields.get("message")?.value;
      const condition = compiler.expression(entry.value, entry);
      return { kind: "assert", condition, message: message && compiler.template(message, "loose") };
    }
    case "sleep":
      return { kind: "sleep", ms: compiler.duration(entry.value) };
    case "motif": {
      const given = [...entriesOf(fields.get("with")?.value)];
      const values = new Map(given.map(([key, { value }]) => [key, compiler.variable(value)]));
      const plan = include(entry.value);
      return plan && { kind: "motif", plan, with: values };
    }
    default:
      return { kind: "block", block: steps("block"), rescue: steps("rescue"), always: steps("always") };
  }
}

/** The action and its target. */
function defaultName(name: string, entry: Entry, compiler: Compiler): Template {
  const { value } = entry;
  const target = name === "set"
    ? [...entriesOf(value).keys()].join(", ")
    : name === "complete"
    ? [...entriesOf(value).values()].flatMap((field) => field.name === "value" ? [] : scalarText(field.value) || [])
      .join(
        " ",
      )
    : name === "run"
    ? scalarText(itemsOf(value)[0] ?? value)
    : name === "discover" || name === "list_resources"
    ? ""
    : scalarText(value);
  const text = `${name} ${target}`.trim();
  const raw = value.kind === "scalar" && value.raw;
  return raw
    ? literalTemplate(text, entry)
    : compiler.template({ ...value, kind: "scalar", text, plain: false, raw }, "loose");
}

const CONTROL = new Set(["set", "assert", "sleep", "motif", "block"]);

function compileStep(node: Node, compiler: Compiler, include: Include): Step | undefined {
  const fields = entriesOf(node);
  const [kind] = actionsIn(fields);
  const span = fields.get(kind) ?? fields.get("always")!;
  const [name, when, items, server, echo] = ["name", "when", "loop", "server", "echo"].map((key) => fields.get(key));
  const [action, reads, checkReads = []] = CONTROL.has(kind)
    ? compiler.watching(() => control(kind, fields, compiler, include))
    : compileCall(kind as CallName, fields, compiler);
  if (echo) compiler.writes.add(scalarText(echo.value));
  if (items) compiler.writes.add("item");
  const rest = {
    name: name ? compiler.template(name.value, "loose") : defaultName(kind, span, compiler),
    when: when && compiler.expression(when.value, when),
    loop: items && loop(items, compiler),
  };
  return action && {
    span,
    start: node.start,
    end: node.end,
    named: name !== undefined,
    action,
    ...rest,
    tags: itemsOf(fields.get("tags")?.value).flatMap((tag) => scalarText(tag).split(/\s*,\s*/)),
    ignoreErrors: isTrue(fields.get("ignore_errors")?.value),
    server: server && { name: scalarText(server.value), span: server.value },
    echo: echo && scalarText(echo.value),
    reads: kind === "block" ? [] : reads,
    checkReads,
  };
}

/** Compiles a list of steps that the parser has checked. */
export function compileSteps(list: Node | undefined, compiler: Compiler, include: Include): Step[] {
  return itemsOf(list).flatMap((node) => compileStep(node, compiler, include) ?? []);
}
