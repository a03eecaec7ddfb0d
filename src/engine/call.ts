/** Sees one call through: connecting, its attempts within its time, and its judgement. */
import { formatDuration } from "../base/duration.ts";
import { createFailure, EXIT, type Failure, failuresOf, OcarinaError, runError } from "../base/errors.ts";
import { abortFailure } from "../process/host.ts";
import { randomId } from "../base/random_id.ts";
import { plural } from "../base/text.ts";
import type { RequestOptions, ServerSpec, Session } from "../mcp/protocol/types.ts";
import type { Call, Expression, Server, Step } from "../language/plan.ts";
import { expandServer } from "../language/compile/servers.ts";
import { Script } from "./answers.ts";
import { evaluateCondition, explain, NOT_BOOLEAN } from "./expressions.ts";
import { type Attempt, judge, setting } from "./judge.ts";
import { leakFailures, unexpectedError } from "./reply_checks.ts";
import type { Frame, Run, StepResult } from "./run.ts";
import { prepare, type Prepared } from "./targets.ts";
import { refusedAsUnsafe } from "./tool_gate.ts";

const DEFAULT_TIMEOUT_MS = 60_000;

/** The specs of servers whose blocks have no template, which are the same in every run of a plan. */
const constantSpecs = new WeakMap<Server, ServerSpec>();

/** A server of the run, as its block expands at its first step. */
function specOf({ plan, specs, root, policy: { protocol } }: Run, name: string): ServerSpec {
  const server = plan.servers.get(name)!;
  const constant = protocol === undefined && server.fields.kind === "literal";
  let spec = constant ? constantSpecs.get(server) : specs.get(name);
  if (spec) return spec;
  spec = expandServer(server, plan.folder, root, protocol);
  if (constant) constantSpecs.set(server, spec);
  else specs.set(name, spec);
  return spec;
}

/** Whether nothing may recover a failure, and no further attempt can mend it. */
export function isFinal({ exit, code }: Failure): boolean {
  return exit === EXIT.usage || exit >= EXIT.interrupted || code === NOT_BOOLEAN;
}

function readsNotifications(call: Call, frame: Frame): boolean {
  const reads = (rule?: Expression): boolean =>
    rule !== undefined && rule.cel.names.includes("reply") && rule.cel.source.includes("notifications");
  const inRules = ({ expect }: Pick<Call, "expect">): boolean =>
    expect?.checks.some((check) => check.kind === "rule" && reads(check.rule)) === true;
  return setting(call, frame, "noSecrets")[0]?.on || reads(call.retry?.until) || inRules(call) ||
    frame.defaults.some(({ settings }) => inRules(settings));
}

class CallRun {
  session?: Session;
  /** The time that counts towards `timeout`: attempts and the waits between them. */
  spentMs = 0;
  script!: Script;
  readonly timeoutMs?: number;

  constructor(readonly step: Step, readonly call: Call, readonly frame: Frame, readonly result: StepResult) {
    this.timeoutMs = call.timeoutMs ?? frame.defaults.find(({ settings }) => settings.timeoutMs)?.settings.timeoutMs;
  }

