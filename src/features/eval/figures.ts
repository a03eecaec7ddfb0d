/** The score and the usability figures, counted from the attempts. */
import { causeOf } from "../../base/failure_codes.ts";
import { type Attempt, type Call, isRecovered, matches } from "./transcript.ts";

/** How calls went, for one tool or for all. The names are those of the JSON report. */
export type CallFigures = {
  calls: number;
  errors: number;
  invalid_calls: number;
  forbidden_calls: number;
  /** Errors and invalid calls that a successful call followed in a later turn, out of `errors + invalid_calls`. */
  recovered: number;
  /** Cases that name their first call, and those of them that began so. */
  first_expected: number;
  first_right: number;
  /** The cases that these figures are about, and what they took. */
  cases: number;
  turns: number;
  prompt_tokens: number;
  completion_tokens: number;
};

const sum = <T>(items: readonly T[], value: (item: T) => number): number =>
  items.reduce((total, item) => total + value(item), 0);

/** The share of attempts that passed, as a percentage. */
export function scoreOf(attempts: readonly Attempt[]): number {
  return sum(attempts, ({ passed }) => passed ? 100 : 0) / attempts.length;
}

/** A percentage to one decimal, rounded down so that a miss never shows as the mark it missed. */
export function percent(score: number): string {
  return `${Math.floor(score * 10 + 1e-9) / 10}%`;
}

/** The figures of one tool, over the cases that called it. Without a tool, those of every case. */
export function figuresOf(attempts: readonly Attempt[], tool?: string): CallFigures {
  const mine = (call: Call): boolean => tool === undefined || call.name === tool;
  const count = (test: (call: Call, all: Call[]) => boolean): number =>
    sum(attempts, ({ calls }) => calls.filter((call) => mine(call) && test(call, calls)).length);
  const cases = attempts.filter(({ calls }) => tool === undefined || calls.some(mine));
  const firsts = attempts.filter(({ question }) => question.first.some((each) => (tool ?? each.tool) === each.tool));
  const beganRight = ({ question, calls: [first] }: Attempt): boolean =>
    first !== undefined && question.first.some((each) => matches(first, each));
  return {
    calls: count(() => true),
    errors: count(({ outcome }) => outcome === "error"),
    invalid_calls: count(({ outcome }) => outcome === "invalid"),
    forbidden_calls: count(({ outcome }) => outcome === "forbidden"),
    recovered: count(isRecovered),
    first_expected: firsts.length,
    first_right: firsts.filter(beganRight).length,
    cases: cases.length,
    turns: sum(cases, ({ turns }) => turns),
    prompt_tokens: sum(cases, ({ promptTokens }) => promptTokens),
    completion_tokens: sum(cases, ({ completionTokens }) => completionTokens),
  };
}

/** The attempts of each key, in the order in which the keys first appear. */
export function groupsOf<K>(attempts: readonly Attempt[], key: (attempt: Attempt) => K): Attempt[][] {
  return [...Map.groupBy(attempts, key).values()];
}

/** Every tool that was called or expected first, also those that the model made up. */
export function toolsOf(attempts: readonly Attempt[]): string[] {
  const names = attempts.flatMap(({ calls, question }) => [
    ...calls.map(({ name }) => name),
    ...question.first.map(({ tool }) => tool),
  ]);
  return [...new Set(names)].sort();
}

/** The causes of one attempt's failures, each once. */
export function causesIn({ assertions }: Attempt): string[] {
  return [...new Set(assertions.flatMap(({ failure }) => (failure && causeOf(failure)) ?? []))];
}

/** For each cause, the question of every attempt that failed by it. The commonest cause is first. */
export function causesOf(attempts: readonly Attempt[]): Map<string, string[]> {
  const all = attempts.flatMap((attempt) => causesIn(attempt).map((cause) => ({ cause, id: attempt.question.id })));
  const groups = [...Map.groupBy(all, ({ cause }) => cause)].sort(([, a], [, b]) => b.length - a.length);
  return new Map(groups.map(([cause, group]) => [cause, group.map(({ id }) => id)]));
}
