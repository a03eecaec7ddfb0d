/** Evaluates CEL over a run's variables, within its step's time, and explains a condition that is false. */
import type { Clock } from "../base/clock.ts";
import { formatDuration } from "../base/duration.ts";
import type { Failure, Note } from "../base/errors.ts";
import { attempt, createFailure, EXIT, failuresOf, OcarinaError, runError, warningText } from "../base/errors.ts";
import { type Json, type JsonObject, textOf } from "../base/json.ts";
import type { Span } from "../base/source.ts";
import { textsOf } from "../mcp/protocol/result_text.ts";
import type { Reply } from "../mcp/protocol/types.ts";
import { abortFailure, type Host } from "../process/host.ts";
import type { Cel, Evaluation } from "./expr/cel.ts";
import type { Variables } from "./expr/template.ts";
import { createOperandFilter } from "./secret_operands.ts";
import { UNKNOWN, type Unknown, type Value } from "./value.ts";
import { VIEWS } from "./views.ts";

/** How long expressions may keep the process from its signals, its timers and its other runs. */
const SLICE_MS = 10;
/** For each expression of a step that has no `timeout`. */
const DEFAULT_TIMEOUT_MS = 60_000;
/** How long a look at a rondo that does not run it may spend on slow expressions. */
const STATIC_BUDGET_MS = 1000;

export type Expression = { cel: Cel; span: Span };

/** What `rule` and `until` see of a call, as `output` and `reply`. */
export type CallOutcome = { output: Value; reply: Reply; durationMs: number };

/** What an expression of a running step reads, and what stops it. */
export interface ExpressionContext {
  variables: Variables;
  outcome?: CallOutcome;
  host: Host;
  signal: AbortSignal;
  timeoutMs?: number;
}

/** The names that only `rule` and `until` have. */
export const OUTCOME_NAMES = ["output", "reply"];

/** A result that cannot have text blocks has no `reply.text`: `!reply.text.contains(…)` would pass on an empty one. */
function replyText(result: JsonObject | null): string | undefined {
  return result === null ? "" : textsOf(result)?.join("\n");
}

function readName(name: string, cel: Cel, variables: Variables, outcome?: CallOutcome): Json | undefined {
  const view = VIEWS[variables.version];
  if (outcome && name === "output") return view.outputForCel(outcome.output);
  const variable = variables.isPending(name) ? undefined : variables.get(name);
  if (variable) return view.variableForCel(variable);
  if (!outcome || name !== "reply") return undefined;
  const { result = null, error = null, task = null, notifications, requests, headers } = outcome.reply;
  const text = cel.mayRead("reply", "text") ? replyText(result) : undefined;
  return { result, error, task, text, duration_ms: outcome.durationMs, notifications, requests, headers };
}

/** The value of each name in an expression. A pending one is left out, since `a || b` may never need it. */
function bindNames({ cel, span }: Expression, variables: Variables, outcome?: CallOutcome): Map<string, Json> {
  const bindings = new Map<string, Json>();
  function bind(name: string): void {
    const value = readName(name, cel, variables, outcome);
    if (value !== undefined) bindings.set(name, value);
  }
  for (const name of cel.names) {
    const sizeBefore = bindings.size;
    bind(name);
    // A variable may have a dot in its name, and then stands for `a.b`.
    if (!bindings.has(name)) cel.dotted.filter((each) => each.startsWith(`${name}.`)).forEach(bind);
    if (bindings.size === sizeBefore && !variables.isPending(name)) throw variables.undefinedError(name, span);
  }
  // A name such as `list` is a variable where the file has one, and otherwise CEL's type.
  for (const name of cel.optionalNames) {
    if (variables.isPending(name)) throw variables.undefinedError(name, span);
    bind(name);
  }
  return bindings;
}

/** One evaluation of an expression, over the values that its names had when it began. */
class BoundEvaluation {
  readonly #bindings: Map<string, Json>;
  readonly #evaluation: Evaluation;
  #operandFilter?: (value: Json) => Json;

  constructor(
    readonly expression: Expression,
    private readonly context: Pick<ExpressionContext, "variables" | "outcome" | "host">,
  ) {
    try {
      this.#bindings = bindNames(expression, context.variables, context.outcome);
    } catch (error) {
      throw new OcarinaError(failuresOf(error, expression.span));
    }
    this.#evaluation = expression.cel.start((name) => this.#bindings.get(name), context.host.clock);
  }

  /** Goes on for about `ms`, and says whether it has ended. */
  run(ms: number): boolean {
    return this.#evaluation.run(ms);
  }

