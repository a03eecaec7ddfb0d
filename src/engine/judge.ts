/** From a call's answer to its failures: `grab`, `capture`, `echo`, every check, and the snapshot. */
import { type Failure, failuresOf, OcarinaError, runError } from "../base/errors.ts";
import { isNumber, JSON_NUMBER, textOf } from "../base/json.ts";
import type { Span } from "../base/source.ts";
import { parseLoose } from "../language/expr/loose_json.ts";
import { applyPath } from "../language/expr/path.ts";
import { expandPath } from "../language/expr/path_template.ts";
import type { Call, Check, Expect, Step } from "../language/plan.ts";
import { runCheck, type Subject } from "./checks.ts";
import { nearMissFailure } from "./near_miss.ts";
import { loneResult } from "./output.ts";
import { expectedError, leakFailures, schemaFailures, tooSlow, unexpectedError } from "./reply_checks.ts";
import type { Frame } from "./run.ts";
import type { Scope } from "./scope.ts";
import type { Answer, Prepared } from "./targets.ts";

/** One attempt that got an answer. */
export interface Attempt extends Answer {
  prepared: Prepared;
  durationMs: number;
}

/** What was found. */
export interface Judgement {
  failures: Failure[];
  /** The value that `echo` and the step's checks saw. */
  output: string;
  checked: boolean;
}

type Overridden = Exclude<keyof Expect, "checks">;

/** A field of `expect` that a step's own overrides, with the variables of the file that gave it. */
export function setting<K extends Overridden>(call: Call, frame: Frame, name: K): [Expect[K] | undefined, Scope] {
  if (call.expect?.[name]) return [call.expect[name], frame.scope];
  const found = frame.defaults.find(({ settings }) => settings.expect?.[name]);
  return [found?.settings.expect?.[name], found?.scope ?? frame.scope];
}

function grabbed({ path, span }: NonNullable<Call["grab"]>, whole: Subject, scope: Scope): Subject {
  const json = parseLoose(whole.output);
  if (json === undefined) {
    throw runError("grab needs JSON, and the output is none", {
      span,
      actual: whole.output,
      hint: "capture picks a value out of prose",
    });
  }
  try {
    const value = applyPath("parts" in path ? expandPath(path, scope) : path, json);
    return { ...whole, output: textOf(value), narrowed: true, isNumber: isNumber(value) };
  } catch (error) {
    throw new OcarinaError(failuresOf(error, span).map((each) => ({ ...each, actual: each.actual ?? whole.output })));
  }
}

function narrow({ grab, capture }: Call, whole: Subject, scope: Scope): Subject {
  const subject = grab ? grabbed(grab, whole, scope) : whole;
  if (!capture) return subject;
  const output = capture.regex.firstGroup(subject.output);
  if (output !== undefined) return { ...subject, output, narrowed: true, isNumber: false };
  throw runError(`capture found no match for ${capture.regex.source}`, { span: capture.span, actual: subject.output });
}

function attempting(failures: Failure[], span: Span, work: () => Failure[] | Failure | void): void {
  try {
    const found = work();
    if (found) failures.push(...(Array.isArray(found) ? found : [found]));
  } catch (error) {
    failures.push(...failuresOf(error, span));
  }
}

function runChecks(failures: Failure[], checks: readonly Check[] = [], subject: Subject, scope: Scope): number {
  for (const check of checks) attempting(failures, check.span, () => runCheck(check, subject, scope));
  return checks.length;
}

/**
 * Makes every check, and reports every one that fails, after the `earlier` failures. Where the reply is an error that
 * was not expected, checks on the output and answers left `unasked` would be noise.
 */
export async function judge(
  step: Step,
  call: Call,
  attempt: Attempt,
  frame: Frame,
  earlier: Failure[],
  unasked: Failure[],
): Promise<Judgement> {
  const { reply, output, durationMs, prepared: { tool, nearMiss } } = attempt;
  const { scope, run: { host, policy } } = frame;
  const structured = reply.result?.structuredContent;
  const whole: Subject = {
    reply,
    output,
    durationMs,
    narrowed: false,
    isNumber: structured != null && JSON_NUMBER.test(output),
  };
  const [outcome, outcomeScope] = setting(call, frame, "outcome");
  const error = unexpectedError(attempt, outcome, step.span);
  const failures: Failure[] = [...earlier, ...(error ? [error] : unasked)];

  let subject: Subject | undefined;
  attempting(error ? [] : failures, step.span, () => void (subject = narrow(call, whole, scope)));
  if (subject && step.echo) scope.set(step.echo, subject.output);

  let checks = (call.grab || call.capture || call.retry?.until || call.respond ? 1 : 0) +
    (outcome?.isError || outcome?.error ? 1 : 0);
  if (!error) {
    if (outcome) attempting(failures, outcome.span, () => expectedError(attempt, outcome, outcomeScope));
    if (nearMiss && (reply.error || attempt.isError)) {
      attempting(failures, step.span, () => nearMissFailure(nearMiss, call, scope, step.span, output));
    }
    if (subject) checks += runChecks(failures, call.expect?.checks, subject, scope);
    if (failures.length > 0 && !call.grab && loneResult(structured) !== undefined && output.startsWith('{"result":')) {
      failures[0].hint ??= "the server wraps its value: add grab: result";
    }
    for (const shared of frame.defaults) {
      checks += runChecks(failures, shared.settings.expect?.checks, whole, shared.scope);
    }
  }

  const [[limit], [schemaCheck], [secrets]] = [
    setting(call, frame, "maxDuration"),
    setting(call, frame, "outputSchema"),
    setting(call, frame, "noSecrets"),
  ];
  if (limit) failures.push(...tooSlow(durationMs, limit));
  if (secrets?.on) failures.push(...leakFailures(reply, host.redactor, secrets.span));
  if (schemaCheck?.on !== false && reply.result && !attempt.isError && call.target.kind === "tool") {
    const span = schemaCheck?.span ?? step.span;
    if (tool?.outputSchema != null) failures.push(...await schemaFailures(tool.outputSchema, reply.result, span));
    else if (tool ? call.expect?.outputSchema : schemaCheck ?? structured != null) {
      const why = tool ? "the tool declares no outputSchema" : "the tool's definition could not be had";
      const hint = "output_schema: false under expect turns this check off";
      failures.push(...failuresOf(runError(`the output cannot be held against a schema: ${why}`, { span, hint })));
    }
  }

  const rules = call.snapshot ??
    frame.defaults.find(({ settings }) => settings.snapshot !== undefined)?.settings.snapshot;
  const compared = policy.baselines !== undefined && rules !== false;
  if (compared && !error) {
    const blocks = attempt.blocks ?? [{ type: "text", text: output }];
    const snapshot = {
      step,
      call,
      rules: rules ?? { ignore: [], mask: [] },
      trail: frame.trail,
      output,
      blocks,
      passed: failures.length === 0,
    };
    attempting(failures, step.span, () => policy.baselines!(snapshot));
  }
  const checked = checks > 0 || compared || limit !== undefined || secrets?.on === true;
  return { failures, output: subject?.output ?? output, checked };
}
