/** From a call's response to its failures: `grab`, `capture`, `echo`, every check, and the snapshot. */
import { type Failure, failuresOf, OcarinaError, runError, withLocation } from "../base/errors.ts";
import type { Span } from "../base/source.ts";
import type { CallResponse, PreparedCall } from "../language/calls/call_type.ts";
import { type Check, checkFailure, type CheckInput } from "../language/checks/check_type.ts";
import { checkExpectedError, type ExpectedError, findUnexpectedError } from "../language/checks/expected_error.ts";
import { CHECK_TYPES } from "../language/checks/table.ts";
import { applyPath } from "../language/expr/path.ts";
import { expandPath } from "../language/expr/path_template.ts";
import { expandForDisplay, type Variables } from "../language/expr/template.ts";
import type { Call } from "../language/plan.ts";
import type { SettingsLayer } from "../language/step_context.ts";
import { parseOutput } from "../language/v1/text_view.ts";
import { isDeliberate, type Typo } from "../language/v1/typos.ts";
import { Value } from "../language/value.ts";
import { wrappedResult } from "../mcp/protocol/result_text.ts";
import type { Redactor } from "../secrets/redactor.ts";
import type { SnapshotOutput } from "./run.ts";

const REPLY_CHECK_TYPES = Object.values(CHECK_TYPES).filter(({ subject }) => subject === "reply");

/** One attempt that got a response. */
export interface Attempt extends CallResponse {
  prepared: PreparedCall;
  durationMs: number;
}

/** A check that applies to a call, and where it was written. */
export interface ActiveCheck extends Pick<CheckInput, "variables" | "source"> {
  check: Check;
}

/** All that a call is expected to do, by its own `expect` and the `defaults` above it. */
export interface Expectations {
  error?: { expected: ExpectedError; variables: Variables };
  outputChecks: ActiveCheck[];
  replyChecks: ActiveCheck[];
}

export function expectationsOf(layers: readonly SettingsLayer[]): Expectations {
  const expectations: Expectations = { error: undefined, outputChecks: [], replyChecks: [] };
  const written: ActiveCheck[] = [];
  for (const { settings: { expect }, variables, source } of layers) {
    if (!expect) continue;
    if (expect.error) expectations.error ??= { expected: expect.error, variables };
    for (const check of expect.checks) {
      const list = check.type.subject === "output" ? expectations.outputChecks : written;
      list.push({ check, variables, source });
    }
  }
  for (const type of REPLY_CHECK_TYPES) {
    const strongest = written.find(({ check }) => check.type === type);
    if (strongest) {
      if (strongest.check.expected !== false) expectations.replyChecks.push(strongest);
    } else if (type.implied !== undefined) {
      const check = { type, expected: type.implied, span: undefined };
      expectations.replyChecks.push({ check, variables: layers[0].variables, source: "implied" });
    }
  }
  return expectations;
}

/** Makes one check. `narrowed` is the value that `grab` or `capture` picked, if the check is to see that. */
export async function runCheck(
  active: ActiveCheck,
  attempt: Attempt,
  redactor: Redactor,
  narrowed?: Value,
): Promise<Failure[]> {
  const { check: { type, expected, span }, variables, source } = active;
  const { reply, isError, prepared, durationMs } = attempt;
  const output = narrowed ?? attempt.output;
  const input = {
    reply,
    output,
    isError,
    prepared,
    durationMs,
    narrowed: narrowed !== undefined,
    source,
    variables,
    redactor,
  };
  try {
    return withLocation(await type.run(expected, input), span);
  } catch (error) {
    return failuresOf(error, span);
  }
}

function grab({ path, span }: NonNullable<Call["grab"]>, output: Value, variables: Variables): Value {
  const json = parseOutput(output);
  if (json === undefined) {
    const hint = "capture picks a value out of prose";
    throw runError("grab needs JSON, and the output is not JSON", { span, actual: output.text, hint });
  }
  try {
    return Value.fromJson(applyPath("parts" in path ? expandPath(path, variables) : path, json), "reply");
  } catch (error) {
    throw new OcarinaError(failuresOf(error, span).map((each) => ({ ...each, actual: each.actual ?? output.text })));
  }
}

/** The part of the output that `echo` and the step's own checks see. */
function narrow(call: Call, output: Value, variables: Variables): Value {
  const grabbed = call.grab ? grab(call.grab, output, variables) : output;
  if (!call.capture) return grabbed;
  const { regex, span } = call.capture;
  const captured = regex.firstGroup(grabbed.text);
  if (captured !== undefined) return Value.fromText(captured, "reply");
  throw runError(`capture found no match for ${regex.source}`, { span, actual: grabbed.text });
}