  value(): Json {
    const { cel, span } = this.expression;
    const { variables } = this.context;
    const warn = (message: string): void => variables.warn(warningText(createFailure(EXIT.failed, message, { span })));
    try {
      return this.#evaluation.result(warn);
    } catch (error) {
      const boundNames = [...this.#bindings.keys()].map((name) => name.split(".")[0]);
      const pending = cel.names.find((name) => !boundNames.includes(name));
      if (pending) throw variables.undefinedError(pending, span);
      const [failure] = failuresOf(error, span);
      const actual = failure.actual && textOf(this.#hideSecrets(failure.actual));
      throw new OcarinaError([{ ...failure, actual, notes: failure.notes ?? this.explain() }]);
    }
  }

  isTrue(): boolean {
    const value = this.value();
    if (typeof value === "boolean") return value;
    throw runError("this condition is not a boolean", {
      span: this.expression.span,
      code: "not_a_boolean",
      expected: "true or false",
      actual: JSON.stringify(this.#hideSecrets(value)),
      hint: typeof value === "string" ? 'a variable is a string: compare it, as in name == "true"' : undefined,
    });
  }

  /** The values that led to the result. A value that nests too deeply to be written must not hide the failure itself. */
  explain(): Note[] {
    return attempt(() => this.#evaluation.explain((value) => JSON.stringify(this.#hideSecrets(value)))) ?? [];
  }

  #hideSecrets(value: Json): Json {
    const { outcome, host } = this.context;
    // An output may be a secret as a whole, and is then known only as the server spelled it.
    const inputText = ([name, json]: [string, Json]) =>
      outcome && name === "output" ? outcome.output.text : textOf(json);
    this.#operandFilter ??= createOperandFilter([...this.#bindings].map(inputText), host.redactor);
    return this.#operandFilter(value);
  }
}

/** The time that expressions have taken since the last pause. Many quick ones in a row block as one slow one does. */
let busyMs = 0;

function pause(clock: Clock): Promise<void> {
  busyMs = 0;
  return clock.sleep(0);
}

/** Lets signals and timers through, if expressions have kept them waiting. */
export async function pauseIfBusy(clock: Clock): Promise<void> {
  if (busyMs >= SLICE_MS) await pause(clock);
}

/** Goes on with an evaluation that did not end in its first slice of time. */
async function runInSlices(evaluation: BoundEvaluation, context: ExpressionContext, started: number): Promise<void> {
  const { host: { clock }, signal, timeoutMs = DEFAULT_TIMEOUT_MS } = context;
  const { span } = evaluation.expression;
  const hint =
    "a macro inside a macro visits every pair of items; simplify it, or raise timeout on the call or under defaults";
  do {
    await pause(clock);
    if (signal.aborted) throw new OcarinaError([abortFailure(signal)]);
    if (clock.now() - started >= timeoutMs) {
      throw runError(`the expression timed out after ${formatDuration(timeoutMs)}`, { span, hint, code: "timeout" });
    }
  } while (!evaluation.run(SLICE_MS));
  await pause(clock);
}

/**
 * Evaluates an expression, and gives what `read` makes of it. One that ends in its first slice of time is never stopped.
 * Nearly all do, and then no promise is made, since that costs on every call.
 */
function evaluateThen<T>(
  expression: Expression,
  context: ExpressionContext,
  read: (evaluation: BoundEvaluation) => T,
): T | Promise<T> {
  const { clock } = context.host;
  const started = clock.now();
  const evaluation = new BoundEvaluation(expression, context);
  if (!evaluation.run(SLICE_MS)) return runInSlices(evaluation, context, started).then(() => read(evaluation));
  busyMs += clock.now() - started;
  return busyMs < SLICE_MS ? read(evaluation) : pause(clock).then(() => read(evaluation));
}

export async function evaluate(expression: Expression, context: ExpressionContext): Promise<Json> {
  return await evaluateThen(expression, context, (evaluation) => evaluation.value());
}

/** `explain` gives the notes for a failure. It costs nothing until it is called. */
export type Condition = { isTrue: boolean; explain(): Note[] };

export async function evaluateCondition(expression: Expression, context: ExpressionContext): Promise<Condition> {
  return await evaluateThen(expression, context, (evaluation) => ({
    isTrue: evaluation.isTrue(),
    explain: () => evaluation.explain(),
  }));
}

/** No failure for a condition that is true, and otherwise the one that `fail` makes of its explanation. */
export function requireCondition(
  expression: Expression,
  context: ExpressionContext,
  fail: (notes: Note[]) => Failure,
): Failure[] | Promise<Failure[]> {
  return evaluateThen(expression, context, (evaluation) => evaluation.isTrue() ? [] : [fail(evaluation.explain())]);
}

/**
 * Evaluates the expressions of a rondo that is not running. Such a look cannot pause, so all of them share one budget of
 * time, and what is too slow for it is `UNKNOWN`, like anything else that only a run can know.
 */
export class StaticExpressions {
  #remainingMs = STATIC_BUDGET_MS;

  constructor(private readonly host: Host) {}

  #run(expression: Expression, variables: Variables): BoundEvaluation | undefined {
    if (expression.cel.readsClock) return undefined;
    const { host } = this;
    const started = host.clock.now();
    const evaluation = new BoundEvaluation(expression, { variables, host });
    const hasEnded = evaluation.run(Math.max(0, this.#remainingMs));
    const elapsedMs = host.clock.now() - started;
    busyMs += elapsedMs;
    // Quick ones are free, or a long rondo would use the budget up with nothing slow in it.
    if (elapsedMs >= SLICE_MS) this.#remainingMs -= elapsedMs;
    return hasEnded ? evaluation : undefined;
  }

  value(expression: Expression, variables: Variables): Json | Unknown {
    const evaluation = this.#run(expression, variables);
    return evaluation ? evaluation.value() : UNKNOWN;
  }

  isTrue(expression: Expression, variables: Variables): boolean | Unknown {
    return this.#run(expression, variables)?.isTrue() ?? UNKNOWN;
  }
}

/** Whether an expression may look at a call's notifications, so that the server has to be asked for them. */
export const readsNotifications = ({ cel }: Expression): boolean => cel.mayRead("reply", "notifications");

export const readsHeaders = ({ cel }: Expression): boolean => cel.mayRead("reply", "headers");
