/** Makes and judges one call: connects, makes its attempts within its time, and checks the last one. */
import { formatDuration } from "../base/duration.ts";
import { createFailure, EXIT, type Failure, failuresOf, OcarinaError, serverTailNote } from "../base/errors.ts";
import { randomId } from "../base/random_id.ts";
import { plural } from "../base/text.ts";
import type { PreparedCall, StepNotifications } from "../language/calls/call_type.ts";
import { callTypeOf } from "../language/calls/table.ts";
import { type Attempt, checkFailure } from "../language/checks/check_type.ts";
import { evaluateCondition, readsHeaders, readsNotifications } from "../language/expression.ts";
import type { Call } from "../language/plan.ts";
import { expectsError, expectsRefusal, timeoutOf } from "../language/step_context.ts";
import type { Value } from "../language/value.ts";
import { DEFAULT_TIMEOUT_MS } from "../mcp/client/call.ts";
import type { HttpOptions, Session } from "../mcp/protocol/types.ts";
import { abortFailure } from "../process/host.ts";
import { Responder } from "./answers.ts";
import { Judge, type JudgeOptions } from "./judge.ts";
import type { CallResult, Policy } from "./run.ts";

export interface CallOptions extends JudgeOptions {
  /** Gives a live session. It is asked again for each attempt, since the server may have died. */
  connect(http?: HttpOptions): Promise<Session>;
  policy: Pick<Policy, "safe" | "allowExpired" | "trace" | "observesAll">;
  checksNames?: boolean;
  notifications?: StepNotifications;
}

/** Whether nothing may recover a failure, and no further attempt can fix it. */
export function isFatal({ exit, code }: Failure): boolean {
  return exit === EXIT.usage || exit >= EXIT.interrupted || code === "not_a_boolean";
}

/** One call in progress. It fills in `result` as it goes, so that a call that fails still shows what was sent. */
class RunningCall {
  readonly #judge: Judge;
  readonly #timeoutMs?: number;
  #responder!: Responder;
  #session?: Session;
  /** The time that `until` has taken. It counts against the step's timeout, and is no part of the server's time. */
  #untilMs = 0;

  constructor(private readonly call: Call, private readonly options: CallOptions, private readonly result: CallResult) {
    this.#judge = new Judge(call, options);
    this.#timeoutMs = timeoutOf(options.layers);
  }

  async run(): Promise<void> {
    const { call: { retry }, result } = this;
    const failures: Failure[] = [];
    try {
      const attempt = await (retry ? this.#retry(retry, failures) : this.#attempt());
      if (attempt.reply.cancelled) await this.options.notifications?.afterCancellation?.(attempt.reply);
      for (const failure of this.#responder.failures) failures.push(failure);
      const output = await this.#judge.judge(attempt, failures, this.#responder.unusedAnswers());
      this.#finish(attempt, output, failures);
    } catch (error) {
      result.failures = failuresOf(error);
    }
  }

  #finish(attempt: Attempt, output: Value, failures: Failure[]): void {
    const { result } = this;
    result.output = output.text;
    result.failures = failures;
    result.checked = this.#judge.checksAnything;
    const last = failures.at(-1);
    if (!last) result.message = attempt.prepared.remark;
    const stderr = last && this.#session?.stderrTail();
    if (stderr) last.notes = [...last.notes ?? [], ...serverTailNote(stderr)];
  }

  #prepare(): Promise<PreparedCall> {
    const until = this.call.retry?.until;
    const needsHeaders = this.#judge.needsHeaders || (until !== undefined && readsHeaders(until));
    return needsHeaders || expectsRefusal(this.options.layers) ? this.#prepareForHttp() : this.#prepareTarget();
  }

  async #prepareForHttp(): Promise<PreparedCall> {
    const http = await import("./http_checks.ts");
    if (!expectsRefusal(this.options.layers)) return http.withHeaders(await this.#prepareTarget(), {});
    const prepare = (connecting?: HttpOptions) =>
      this.#prepareTarget({ connecting, listing: { expectsRefusal: true } });
    const { includesConnecting } = callTypeOf(this.call.target.kind);
    return await (includesConnecting ? http.prepareOrTakeRefusal(prepare) : http.prepareToBeRefused(prepare));
  }

  #prepareTarget(http?: { connecting?: HttpOptions; listing: HttpOptions }): Promise<PreparedCall> {
    const { target, allowDestructive, unchecked = false } = this.call;
    const { host, layers, signal, policy, connect, checksNames = false } = this.options;
    const safe = policy.safe === true && !allowDestructive;
    return callTypeOf(target.kind).prepare(target, {
      host,
      safe,
      variables: layers[0].variables,
      listOptions: {
        signal,
        answer: this.#responder.answer,
        allowExpired: policy.allowExpired && !safe,
        http: http?.listing,
      },
      expectsError: expectsError(layers),
      checksNames,
      unchecked,
      notifications: this.options.notifications,
      connect: () => connect(http?.connecting).then((session) => this.#useSession(session)),
    });
  }

