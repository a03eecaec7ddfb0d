/** Makes and judges one call: connects, makes its attempts within its time, and checks the last one. */
import { formatDuration } from "../base/duration.ts";
import { createFailure, EXIT, type Failure, failuresOf, noteOf, OcarinaError } from "../base/errors.ts";
import { randomId } from "../base/random_id.ts";
import { plural } from "../base/text.ts";
import type { PreparedCall } from "../language/calls/call_type.ts";
import { callTypeOf } from "../language/calls/table.ts";
import { checkFailure } from "../language/checks/check_type.ts";
import { findUnexpectedError } from "../language/checks/expected_error.ts";
import { evaluateCondition, explain, type Expression, readsNotifications } from "../language/expression.ts";
import type { Call } from "../language/plan.ts";
import { expectsError } from "../language/step_context.ts";
import type { Value } from "../language/value.ts";
import type { Session } from "../mcp/protocol/types.ts";
import { abortFailure, type Host } from "../process/host.ts";
import { Responder } from "./answers.ts";
import {
  type ActiveCheck,
  type Attempt,
  type Expectations,
  expectationsOf,
  judge,
  type JudgeOptions,
  runCheck,
} from "./judge.ts";
import type { StepResult } from "./run.ts";
import { isFatal } from "./step_result.ts";

/** For each attempt, where the step has no `timeout` for all of them together. */
const DEFAULT_TIMEOUT_MS = 60_000;

export interface CallOptions extends JudgeOptions {
  host: Host;
  /** Gives a live session. It is asked again for each attempt, since the server may have died. */
  connect(): Promise<Session>;
  signal: AbortSignal;
  safe?: boolean;
  allowExpired?: boolean;
  traceId?: string;
}

export interface CallResult
  extends Pick<StepResult, "startedAt" | "durationMs" | "protocol" | "method" | "spanId" | "exchange" | "checked"> {
  failures: Failure[];
  /** The output after `grab` and `capture`, if a reply came. */
  output?: Value;
  /** What a reader should know of a call that passed. */
  remark?: string;
}

/** The last attempt, and the failures about it that its checks will not find again. */
interface LastAttempt {
  attempt: Attempt;
  failures: Failure[];
}

function needsNotifications({ check }: ActiveCheck): boolean {
  return check.type.needsNotifications?.(check.expected) === true;
}

/** The attempts of one call. It fills in `result` as it goes, so that a call that throws still shows what was sent. */
class Attempts {
  readonly expectations: Expectations;
  responder!: Responder;
  session?: Session;
  readonly #timeoutMs?: number;

  constructor(private readonly call: Call, private readonly options: CallOptions, private readonly result: CallResult) {
    this.expectations = expectationsOf(options.layers);
    this.#timeoutMs = options.layers.find(({ settings }) => settings.timeoutMs)?.settings.timeoutMs;
  }