/** A typo causes an error too, so it fails a step that expects one, unless the step shows that its author knows. */
function checkTypo(typo: Typo, { expect, baseline }: Call, output: Value, variables: Variables): Failure[] {
  const wanted = expect?.checks.flatMap(({ type, expected }) => type.wantedText?.(expected) ?? []) ?? [];
  const texts = [...wanted, ...expect?.error?.contains ?? []].map((template) => expandForDisplay(template, variables));
  const baselineTexts = baseline?.blocks.map(({ text }) => text ?? "") ?? [];
  if (isDeliberate(typo, [...texts, ...baselineTexts])) return [];
  const hint =
    `did you mean "${typo.intended}"? If not, look for "${typo.given}" with contains, or send the call with request`;
  return [checkFailure(`${typo.message}, so the error may be about that alone`, { actual: output.text, hint })];
}

function catching(work: () => Failure[], span?: Span): Failure[] {
  try {
    return withLocation(work(), span);
  } catch (error) {
    return failuresOf(error, span);
  }
}

export interface JudgeOptions {
  layers: readonly SettingsLayer[];
  /** Gets the value for `echo`. It is called before the checks, which may read that variable. */
  onOutput?(output: Value): void;
  compareSnapshot?(output: SnapshotOutput): Failure[];
}

export interface Judgement {
  failures: Failure[];
  /** The value that `echo` and the step's own checks saw. */
  output: Value;
  /** Whether anything was checked but that the reply is no error. */
  checked: boolean;
}

function hasWrittenCheck(call: Call, { error, outputChecks, replyChecks }: Expectations): boolean {
  if (call.grab || call.capture || call.retry?.until || call.respond || outputChecks.length > 0) return true;
  if (error && error.expected.kind !== "none") return true;
  return replyChecks.some(({ check }) => check.type.implied === undefined);
}

/**
 * Makes every check, and gives every failure. `earlier` are those that the attempts have already found. After an error
 * that was not expected, checks on the output would only be noise, and so would `unusedAnswers`.
 */
export async function judge(
  call: Call,
  attempt: Attempt,
  found: { expectations: Expectations; earlier: Failure[]; unusedAnswers: Failure[]; redactor: Redactor },
  { layers, onOutput, compareSnapshot }: JudgeOptions,
): Promise<Judgement> {
  const { expectations, redactor } = found;
  const { error, outputChecks, replyChecks } = expectations;
  const { variables } = layers[0];
  const unexpected = findUnexpectedError(attempt, error?.expected);
  const failures = [...found.earlier, ...unexpected ? [unexpected] : found.unusedAnswers];

  let output: Value | undefined;
  try {
    output = narrow(call, attempt.output, variables);
  } catch (narrowingError) {
    if (!unexpected) failures.push(...failuresOf(narrowingError));
  }
  if (output) onOutput?.(output);

  if (!unexpected) {
    if (error) {
      failures.push(
        ...catching(() => checkExpectedError(attempt, error.expected, error.variables), error.expected.span),
      );
    }
    const { typo } = attempt.prepared;
    if (typo && (attempt.reply.error || attempt.isError)) {
      failures.push(...checkTypo(typo, call, attempt.output, variables));
    }
    const narrowed = output === attempt.output ? undefined : output;
    for (const active of outputChecks) {
      if (active.source !== "step") failures.push(...await runCheck(active, attempt, redactor));
      else if (output) failures.push(...await runCheck(active, attempt, redactor, narrowed));
    }
    const isWrapped = !attempt.output.isPlainText &&
      wrappedResult(attempt.reply.result?.structuredContent) !== undefined;
    if (failures.length > 0 && isWrapped && attempt.prepared.tool && !call.grab) {
      failures[0].hint ??= "the server wraps its value: add grab: result";
    }
  }
  for (const active of replyChecks) failures.push(...await runCheck(active, attempt, redactor));

  const rules = layers.find(({ settings }) => settings.snapshot !== undefined)?.settings.snapshot;
  const compares = compareSnapshot !== undefined && rules !== false;
  if (compares && !unexpected) {
    const blocks = attempt.blocks ?? [{ type: "text", text: attempt.output.text }];
    const snapshot = {
      rules: rules ?? { ignore: [], mask: [] },
      output: attempt.output,
      blocks,
      passed: failures.length === 0,
    };
    failures.push(...catching(() => compareSnapshot(snapshot)));
  }
  return { failures, output: output ?? attempt.output, checked: compares || hasWrittenCheck(call, expectations) };
}
