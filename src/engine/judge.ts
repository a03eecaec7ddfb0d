/** Judges a call's response: applies `grab` and `capture`, sets `echo`, makes every check, and compares the snapshot. */
import { type Failure, failuresOf, OcarinaError, runError, withLocation, withNotes } from "../base/errors.ts";
import { type Attempt, type Check, checkFailure, type CheckInput } from "../language/checks/check_type.ts";
import { checkExpectedError, findUnexpectedError } from "../language/checks/expected_error.ts";
import { CHECK_TYPES } from "../language/checks/table.ts";
import { applyPath } from "../language/expr/path.ts";
import { expandForDisplay, expandPath, type Variables } from "../language/expr/template.ts";
import type { Call } from "../language/plan.ts";
import { expectsError, type SettingsLayer, timeoutOf } from "../language/step_context.ts";
import { parseOutput } from "../language/v1/text_view.ts";
import { isDeliberate } from "../language/v1/typos.ts";
import { Value } from "../language/value.ts";
import { wrappedResult } from "../mcp/protocol/result_text.ts";
import type { Host } from "../process/host.ts";
import type { SnapshotOutput } from "./run.ts";

const REPLY_CHECK_TYPES = Object.values(CHECK_TYPES).filter(({ subject }) => subject === "reply");
const IMPLIED_CHECKS: Check[] = REPLY_CHECK_TYPES.filter(({ implied }) => implied)
  .map((type) => ({ type, expected: type.implied, span: undefined }));

export interface JudgeOptions {
  host: Host;
  signal: AbortSignal;
  layers: readonly SettingsLayer[];
  /** Gets the value for `echo`. It is called before the checks, which may read that variable. */
  onOutput?(output: Value): void;
  compareSnapshot?(output: SnapshotOutput): Failure[];
}

/** A check that applies to a call, and where it was written. */
type ActiveCheck = Pick<CheckInput, "variables" | "source"> & { check: Check };

const needsNotifications = ({ check }: ActiveCheck): boolean =>
  check.type.needsNotifications?.(check.expected) === true;
const needsHeaders = ({ check }: ActiveCheck): boolean => check.type.needsHeaders?.(check.expected) === true;