  #prepare(): Promise<PreparedCall> {
    const { target, allowDestructive } = this.call;
    const { host, layers, signal, safe, allowExpired = false, connect } = this.options;
    return callTypeOf(target.kind).prepare(target, {
      host,
      variables: layers[0].variables,
      requestOptions: { signal, answer: this.responder.answer },
      safe: safe === true && !allowDestructive,
      allowExpired,
      expectsError: expectsError(layers),
      connect: async () => {
        this.session = await connect();
        this.result.protocol = this.session.discovery.protocolVersion;
        return this.session;
      },
    });
  }

  #observes(): boolean {
    const { outputChecks, replyChecks } = this.expectations;
    const until = this.call.retry?.until;
    return outputChecks.some(needsNotifications) || replyChecks.some(needsNotifications) ||
      (until !== undefined && readsNotifications(until));
  }

  async attempt(): Promise<Attempt> {
    const { result } = this;
    const { host: { clock }, layers, signal, traceId } = this.options;
    this.responder = new Responder(layers);
    const prepared = await this.#prepare();
    result.method = prepared.method;
    result.exchange = { params: prepared.params, reply: undefined };
    if (traceId) result.spanId ??= randomId(8);
    const meta = traceId ? { traceparent: `00-${traceId}-${result.spanId}-01` } : undefined;
    const timeoutMs = this.#timeoutMs === undefined
      ? DEFAULT_TIMEOUT_MS
      : Math.max(1, this.#timeoutMs - result.durationMs);
    const started = clock.now();
    if (result.durationMs === 0) result.startedAt = started;
    try {
      const response = await prepared.send({
        timeoutMs,
        signal,
        meta,
        answer: this.responder.answer,
        observe: this.#observes(),
      });
      const { reply, output, isError, blocks, describeError } = response;
      result.exchange.reply = reply;
      return { reply, output, isError, blocks, describeError, prepared, durationMs: clock.now() - started };
    } catch (error) {
      // An answer that could not be made shows as an unanswered question, and its own error says more.
      throw this.responder.failures.length > 0 ? new OcarinaError(this.responder.failures) : error;
    } finally {
      result.durationMs += clock.now() - started;
    }
  }

  #checkUntil(until: Expression, attempt: Attempt, count: number): Failure | undefined {
    const { variables } = this.options.layers[0];
    const message = `until was still false after ${plural(count, "attempt")}`;
    try {
      if (evaluateCondition(until, variables, attempt)) return undefined;
      return checkFailure(message, { span: until.span, notes: explain(until, variables, attempt) });
    } catch (error) {
      const [failure] = failuresOf(error, until.span);
      if (isFatal(failure)) throw error;
      return { ...failure, message: `${message}: ${failure.message}` };
    }
  }

  async #failsForGood(attempt: Attempt): Promise<boolean> {
    const checks = this.expectations.replyChecks.filter(({ check }) => check.type.everyAttempt);
    const failures = await Promise.all(checks.map((active) => runCheck(active, attempt, this.options.host.redactor)));
    return failures.flat().length > 0;
  }

  /** Throws if the last attempt got no response. */
  async retry({ retries, delayMs, until }: NonNullable<Call["retry"]>): Promise<LastAttempt> {
    const { host, signal } = this.options;
    for (let count = 1;; count++) {
      let attempt: Attempt | undefined;
      let failures: Failure[];
      try {
        attempt = await this.attempt();
        const reason = until
          ? this.#checkUntil(until, attempt, count)
          : findUnexpectedError(attempt, this.expectations.error?.expected);
        // The checks find an unexpected error again, so only a false `until` is kept.
        failures = reason && until ? [reason] : [];
        if (!reason || await this.#failsForGood(attempt)) return { attempt, failures };
      } catch (error) {
        failures = failuresOf(error);
        if (signal.aborted || failures.some((each) => isFatal(each) || each.code === "unsafe")) throw error;
      }
      const hasRetries = count <= retries;
      const hasTime = this.#timeoutMs === undefined || this.result.durationMs + delayMs < this.#timeoutMs;
      if (hasRetries && !hasTime && failures[0]?.code !== "timeout") {
        const message = `timed out: ${formatDuration(this.#timeoutMs!)} leaves no time for attempt ${count + 1}`;
        failures.push(createFailure(EXIT.failed, message, { code: "timeout" }));
      }
      if (!hasRetries || !hasTime) {
        if (attempt) return { attempt, failures };
        throw new OcarinaError(failures);
      }
      await host.clock.sleep(delayMs, signal);
      if (signal.aborted) throw new OcarinaError([abortFailure(signal)]);
      this.result.durationMs += delayMs;
    }
  }
}

/** Makes a call and judges it. Never throws. Its time counts its attempts and the waits between them. */
export async function makeCall(call: Call, options: CallOptions): Promise<CallResult> {
  const { clock, redactor } = options.host;
  const result: CallResult = { failures: [], startedAt: clock.now(), durationMs: 0 };
  try {
    const attempts = new Attempts(call, options, result);
    const { attempt, failures } = call.retry
      ? await attempts.retry(call.retry)
      : { attempt: await attempts.attempt(), failures: [] };
    const { expectations, responder, session } = attempts;
    const earlier = [...failures, ...responder.failures];
    const unusedAnswers = responder.unusedAnswers();
    const judgement = await judge(call, attempt, { expectations, earlier, unusedAnswers, redactor }, options);
    result.failures = judgement.failures;
    result.output = judgement.output;
    result.checked = judgement.checked;
    const last = result.failures.at(-1);
    if (!last) result.remark = attempt.prepared.remark;
    const stderr = last && session?.stderrTail();
    if (stderr) last.notes = [...last.notes ?? [], ...noteOf("stderr", stderr)];
  } catch (error) {
    result.failures = failuresOf(error);
  }
  return result;
}
