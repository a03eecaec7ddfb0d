/** Compiles a call, and a file's `defaults` for its calls. */
import type { Paginate } from "../calls/call_type.ts";
import { ERROR_CODE } from "../../mcp/protocol/messages.ts";
import { type CallKind, callTypeOf, type Target } from "../calls/table.ts";
import type { Check } from "../checks/check_type.ts";
import { compileExpectedError } from "../checks/expected_error.ts";
import { CHECK_TYPES } from "../checks/table.ts";
import { compilePath } from "../expr/path.ts";
import { compileRemovablePath } from "../expr/path/remove.ts";
import { referencesIn } from "../expr/template.ts";
import type { BaselineBlock, Call, CallSettings, Expect, Respond, SnapshotRules } from "../plan.ts";
import {
  entriesOf,
  type Entry,
  fieldOf,
  isDamaged,
  isOn,
  itemsOf,
  type Node,
  scalarText,
  textAt,
} from "../yaml/nodes.ts";
import { findRespelled } from "../yaml/respelled.ts";
import { compileCancelAfter } from "./cancel_after.ts";
import { type Build, type Compiler, durationOf, type Entries, spanOf } from "./compiler.ts";
import { findMisplacedFields } from "./misplaced.ts";

const DEFAULT_RETRIES_WITH_UNTIL = 3;
const DEFAULT_RETRY_DELAY_MS = 5000;

function compileChecks(entries: Entries, compiler: Compiler): Check[] {
  const checks: Check[] = [];
  for (const entry of entries.values()) {
    const type = CHECK_TYPES[entry.name];
    if (!type) continue;
    for (const node of type.takesList ? itemsOf(entry.value) : [entry.value]) {
      // A failure points at the key, unless a list has several checks under it.
      const span = spanOf(node === entry.value ? entry : node);
      if (type.takesList && scalarText(node) === "") compiler.build.error(node, `an item of ${entry.name} is empty`);
      else checks.push({ type, expected: type.compile(node, compiler, entries, span), span });
    }
  }
  return checks;
}

function compileExpect(entry: Entry, compiler: Compiler): Expect {
  const start = compiler.readers.length;
  const entries = entriesOf(entry.value);
  const hasCheck = entries.size > (entries.has("message") ? 1 : 0);
  if (!hasCheck && !isDamaged(entry.value)) {
    compiler.build.error(entry, "expect has no check", "give it one, such as contains, or remove it");
  }
  if (entries.has("message") && !entries.has("rule")) {
    const advice = "to check an error's text, use contains";
    compiler.build.warn(entries.get("message")!, `message checks nothing: it is what a false rule says; ${advice}`);
  }
  const checks = compileChecks(entries, compiler);
  return { checks, error: compileExpectedError(entries, compiler), reads: compiler.readersSince(start) };
}

function compileSnapshot(node: Node, compiler: Compiler): SnapshotRules | false {
  if (node.kind === "scalar" && !isOn(node)) return false;
  const compile = (path: Node) => compiler.build.catchErrors(path, () => compileRemovablePath(scalarText(path)));
  const ignore = itemsOf(fieldOf(node, "ignore")).flatMap((path) => compile(path) ?? []);
  return { ignore, mask: itemsOf(fieldOf(node, "mask")).map((pattern) => compiler.pattern(pattern)) };
}

function compileRespond(respond: Node, compiler: Compiler): Respond {
  const answersAt = (name: string): Node[] | undefined => fieldOf(respond, name) && itemsOf(fieldOf(respond, name));
  const elicitation = answersAt("elicitation")?.map((node) => {
    const action = textAt(node, "action") ?? "accept";
    const content = fieldOf(node, "content");
    const respelled = content && findRespelled(content);
    const visit = isOn(fieldOf(node, "visit"));
    if (visit && action !== "accept") {
      compiler.build.error(
        entriesOf(node).get("visit")!,
        `visit cannot go with ${action}: a user who refuses opens no link`,
      );
    }
    return { span: spanOf(node), visit, action, content: content && compiler.value(content, "argument"), respelled };
  });
  const sampling = answersAt("sampling")?.map((node) => ({
    span: spanOf(node),
    text: compiler.templateAt(node, "text")!,
    model: compiler.templateAt(node, "model"),
    stopReason: compiler.templateAt(node, "stop_reason"),
  }));
  const roots = answersAt("roots")?.map((node) => ({
    uri: compiler.template(fieldOf(node, "uri") ?? node),
    name: compiler.templateAt(node, "name"),
  }));
  if (elicitation) compiler.build.capabilities.elicitation = true;
  if (sampling) compiler.build.capabilities.sampling = true;
  return { elicitation, sampling, roots };
}

/** Compiles what a call and `defaults` have in common. */
export function compileSettings(entries: Entries, compiler: Compiler): CallSettings {
  const timeout = entries.get("timeout")?.value;
  const respond = entries.get("respond")?.value;
  const expect = entries.get("expect");
  const snapshot = entries.get("snapshot")?.value;
  return {
    // A timeout of 0 is no timeout of its own.
    timeoutMs: timeout && (durationOf(timeout) || undefined),
    respond: respond && compileRespond(respond, compiler),
    expect: expect && compileExpect(expect, compiler),
    snapshot: snapshot && compileSnapshot(snapshot, compiler),
  };
}

