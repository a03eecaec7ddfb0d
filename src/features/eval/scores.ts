/** The score and the usability figures, counted from the trials. */
import { causeOf } from "../../base/failure_codes.ts";
import { sum } from "../../base/sum.ts";
import { type FunctionCall, isRecovered, matches, type Trial } from "./trial.ts";

/** How the calls went, for one tool or for all. The field names are those of the JSON report. */
export type Usability = {
  calls: number;
  errors: number;
  invalid_calls: number;
  forbidden_calls: number;
  /** How many of the errors and invalid calls were followed by a successful call in a later turn. */
  recovered: number;
  /** How many cases name their first call, and how many of those began with it. */
  first_expected: number;
  first_right: number;
  /** The cases that these figures cover, and their total turns and tokens. */
  cases: number;
  turns: number;
  prompt_tokens: number;
  completion_tokens: number;
};

export function scoreOf(trials: readonly Trial[]): { passed: number; total: number; percent: number } {
  const passed = trials.filter((trial) => trial.passed).length;
  return { passed, total: trials.length, percent: 100 * passed / trials.length };
}

/** Rounds down to one decimal, so that a score below the minimum never looks equal to it. */
export const formatScore = (score: number): string => `${Math.floor(score * 10 + 1e-9) / 10}%`;

function beganAsExpected({ question, calls }: Trial): boolean {
  return calls.length > 0 && question.first.some((pattern) => matches(calls[0], pattern));
}

/** The figures of one tool, over the cases that called it. Without a tool, they cover every case. */
export function usabilityOf(trials: readonly Trial[], tool?: string): Usability {
  const isIncluded = (name: string): boolean => tool === undefined || name === tool;
  const countCalls = (test: (call: FunctionCall, all: FunctionCall[]) => boolean): number =>
    sum(trials, ({ calls }) => calls.filter((call) => isIncluded(call.name) && test(call, calls)).length);
  const cases = trials.filter(({ calls }) => tool === undefined || calls.some(({ name }) => name === tool));
  const withFirst = trials.filter(({ question }) => question.first.some((pattern) => isIncluded(pattern.tool)));
  return {
    calls: countCalls(() => true),
    errors: countCalls(({ outcome }) => outcome === "error"),
    invalid_calls: countCalls(({ outcome }) => outcome === "invalid"),
    forbidden_calls: countCalls(({ outcome }) => outcome === "forbidden"),
    recovered: countCalls(isRecovered),
    first_expected: withFirst.length,
    first_right: withFirst.filter(beganAsExpected).length,
    cases: cases.length,
    turns: sum(cases, ({ turns }) => turns),
    prompt_tokens: sum(cases, ({ promptTokens }) => promptTokens),
    completion_tokens: sum(cases, ({ completionTokens }) => completionTokens),
  };
}

/** Covers every tool that was called or was expected first, including those that the model made up. */
export function usabilityByTool(trials: readonly Trial[]): (Usability & { tool: string })[] {
  const called = trials.flatMap(({ calls }) => calls.map(({ name }) => name));
  const expected = trials.flatMap(({ question }) => question.first.map(({ tool }) => tool));
  return [...new Set([...called, ...expected])].sort().map((tool) => ({ tool, ...usabilityOf(trials, tool) }));
}

export function distinctCauses({ assertions }: Trial): string[] {
  return [...new Set(assertions.flatMap(({ failure }) => (failure && causeOf(failure)) ?? []))];
}
