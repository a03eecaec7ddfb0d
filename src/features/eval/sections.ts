/** The tables under an evaluation's cases. */
import type { Section } from "../../results/result.ts";
import {
  countPassed,
  distinctCauses,
  formatScore,
  groupByRun,
  scoreOf,
  type Usability,
  usabilityByTool,
  usabilityOf,
} from "./scores.ts";
import type { Trial } from "./trial.ts";

const ratio = (part: number, whole: number): string => whole === 0 ? "-" : `${part}/${whole}`;
const passRatio = (trials: readonly Trial[]): string => ratio(countPassed(trials), trials.length);

/** The most frequent cause comes first. */
function causeRows(trials: readonly Trial[]): string[][] {
  const all = trials.flatMap((trial) => distinctCauses(trial).map((cause) => ({ cause, id: trial.question.id })));
  return [...Map.groupBy(all, ({ cause }) => cause)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([cause, group]) => [cause, String(group.length), [...new Set(group.map(({ id }) => id))].join(", ")]);
}

function usabilityRow(usability: Usability & { tool: string }): string[] {
  const { tool, calls, errors, invalid_calls, forbidden_calls, cases } = usability;
  const tokens = usability.prompt_tokens + usability.completion_tokens;
  return [
    tool,
    ...[calls, errors, invalid_calls, forbidden_calls].map(String),
    ratio(usability.recovered, errors + invalid_calls),
    ratio(usability.first_right, usability.first_expected),
    cases === 0 ? "-" : (usability.turns / cases).toFixed(1),
    tokens === 0 ? "-" : (tokens / cases).toFixed(0),
  ];
}

const USABILITY_COLUMNS = [
  "tool",
  "calls",
  "errors",
  "invalid",
  "forbidden",
  "recovered",
  "right first",
  "turns/case",
  "tokens/case",
];

export function sectionsOf(trials: readonly Trial[]): Section[] {
  if (trials.length === 0) return [];
  const usabilityRows = [...usabilityByTool(trials), { tool: "(overall)", ...usabilityOf(trials) }].map(usabilityRow);
  const runRows = groupByRun(trials).map((
    group,
  ) => [String(group[0].run), passRatio(group), formatScore(scoreOf(group))]);
  const unstableRows = [...Map.groupBy(trials, ({ question }) => question.id)]
    .filter(([, group]) => countPassed(group) > 0 && countPassed(group) < group.length)
    .map(([id, group]) => [id, passRatio(group)]);
  const tables = [
    { title: "Why cases failed", columns: ["cause", "cases", "questions"], rows: causeRows(trials) },
    { title: "Usability", columns: USABILITY_COLUMNS, rows: usabilityRows },
    { title: "Runs", columns: ["run", "passed", "score"], rows: runRows.length > 1 ? runRows : [] },
    { title: "Unstable questions", columns: ["question", "passed"], rows: unstableRows },
  ];
  return tables.filter(({ rows }) => rows.length > 0).map((table) => ({ kind: "table", ...table }));
}
