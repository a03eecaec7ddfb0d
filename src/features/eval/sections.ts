/** The tables under an evaluation's cases. */
import type { Section } from "../../results/result.ts";
import { distinctCauses, formatScore, scoreOf, type Usability, usabilityByTool, usabilityOf } from "./scores.ts";
import type { Trial } from "./trial.ts";

type Table = Extract<Section, { kind: "table" }>;

const ratio = (part: number, whole: number): string => whole === 0 ? "-" : `${part}/${whole}`;

function causesTable(trials: readonly Trial[]): Table {
  const all = trials.flatMap((trial) => distinctCauses(trial).map((cause) => ({ cause, id: trial.question.id })));
  const rows = [...Map.groupBy(all, ({ cause }) => cause)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([cause, group]) => [cause, String(group.length), [...new Set(group.map(({ id }) => id))].join(", ")]);
  return { kind: "table", title: "Why cases failed", columns: ["cause", "cases", "questions"], rows };
}

function usabilityCells(usability: Usability): Record<string, string> {
  const { calls, errors, invalid_calls, forbidden_calls, cases } = usability;
  const tokens = usability.prompt_tokens + usability.completion_tokens;
  return {
    calls: String(calls),
    errors: String(errors),
    invalid: String(invalid_calls),
    forbidden: String(forbidden_calls),
    recovered: ratio(usability.recovered, errors + invalid_calls),
    "right first": ratio(usability.first_right, usability.first_expected),
    "turns/case": cases === 0 ? "-" : (usability.turns / cases).toFixed(1),
    "tokens/case": tokens === 0 ? "-" : (tokens / cases).toFixed(0),
  };
}

function usabilityTable(trials: readonly Trial[]): Table {
  const all = [...usabilityByTool(trials), { tool: "(overall)", ...usabilityOf(trials) }];
  const rows = all.map((usability) => ({ tool: usability.tool, ...usabilityCells(usability) }));
  return { kind: "table", title: "Usability", columns: Object.keys(rows[0]), rows: rows.map(Object.values) };
}

function repeatTables(trials: readonly Trial[]): Table[] {
  const runs = [...Map.groupBy(trials, ({ run }) => run)].map(([run, group]) => ({ run, ...scoreOf(group) }));
  if (runs.length === 1) return [];
  const runRows = runs.map(({ run, passed, total, percent }) => [`${run}`, ratio(passed, total), formatScore(percent)]);
  const unstableRows = [...Map.groupBy(trials, ({ question }) => question.id)].flatMap(([id, group]) => {
    const { passed, total } = scoreOf(group);
    return passed > 0 && passed < total ? [[id, ratio(passed, total)]] : [];
  });
  return [
    { kind: "table", title: "Runs", columns: ["run", "passed", "score"], rows: runRows },
    { kind: "table", title: "Unstable questions", columns: ["question", "passed"], rows: unstableRows },
  ];
}

export function sectionsOf(trials: readonly Trial[]): Section[] {
  if (trials.length === 0) return [];
  return [causesTable(trials), usabilityTable(trials), ...repeatTables(trials)].filter(({ rows }) => rows.length > 0);
}