function compileRetry(entry: Entry | undefined, compiler: Compiler): Call["retry"] {
  if (!entry) return undefined;
  const delay = fieldOf(entry.value, "delay");
  const until = entriesOf(entry.value).get("until");
  return {
    retries: Number(textAt(entry.value, "retries") ?? (until ? DEFAULT_RETRIES_WITH_UNTIL : 0)),
    delayMs: delay ? durationOf(delay) : DEFAULT_RETRY_DELAY_MS,
    until: until && compiler.expression(until.value, until),
  };
}

function compileGrab(entry: Entry | undefined, compiler: Compiler): Call["grab"] {
  if (!entry) return undefined;
  const template = compiler.template(entry.value, "strict");
  // GJSON's `{a,b}` can put two braces side by side, which are then no reference.
  const hasVariables = referencesIn(template).some(({ required }) => required);
  const path = hasVariables ? template : compiler.build.catchErrors(entry.value, () => compilePath(template.text));
  return path && { path, span: spanOf(entry) };
}

function compilePaginate(node: Node, { build }: Compiler): Paginate | undefined {
  function pathAt(name: string): Paginate["items"] | undefined {
    const value = fieldOf(node, name)!;
    const path = build.catchErrors(value, () => compilePath(scalarText(value)));
    return path && { path, span: spanOf(value) };
  }
  for (const { name, value } of entriesOf(node).values()) {
    if (/\{\{[\w.]+\}\}/.test(scalarText(value))) build.error(value, `${name} under paginate cannot have a template`);
  }
  const arg = fieldOf(node, "arg")!;
  const cursor = pathAt("cursor");
  const items = pathAt("items");
  return cursor && items && { cursor, arg: { name: scalarText(arg), ...spanOf(arg) }, items };
}

function compileBaseline(entry: Entry | undefined): Call["baseline"] {
  if (!entry) return undefined;
  const compileBlock = (node: Node): BaselineBlock => ({
    type: textAt(node, "type") ?? "text",
    text: textAt(node, "text"),
    exact: isOn(fieldOf(node, "exact")),
  });
  const all = itemsOf(entry.value).map(compileBlock);
  const content = all.filter(({ type }) => type === "content").map(({ text }) => text ?? "");
  return { blocks: all.filter(({ type }) => type !== "content"), content, span: spanOf(entry) };
}

/** Finds a step's checks that its action gives nothing to look at. Under `defaults` they are for the other calls. */
function checkChecksApply(kind: CallKind, step: Entries, expect: Expect, build: Build): void {
  const checks = entriesOf(step.get("expect")!.value);
  const outputSchema = checks.get("output_schema");
  if (outputSchema && isOn(outputSchema.value)) {
    const expectsError = expect.error?.kind === "is_error" || expect.error?.kind === "rpc_error";
    const hint = "only a tool step knows an outputSchema; use one, or remove this check";
    if (kind !== "tool") build.error(outputSchema, `a ${kind} step cannot use output_schema`, hint);
    else if (expectsError) build.warn(outputSchema, "output_schema checks nothing here: an error has no schema");
  }
  const maxDuration = checks.get("max_duration");
  if (maxDuration && kind === "discover") {
    const advice = "set the server's startup_timeout";
    build.warn(maxDuration, `max_duration checks nothing here: discover sends nothing; ${advice}`);
  }
}

function compileTarget(kind: CallKind, step: Entries, compiler: Compiler): Target {
  const target = callTypeOf(kind).compile(step.get(kind)!.value, compiler, step);
  const args = step.get("args")?.value;
  if (args && (target.kind === "tool" || target.kind === "prompt")) target.misplaced = findMisplacedFields(args);
  const paginate = step.get("paginate")?.value;
  if (paginate && target.kind === "tool") {
    target.paginate = compilePaginate(paginate, compiler);
    if (target.paginate) target.argSpans = [...target.argSpans ?? [], target.paginate.arg];
  }
  return target;
}

/** `request` is sent as it is. So is a call whose step wants to see it refused for the lack of an extension. */
function taskMode(kind: CallKind, step: Entries, expect: Expect | undefined): Call["task"] {
  if (isOn(step.get("task")?.value)) return "ask";
  if (step.has("cancel_after")) return undefined;
  return kind === "request" || expect?.error?.codes.includes(ERROR_CODE.missingCapability) ? "raw" : undefined;
}

export function compileCall(kind: CallKind, step: Entries, compiler: Compiler): Call {
  const target = compileTarget(kind, step, compiler);
  // A plain literal, without a spread, keeps each call of a large plan compact.
  const { timeoutMs, respond, expect, snapshot } = compileSettings(step, compiler);
  if (expect) checkChecksApply(kind, step, expect, compiler.build);
  const capture = step.get("capture");
  const cancelAfterMs = compileCancelAfter(step, compiler.build);
  return {
    kind: "call",
    target,
    retry: compileRetry(step.get("retry"), compiler),
    grab: compileGrab(step.get("grab"), compiler),
    timeoutMs,
    respond,
    expect,
    snapshot: cancelAfterMs ? false : snapshot,
    capture: capture && compiler.pattern(capture.value, { place: capture, needsGroup: true }),
    baseline: compileBaseline(step.get("result")),
    unchecked: isOn(step.get("unchecked")?.value),
    allowDestructive: isOn(step.get("allow_destructive")?.value),
    task: taskMode(kind, step, expect),
    cancelAfterMs,
  };
}
