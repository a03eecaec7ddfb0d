/** The tables under an evaluation's cases. */
import type { Section } from "../../results/result.ts";
import { type CallFigures, causesOf, figuresOf, groupsOf, percent, scoreOf, toolsOf } from "./figures.ts";
import type { Attempt } from "./transcript.ts";

const share = (part: number, whole: number): string => whole === 0 ? "-" : `${part}/${whole}`;

function usabilityRow(name: string, figures: CallFigures): string[] {
  const { calls, errors, invalid_calls, forbidden_calls, cases } = figures;
  const tokens = figures.prompt_tokens + figures.completion_tokens;
  return [
    name,
    ...[calls, errors, invalid_calls, forbidden_calls].map(String),
    share(figures.recovered, errors + invalid_calls),
    share(figures.first_right, figures.first_expected),
    cases === 0 ? "-" : (figures.turns / cases).toFixed(1),
    tokens === 0 ? "-" : (tokens / cases).toFixed(0),
  ];
}

function table(title: string, columns: string[], rows: string[][]): Section[] {
  return rows.length === 0 ? [] : [{ kind: "table", title, columns, rows }];
}

const passedOf = (attempts: readonly Attempt[]): string =>
  share(attempts.filter(({ passed }) => passed).length, attempts.length);

/** Why cases failed, the usability figures and, where questions were repeated, the spread. */
export function sectionsOf(attempts: readonly Attempt[]): Section[] {
  if (attempts.length === 0) return [];
  const runs = groupsOf(attempts, ({ run }) => run);
  const unstable = groupsOf(attempts, ({ question }) => question).filter((group) => scoreOf(group) % 100 !== 0);
  return [
    ...table(
      "Why cases failed",
      ["cause", "cases", "questions"],
      [...causesOf(attempts)].map(([cause, ids]) => [cause, String(ids.length), [...new Set(ids)].join(", ")]),
    ),
    ...table(
      "Usability",
      ["tool", "calls", "errors", "invalid", "forbidden", "recovered", "right first", "turns/case", "tokens/case"],
      [
        ...toolsOf(attempts).map((tool) => usabilityRow(tool, figuresOf(attempts, tool))),
        usabilityRow("(overall)", figuresOf(attempts)),
      ],
    ),
    ...table(
      "Runs",
      ["run", "passed", "score"],
      runs.length > 1 ? runs.map((run) => [String(run[0].run), passedOf(run), percent(scoreOf(run))]) : [],
    ),
    ...table("Unstable questions", ["question", "passed"], unstable.map((all) => [all[0].question.id, passedOf(all)])),
  ];
}