  async #prepare(): Promise<Prepared> {
    const { call, frame, result } = this;
    const { run, scope, signal } = frame;
    const { target } = call;
    const safe = run.policy.safe === true && !call.allowDestructive;
    if (target.kind === "run") {
      if (safe) throw refusedAsUnsafe("run starts a local program");
      return (await import("./program.ts")).prepareProgram(target, scope, run.host);
    }
    const session = this.session = await run.sessions.get(specOf(run, frame.server!), run.plan.capabilities, signal);
    result.protocol = session.discovery.protocolVersion;
    const [outcome] = setting(call, frame, "outcome");
    const gate = { safe, expectsError: Boolean(outcome?.isError || outcome?.error), warn: scope.warn };
    return await prepare(target, { session, scope, gate, options: { signal, answer: this.script.answer } });
  }

  async #attempt(): Promise<Attempt> {
    const { call, frame, result } = this;
    const { host: { clock }, policy: { traceId } } = frame.run;
    this.script = new Script(call.respond, frame);
    const prepared = await this.#prepare();
    result.method = prepared.method;
    result.exchange = { params: prepared.params };
    const options: RequestOptions = {
      timeoutMs: this.timeoutMs === undefined ? DEFAULT_TIMEOUT_MS : Math.max(1, this.timeoutMs - this.spentMs),
      signal: frame.signal,
      answer: this.script.answer,
      observe: readsNotifications(call, frame),
      meta: traceId ? { traceparent: `00-${traceId}-${result.spanId ??= randomId(8)}-01` } : undefined,
    };
    const started = clock.now();
    if (this.spentMs === 0) result.startedAt = started;
    try {
      const answer = await prepared.send(options);
      result.exchange.reply = answer.reply;
      const { reply, output, isError, blocks, blame } = answer;
      return { reply, output, isError, blocks, blame, prepared, durationMs: clock.now() - started };
    } catch (error) {
      throw this.script.problems.length > 0 ? new OcarinaError(this.script.problems) : error;
    } finally {
      result.durationMs = this.spentMs += clock.now() - started;
    }
  }

  /** Why an attempt is not the last one wanted. */
  #objection(attempt: Attempt, count: number): Failure | undefined {
    const { call, frame, step } = this;
    const until = call.retry?.until;
    if (!until) return unexpectedError(attempt, setting(call, frame, "outcome")[0], step.span);
    const message = `until did not hold in ${plural(count, "attempt")}`;
    try {
      if (evaluateCondition(until, frame.scope, attempt)) return undefined;
      return createFailure(EXIT.failed, message, {
        span: until.span,
        notes: explain(until, frame.scope, attempt),
        code: "check_failed",
      });
    } catch (error) {
      const [problem] = failuresOf(error, until.span);
      if (isFinal(problem)) throw error;
      return { ...problem, message: `${message}: ${problem.message}` };
    }
  }

  /** A later attempt must not hide what this one gave away. */
  #leaks({ reply }: Attempt): boolean {
    const [secrets] = setting(this.call, this.frame, "noSecrets");
    return secrets?.on === true && leakFailures(reply, this.frame.run.host.redactor, secrets.span).length > 0;
  }

  /** The last attempt, and the failures that its checks will not find again. Throws where it got no answer. */
  async attempts(): Promise<[Attempt, Failure[]]> {
    const { call: { retry }, frame: { signal, run } } = this;
    if (!retry) return [await this.#attempt(), []];
    for (let count = 1;; count++) {
      let attempt: Attempt | undefined, objections: Failure[];
      try {
        const objection = this.#objection(attempt = await this.#attempt(), count);
        if (!objection) return [attempt, []];
        if (this.#leaks(attempt)) return [attempt, retry.until ? [objection] : []];
        objections = [objection];
      } catch (error) {
        objections = failuresOf(error);
        if (signal.aborted || objections.some((each) => isFinal(each) || each.code === "unsafe")) throw error;
      }
      const late = this.timeoutMs !== undefined && this.spentMs + retry.delayMs >= this.timeoutMs;
      if (count > retry.retries || late) {
        const left = attempt && !retry.until ? [] : objections;
        if (count <= retry.retries && objections[0].code !== "timeout") {
          const message = `timed out: ${formatDuration(this.timeoutMs!)} leaves no time for attempt ${count + 1}`;
          left.push(...failuresOf(runError(message, { code: "timeout" })));
        }
        if (attempt) return [attempt, left];
        throw new OcarinaError(left);
      }
      await run.host.clock.sleep(retry.delayMs, signal);
      if (signal.aborted) throw new OcarinaError([abortFailure(signal)]);
      this.spentMs += retry.delayMs;
    }
  }
}

/** Makes a call, and fills its result in. Gives its failures, or throws them. */
export async function runCall(step: Step, call: Call, frame: Frame, result: StepResult): Promise<Failure[]> {
  const run = new CallRun(step, call, frame, result);
  const [attempt, objections] = await run.attempts();
  const earlier = [...objections, ...run.script.problems];
  const { failures, output, checked } = await judge(
    step,
    call,
    attempt,
    frame,
    earlier,
    call.respond ? run.script.unasked() : [],
  );
  result.output = output;
  result.checked = checked;
  if (failures.length === 0) result.message = attempt.prepared.remark;
  const last = failures.at(-1);
  const stderr = last && run.session?.stderrTail();
  if (stderr) last.notes = [...last.notes ?? [], { label: "stderr", text: stderr }];
  return failures;
}