/** Of each kind of check on the reply, the strongest that is written or else the implied one, unless it is turned off. */
function chooseReplyChecks(written: ActiveCheck[], variables: Variables): ActiveCheck[] {
  const implied = IMPLIED_CHECKS.map((check): ActiveCheck => ({ check, variables, source: "implied" }));
  if (written.length === 0) return implied;
  const all = [...written, ...implied];
  const strongest = REPLY_CHECK_TYPES.flatMap((type) => all.find(({ check }) => check.type === type) ?? []);
  return strongest.filter(({ check }) => check.expected !== false);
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

/** The part of an output that `echo` and the step's own checks see. */
function narrow(call: Call, output: Value, variables: Variables): Value {
  const grabbed = call.grab ? grab(call.grab, output, variables) : output;
  if (!call.capture) return grabbed;
  const { regex, span } = call.capture;
  const captured = regex.firstGroup(grabbed.text);
  if (captured !== undefined) return Value.fromText(captured, "capture");
  throw runError(`capture found no match for ${regex.source}`, { span, actual: grabbed.text });
}

function onPage(failure: Failure, number: number): Failure {
  return withNotes(failure, { label: "page", text: `${number}` });
}

/** Knows all that one call is expected to do, by its own `expect` and the `defaults` above it. */
export class Judge {
  readonly #outputChecks: ActiveCheck[] = [];
  readonly #replyChecks: ActiveCheck[];
  /** The strongest layer that has `is_error`, `error` or `http_status`. */
  readonly #errorLayer?: SettingsLayer;

  constructor(private readonly call: Call, private readonly options: JudgeOptions) {
    const { layers } = options;
    const onReply: ActiveCheck[] = [];
    // What `defaults` expects of a result cannot hold for a call that is cancelled.
    const hasResult = !call.cancelAfterMs;
    for (const { settings, variables, source } of layers) {
      for (const check of settings.expect?.checks ?? []) {
        if (!hasResult && source === "defaults" && check.type.subject === "output") continue;
        const list = check.type.subject === "output" ? this.#outputChecks : onReply;
        list.push({ check, variables, source });
      }
    }
    this.#replyChecks = chooseReplyChecks(onReply, layers[0].variables);
    this.#errorLayer = hasResult ? layers.find(({ settings }) => settings.expect?.error) : undefined;
  }

  get needsNotifications(): boolean {
    return this.#outputChecks.some(needsNotifications) || this.#replyChecks.some(needsNotifications);
  }

  get needsHeaders(): boolean {
    return this.#outputChecks.some(needsHeaders);
  }

  /** Whether anything is checked but that the reply is no error. */
  get checksAnything(): boolean {
    const { grab, capture, retry, respond, task, cancelAfterMs } = this.call;
    if (task === "ask" || cancelAfterMs) return true;
    if (this.#outputChecks.length > 0 || grab || capture || retry?.until || respond) return true;
    if (expectsError(this.options.layers) || this.#snapshotRules()) return true;
    return this.#replyChecks.some(({ check }) => check.type.implied === undefined);
  }

  unexpectedError(attempt: Attempt): Failure | undefined {
    const failure = findUnexpectedError(attempt, this.#errorLayer?.settings.expect?.error);
    return failure && attempt.pages ? onPage(failure, attempt.pages.length) : failure;
  }

  /** Whether an attempt fails a check that no later attempt may make up for. */
  async failsForGood(attempt: Attempt): Promise<boolean> {
    const checks = this.#replyChecks.filter(({ check }) => check.type.everyAttempt);
    const failures: Failure[] = [];
    for (const active of checks) await this.#checkReply(active, attempt, failures);
    return failures.length > 0;
  }

  /** Adds every failure of the last attempt to `failures`. Gives the value that `echo` and the step's checks saw. */
  async judge(attempt: Attempt, failures: Failure[], unusedAnswers: Failure[]): Promise<Value> {
    const { layers, onOutput } = this.options;
    // After an error that was not expected, unused answers and checks on the output would only be noise.
    const unexpected = this.unexpectedError(attempt);
    if (unexpected) failures.push(unexpected);
    else if (unusedAnswers.length > 0) failures.push(...unusedAnswers);
    let output: Value | undefined;
    try {
      output = narrow(this.call, attempt.output, layers[0].variables);
    } catch (error) {
      if (!unexpected) failures.push(...failuresOf(error));
    }
    if (output) onOutput?.(output);
    if (!unexpected) {
      if (this.#errorLayer) {
        failures.push(...this.#checkExpectedError(attempt, this.#errorLayer), ...this.#checkTypo(attempt));
      }
      for (const active of this.#outputChecks) {
        const seen = active.source === "step" ? output : attempt.output;
        const pending = seen && this.#runCheck(active, attempt, seen, failures);
        if (pending) await pending;
      }
      if (failures.length > 0) failures[0].hint ??= this.#wrappedValueHint(attempt);
    }
    for (const active of this.#replyChecks) {
      const pending = this.#checkReply(active, attempt, failures);
      if (pending) await pending;
    }
    if (!unexpected) failures.push(...this.#compareSnapshot(attempt, failures));
    return output ?? attempt.output;
  }

  #checkReply(active: ActiveCheck, attempt: Attempt, failures: Failure[]): Promise<void> | undefined {
    if (attempt.pages && active.check.type.everyPage) return this.#checkPages(active, attempt, failures);
    return this.#runCheck(active, attempt, attempt.output, failures);
  }

  /** Only the first page that fails is shown, since the others mostly fail in the same way. */
  async #checkPages(active: ActiveCheck, { pages, prepared, durationMs }: Attempt, failures: Failure[]): Promise<void> {
    for (const [index, page] of pages!.entries()) {
      const found: Failure[] = [];
      await this.#runCheck(active, { ...page, prepared, durationMs }, page.output, found);
      failures.push(...found.map((failure) => onPage(failure, index + 1)));
      if (found.length > 0) return;
    }
  }

  /** Adds a check's failures. Most checks need not wait, and then no promise is made, since that costs on every call. */
  #runCheck(active: ActiveCheck, attempt: Attempt, output: Value, failures: Failure[]): Promise<void> | undefined {
    const { check: { type, expected, span }, variables, source } = active;
    const { host, signal, layers } = this.options;
    const add = (found: Failure[]): void => {
      if (found.length > 0) failures.push(...withLocation(found, span));
    };
    try {
      const found = type.run(expected, {
        attempt,
        output,
        source,
        variables,
        host,
        signal,
        timeoutMs: timeoutOf(layers),
      });
      if (!Array.isArray(found)) return found.then(add, (error) => add(failuresOf(error)));
      add(found);
    } catch (error) {
      add(failuresOf(error));
    }
  }

  #checkExpectedError(attempt: Attempt, { settings, variables }: SettingsLayer): Failure[] {
    const expected = settings.expect!.error!;
    try {
      return withLocation(checkExpectedError(attempt, expected, variables), expected.span);
    } catch (error) {
      return failuresOf(error);
    }
  }

  /** A typo causes an error too, so it fails a step that expects one, unless the step shows that its author knows. */
  #checkTypo({ prepared: { typo }, reply, isError, httpStatus, output }: Attempt): Failure[] {
    if (!typo || !(reply.error || isError || httpStatus)) return [];
    const { expect, baseline } = this.call;
    const wanted = expect?.checks.flatMap(({ type, expected }) => type.wantedText?.(expected) ?? []) ?? [];
    wanted.push(...expect?.error?.contains ?? []);
    const texts = wanted.map((template) => expandForDisplay(template, this.options.layers[0].variables));
    texts.push(...baseline?.blocks.map(({ text }) => text ?? "") ?? []);
    if (isDeliberate(typo, texts)) return [];
    const otherwise = `look for "${typo.given}" with contains, or send the call with request`;
    const hint = `did you mean "${typo.intended}"? If not, ${otherwise}`;
    return [checkFailure(`${typo.message}, so the error may be about that alone`, { actual: output.text, hint })];
  }

  #wrappedValueHint({ output, reply, prepared }: Attempt): string | undefined {
    if (this.call.grab || !prepared.tool || output.isString) return undefined;
    const isWrapped = wrappedResult(reply.result?.structuredContent) !== undefined;
    return isWrapped ? "the server wraps its value: add grab: result" : undefined;
  }

  #snapshotRules(): SnapshotOutput["rules"] | false {
    if (!this.options.compareSnapshot) return false;
    const layer = this.options.layers.find(({ settings }) => settings.snapshot !== undefined);
    return layer?.settings.snapshot ?? { ignore: [], mask: [] };
  }

  #compareSnapshot({ output, blocks, reply }: Attempt, earlier: Failure[]): Failure[] {
    const rules = this.#snapshotRules();
    if (!rules) return [];
    blocks ??= [{ type: "text", text: output.text }];
    // A baseline keeps a string without its quotes, so its spelling counts, as that of plain text does.
    if (output.isString && !output.isPlainText) output = Value.fromText(output.text, "reply");
    // The output of any other call is its whole result.
    const hasContent = this.call.target.kind === "tool" || this.call.target.kind === "resource";
    const result = hasContent && this.options.layers[0].variables.version === 2 ? reply.result : undefined;
    try {
      return this.options.compareSnapshot!({ rules, output, blocks, result, passed: earlier.length === 0 });
    } catch (error) {
      return failuresOf(error);
    }
  }
}
