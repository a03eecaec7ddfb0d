/** Compiles a call: its target, and the fields that only calls have. */
import { compilePath } from "../expr/path.ts";
import type { ListKind } from "../../mcp/protocol/types.ts";
import type { CALLS } from "../fields.ts";
import { entriesOf, type Entry, isDamaged, itemsOf, type Node, scalarText } from "../yaml/nodes.ts";
import { isTrue } from "../shapes.ts";
import { compileJudging, compileSending } from "./settings.ts";
import type { Compiler } from "./compiler.ts";
import type { BaselineBlock, Call, Reader, Target } from "../plan.ts";

type Entries = ReadonlyMap<string, Entry>;
type MakeTarget = (entry: Entry, compiler: Compiler, fields: Entries) => Target;

/** The name of an action that has an output. */
export type CallName = typeof CALLS[number];

function named(kind: "tool" | "prompt" | "request"): MakeTarget {
  return (entry, compiler, fields) => {
    const node = fields.get("args")?.value;
    // A prompt's arguments are strings in the protocol.
    const args = node && compiler.value(node, kind === "prompt" ? "text" : "sent");
    return { kind, name: compiler.template(entry.value), args, argSpans: entriesOf(node) };
  };
}

const TARGETS: Record<CallName, MakeTarget> = {
  tool: named("tool"),
  prompt: named("prompt"),
  request: named("request"),
  resource: (entry, compiler) => ({ kind: "resource", name: compiler.template(entry.value) }),
  list_resources: () => ({ kind: "list_resources" }),
  list: (entry) => ({ kind: "list", list: scalarText(entry.value) as ListKind }),
  run(entry, compiler, fields) {
    const env = fields.get("env")?.value;
    return {
      kind: "run",
      argv: itemsOf(entry.value).map((word) => compiler.template(word)),
      env: env && compiler.value(env, "text"),
    };
  },
  discover(entry, compiler) {
    if (!isTrue(entry.value)) compiler.build.refuse(entry.value, "discover can only be true");
    return { kind: "discover" };
  },
  complete(entry, compiler) {
    const field = (name: string): Node | undefined => entriesOf(entry.value).get(name)?.value;
    const [prompt, resource, value, context] = ["prompt", "resource", "value", "context"].map(field);
    if (!prompt === !resource && !isDamaged(entry.value)) {
      compiler.build.refuse(entry, "complete takes exactly one of prompt and resource");
    }
    return {
      kind: "complete",
      of: prompt ? "prompt" : "resource",
      name: compiler.template(prompt ?? resource ?? entry.value),
      argument: compiler.template(field("argument")!),
      value: value && compiler.template(value),
      context: context && compiler.value(context, "text"),
    };
  },
};

function retry(node: Node, compiler: Compiler): Call["retry"] {
  const [retries, delay, until] = ["retries", "delay", "until"].map((name) => entriesOf(node).get(name));
  return {
    retries: retries ? Number(scalarText(retries.value)) : until ? 3 : 0,
    delayMs: delay ? compiler.duration(delay.value) : 5000,
    until: until && compiler.expression(until.value, until),
  };
}

function path(span: Entry, compiler: Compiler): Call["grab"] {
  const template = compiler.template(span.value, "strict");
  if (template.parts.some((part) => typeof part === "object" && part.required)) return { path: template, span };
  const compiled = compiler.build.attempt(span.value, () => compilePath(template.text));
  return compiled && { path: compiled, span };
}

function baselineBlocks(node: Node): BaselineBlock[] {
  return itemsOf(node).map((block) => {
    const [type, text] = ["type", "text"].map((name) => entriesOf(block).get(name)?.value);
    return { type: type ? scalarText(type) : "text", text: text && scalarText(text) };
  });
}

/** Compiles a call, and gives what it reads before its reply and after. */
export function compileCall(name: CallName, fields: Entries, compiler: Compiler): [Call, Reader[], Reader[]] {
  const [again, grab, capture, result] = ["retry", "grab", "capture", "result"].map((field) => fields.get(field));
  const [sending, reads] = compiler.watching(() => ({
    target: TARGETS[name](fields.get(name)!, compiler, fields),
    retry: again && retry(again.value, compiler),
    grab: grab && path(grab, compiler),
    ...compileSending(fields, compiler),
  }));
  const [judging, checkReads] = compiler.watching(() => compileJudging(fields, compiler));
  const call: Call = {
    kind: "call",
    ...sending,
    ...judging,
    capture: capture && compiler.pattern(capture.value, 1, capture),
    baseline: result && { blocks: baselineBlocks(result.value), span: result },
    allowDestructive: isTrue(fields.get("allow_destructive")?.value),
  };
  return [call, reads, checkReads];
}
