/** Compiles what a call and `defaults` have in common: `timeout`, `expect`, `snapshot` and `respond`. */
import { compilePath } from "../expr/path.ts";
import { assertRemovable } from "../expr/path_remove.ts";
import type { Regex } from "../../base/regex.ts";
import { constantOf } from "../expr/template.ts";
import { entriesOf, type Entry, isDamaged, itemsOf, type Node, scalarText } from "../yaml/nodes.ts";
import { isTrue } from "../shapes.ts";
import type { Compiler } from "./compiler.ts";
import type { CallSettings, Check, Expect, Respond, SnapshotRules } from "../plan.ts";

type Entries = ReadonlyMap<string, Entry>;

/** One check for each item of a field that takes one value or a list. A lone value's failure points at the key. */
function each(entry: Entry, compiler: Compiler, make: (node: Node, span: Entry | Node) => Check): Check[] {
  return itemsOf(entry.value).flatMap((node) =>
    scalarText(node) === ""
      ? compiler.build.refuse(node, `an item of ${entry.name} is empty`) ?? []
      : make(node, node === entry.value ? entry : node)
  );
}

function textCheck(kind: "contains" | "not_contains"): (entry: Entry, compiler: Compiler) => Check[] {
  return (entry, compiler) =>
    each(entry, compiler, (node, span) => ({ kind, span, text: compiler.template(node, "strict") }));
}

function patternCheck(kind: "matches" | "not_matches"): (entry: Entry, compiler: Compiler) => Check[] {
  return (entry, compiler) => {
    const text = compiler.template(entry.value, "strict");
    if (constantOf(text) !== undefined) compiler.pattern(entry.value);
    let compileRegex: (source: string) => Regex;
    compiler.build.regexJobs.push((compile) => compileRegex = compile);
    return [{ kind, span: entry, text, compile: (source) => compileRegex(source) }];
  };
}

const CHECKS: Record<string, (entry: Entry, compiler: Compiler, all: Entries) => Check[]> = {
  contains: textCheck("contains"),
  not_contains: textCheck("not_contains"),
  matches: patternCheck("matches"),
  not_matches: patternCheck("not_matches"),
  equals(entry, compiler) {
    const { value: node } = entry;
    return node.kind === "scalar"
      ? [{ kind: "equals", span: entry, text: compiler.template(node, "strict") }]
      : [{ kind: "equals_json", span: entry, value: compiler.value(node, "sent", "strict") }];
  },
  json: (entry, compiler) => [{ kind: "json", span: entry, value: compiler.value(entry.value, "sent", "strict") }],
  rule(entry, compiler, all) {
    const node = all.get("message")?.value;
    const message = node && compiler.template(node, "loose");
    return each(
      entry,
      compiler,
      (rule, span) => ({ kind: "rule", span, rule: compiler.expression(rule, span), message }),
    );
  },
};

function outcome(fields: Entries, compiler: Compiler): Expect["outcome"] {
  const [isError, error] = [fields.get("is_error"), fields.get("error")];
  const span = error ?? isError;
  if (!span) return undefined;
  const wanted = entriesOf(error?.value);
  const expected = error && (error.value.kind === "map" || isTrue(error.value));
  if (expected && isError) {
    compiler.build.refuse(isError, "is_error and error cannot both hold", "a JSON-RPC error has no isError; keep one");
  }
  return {
    span,
    isError: isError && isTrue(isError.value),
    error: expected && {
      codes: itemsOf(wanted.get("code")?.value).map((node) => Number(scalarText(node))),
      contains: itemsOf(wanted.get("contains")?.value).map((node) => compiler.template(node, "strict")),
    },
  };
}

function expect(entry: Entry, compiler: Compiler): Expect {
  const fields = entriesOf(entry.value);
  if (fields.size === (fields.has("message") ? 1 : 0) && !isDamaged(entry.value)) {
    compiler.build.refuse(entry, "expect has no check", "give it one, such as contains, or remove it");
  }
  const toggle = (span?: Entry): Expect["noSecrets"] => span && { on: isTrue(span.value), span };
  const limit = fields.get("max_duration");
  return {
    checks: [...fields].flatMap(([name, field]) => CHECKS[name]?.(field, compiler, fields) ?? []),
    outcome: outcome(fields, compiler),
    maxDuration: limit && { ms: compiler.duration(limit.value), span: limit },
    noSecrets: toggle(fields.get("no_secrets")),
    outputSchema: toggle(fields.get("output_schema")),
  };
}

function snapshot(node: Node, compiler: Compiler): SnapshotRules {
  if (node.kind === "scalar" && !isTrue(node)) return false;
  const items = (name: string): Node[] => itemsOf(entriesOf(node).get(name)?.value);
  return {
    ignore: items("ignore").flatMap((path) => {
      const compiled = compiler.build.attempt(path, () => compilePath(scalarText(path)));
      if (compiled) compiler.build.attempt(path, () => assertRemovable(compiled));
      return compiled ? [compiled] : [];
    }),
    mask: items("mask").map((pattern) => compiler.pattern(pattern)),
  };
}

function respond(node: Node, compiler: Compiler): Respond {
  const answers = <T>(
    name: string,
    make: (field: (name: string) => Node | undefined, item: Node) => T,
  ): T[] | undefined => {
    const given = entriesOf(node).get(name)?.value;
    return given && itemsOf(given).map((item) => make((field) => entriesOf(item).get(field)?.value, item));
  };
  const optional = (text?: Node): ReturnType<Compiler["template"]> | undefined => text && compiler.template(text);
  const scripted: Respond = {
    elicitation: answers("elicitation", (field, span) => {
      const [action, content] = [field("action"), field("content")];
      return {
        span,
        action: action ? scalarText(action) : "accept",
        content: content && compiler.value(content, "sent"),
      };
    }),
    sampling: answers(
      "sampling",
      (field, span) => ({
        span,
        text: optional(field("text"))!,
        model: optional(field("model")),
        stopReason: optional(field("stop_reason")),
      }),
    ),
    roots: answers(
      "roots",
      (field, item) => ({ uri: compiler.template(field("uri") ?? item), name: optional(field("name")) }),
    ),
  };
  if (scripted.elicitation) compiler.build.capabilities.elicitation = true;
  if (scripted.sampling) compiler.build.capabilities.sampling = true;
  return scripted;
}

/** Compiles the fields that are used before the reply. */
export function compileSending(fields: Entries, compiler: Compiler): CallSettings {
  const [timeout, answers] = [fields.get("timeout"), fields.get("respond")];
  return {
    timeoutMs: timeout && (compiler.duration(timeout.value) || undefined),
    respond: answers && respond(answers.value, compiler),
  };
}

/** Compiles the fields that judge the reply. */
export function compileJudging(fields: Entries, compiler: Compiler): CallSettings {
  const [checks, rules] = [fields.get("expect"), fields.get("snapshot")];
  return {
    expect: checks && expect(checks, compiler),
    snapshot: rules && snapshot(rules.value, compiler),
  };
}
