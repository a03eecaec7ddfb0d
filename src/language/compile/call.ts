/** Compiles a call: its target, and the fields that only calls have. */
import { type CallKind, callTypeOf } from "../calls/table.ts";
import { compilePath } from "../expr/path.ts";
import { referencesIn } from "../expr/template.ts";
import type { Call, Step } from "../plan.ts";
import { entriesOf, type Entry, itemsOf, scalarText } from "../yaml/nodes.ts";
import { type Compiler, durationOf, type Entries, fieldOf, isOn, spanOf } from "./compiler.ts";
import { compileExpect, compileRespond, compileSnapshot, compileTimeout } from "./settings.ts";

const DEFAULT_RETRIES_WITH_UNTIL = 3;
const DEFAULT_RETRY_DELAY_MS = 5000;

function compileRetry(entry: Entry | undefined, compiler: Compiler): Call["retry"] {
  if (!entry) return undefined;
  const retries = fieldOf(entry.value, "retries");
  const delay = fieldOf(entry.value, "delay");
  const until = entriesOf(entry.value).get("until");
  const defaultRetries = until ? DEFAULT_RETRIES_WITH_UNTIL : 0;
  return {
    retries: retries ? Number(scalarText(retries)) : defaultRetries,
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

function compileBaseline(entry: Entry | undefined): Call["baseline"] {
  if (!entry) return undefined;
  const blocks = itemsOf(entry.value).map((block) => {
    const type = fieldOf(block, "type");
    const text = fieldOf(block, "text");
    return { type: type ? scalarText(type) : "text", text: text && scalarText(text) };
  });
  return { blocks, span: spanOf(entry) };
}

export type CompiledAction = Pick<Step, "action" | "reads" | "checkReads">;

/** Compiles a call, and gives what it reads before and after its `echo` is set. */
export function compileCall(
  kind: CallKind,
  step: Entries,
  compiler: Compiler,
): CompiledAction {
  const start = compiler.readers.length;
  const target = callTypeOf(kind).compile(step.get(kind)!.value, compiler, step);
  const retry = compileRetry(step.get("retry"), compiler);
  const grab = compileGrab(step.get("grab"), compiler);
  const respond = compileRespond(step.get("respond"), compiler);
  const reads = compiler.readersSince(start);
  const capture = step.get("capture");
  const action: Call = {
    kind: "call",
    target,
    retry,
    grab,
    respond,
    timeoutMs: compileTimeout(step.get("timeout")),
    expect: compileExpect(step.get("expect"), compiler),
    snapshot: compileSnapshot(step.get("snapshot"), compiler),
    capture: capture && compiler.pattern(capture.value, { place: capture, needsGroup: true }),
    baseline: compileBaseline(step.get("result")),
    allowDestructive: isOn(step.get("allow_destructive")?.value),
  };
  return { action, reads, checkReads: compiler.readersSince(start + reads.length) };
}