  #useSession(session: Session): Session {
    this.#session = session;
    this.result.protocol = session.discovery.protocolVersion;
    return session;
  }

  async #attempt(): Promise<Attempt> {
    const { call: { retry, target }, result } = this;
    const { host: { clock }, layers, signal, notifications, policy: { trace, observesAll } } = this.options;
    this.#responder = Responder.for(layers);
    const prepared = await this.#prepare();
    result.method = prepared.method;
    result.exchange = { params: prepared.params, reply: undefined };
    if (trace) result.spanId ??= randomId(8);
    const meta = trace?.metaOf(result.spanId!);
    // A step's own `timeout` is for all its attempts together. The default is for each.
    const { defaultTimeoutMs = DEFAULT_TIMEOUT_MS } = callTypeOf(target.kind);
    const timeoutMs = this.#timeoutMs ? Math.max(1, this.#timeoutMs - result.durationMs) : defaultTimeoutMs;
    const untilObserves = retry?.until !== undefined && readsNotifications(retry.until);
    const observe = observesAll || untilObserves || this.#judge.needsNotifications;
    // Real clients ask for progress, and some servers take another path when they do.
    const progress = (target.kind === "tool" && layers[0].variables.version === 2) || notifications?.progress;
    const { answer, scriptFor, visitsLink } = this.#responder;
    const { task, cancelAfterMs } = this.call;
    const started = clock.now();
    if (result.durationMs === 0) result.startedAt = started;
    try {
      const options = {
        timeoutMs,
        signal,
        meta,
        observe,
        progress,
        logs: notifications?.logs,
        http: notifications?.http,
        onProgressToken: notifications?.onProgressToken,
        answer,
        scriptFor,
        visitsLink,
        task,
        cancelAfterMs,
      };
      const response = await prepared.send(options);
      const { reply, output, isError, blocks, describeError, httpStatus, pages } = response;
      const durationMs = clock.now() - started;
      result.durationMs += durationMs;
      result.exchange.reply = reply;
      return { reply, output, isError, blocks, describeError, httpStatus, pages, prepared, durationMs };
    } catch (error) {
      result.durationMs += clock.now() - started;
      // An answer that could not be made shows as an unanswered question, and its own error says more.
      throw this.#responder.failures.length > 0 ? new OcarinaError(this.#responder.failures) : error;
    }
  }

  async #reasonToRetry(attempt: Attempt, count: number): Promise<Failure | undefined> {
    const { until } = this.call.retry!;
    if (!until) return this.#judge.unexpectedError(attempt);
    const { host, signal, layers: [{ variables }] } = this.options;
    const context = { variables, outcome: attempt, host, signal, timeoutMs: this.#timeoutMs };
    const started = host.clock.now();
    const message = `until was still false after ${plural(count, "attempt")}`;
    try {
      const { isTrue, explain } = await evaluateCondition(until, context);
      return isTrue ? undefined : checkFailure(message, { span: until.span, notes: explain() });
    } catch (error) {
      const [failure] = failuresOf(error, until.span);
      if (isFatal(failure) || signal.aborted) throw error;
      return failure.code === "timeout" ? failure : { ...failure, message: `${message}: ${failure.message}` };
    } finally {
      this.#untilMs += host.clock.now() - started;
    }
  }

  /** Gives the last attempt, and leaves in `failures` those about it that its checks will not find again. */
  async #retry({ retries, delayMs, until }: NonNullable<Call["retry"]>, failures: Failure[]): Promise<Attempt> {
    const { host, signal } = this.options;
    for (let count = 1;; count++) {
      failures.length = 0;
      let attempt: Attempt | undefined;
      try {
        attempt = await this.#attempt();
        const reason = await this.#reasonToRetry(attempt, count);
        if (reason && until) failures.push(reason);
        if (!reason || reason.code === "timeout" || await this.#judge.failsForGood(attempt)) return attempt;
      } catch (error) {
        failures.push(...failuresOf(error));
        if (signal.aborted || failures.some((each) => isFatal(each) || each.code === "unsafe")) throw error;
      }
      const hasRetries = count <= retries;
      const hasTime = !this.#timeoutMs || this.result.durationMs + this.#untilMs + delayMs < this.#timeoutMs;
      if (hasRetries && !hasTime && failures[0]?.code !== "timeout") {
        const message = `timed out: ${formatDuration(this.#timeoutMs!)} leaves no time for attempt ${count + 1}`;
        failures.push(createFailure(EXIT.failed, message, { code: "timeout" }));
      }
      if (!hasRetries || !hasTime) {
        if (attempt) return attempt;
        throw new OcarinaError(failures);
      }
      await host.clock.sleep(delayMs, signal);
      if (signal.aborted) throw new OcarinaError([abortFailure(signal)]);
      this.result.durationMs += delayMs;
    }
  }
}

/** Makes a call, judges it, and fills in its result. Its time counts its attempts and the waits between them. */
export function makeCall(call: Call, options: CallOptions, result: CallResult): Promise<void> {
  return new RunningCall(call, options, result).run();
}
