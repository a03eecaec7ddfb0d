/** An evaluation in the result model that every report and the exit status read. */
import type { Failure } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { lineOf } from "../../base/source.ts";
import { type CaseResult, failedSuite, type RunResult, type SuiteResult } from "../../results/result.ts";
import { conversationNotes } from "./conversation_notes.ts";
import { causesIn, figuresOf, groupsOf, percent, scoreOf, toolsOf } from "./figures.ts";
import type { Evaluation } from "./run.ts";
import { sectionsOf } from "./sections.ts";
import type { Attempt } from "./transcript.ts";

/** What the verdict and the names need beside the attempts. */
export interface Scoring {
  file: string;
  server: string;
  repeat: number;
  minScore: number;
}

/** The heading of one run's cases. */
export function suiteName({ file, repeat }: Scoring, run: number): string {
  return repeat > 1 ? `${file} (run ${run}/${repeat})` : file;
}

/** One attempt as a case, before the score is known. */
export function caseOf(attempt: Attempt, { file, server, repeat }: Scoring): CaseResult {
  const { question, run, passed, startedAt, durationMs } = attempt;
  return {
    name: `${question.id}: ${question.text}${repeat > 1 ? ` (run ${run}/${repeat})` : ""}`,
    status: passed ? "ok" : "failed",
    failures: attempt.assertions.flatMap(({ failure }) => failure ?? []),
    startedAt,
    durationMs,
    server,
    protocol: attempt.server?.protocolVersion,
    file,
    line: lineOf(question.span),
    output: attempt.answer,
    details: conversationNotes(attempt),
  };
}

function scoreRemark({ attempts, model, stopped }: Evaluation, minScore: number, runScores: number[]): string {
  const passed = `${attempts.filter((each) => each.passed).length} of ${attempts.length}`;
  if (stopped) return `no score: the run did not finish (${passed} finished cases passed)`;
  const score = scoreOf(attempts);
  const spread = runScores.length > 1
    ? `, from ${percent(Math.min(...runScores))} to ${percent(Math.max(...runScores))} over ${runScores.length} runs`
    : "";
  const origin = model.external ? "external: we did not start it" : "started by us";
  return `score ${percent(score)} (${passed}${spread}), ${score < minScore ? "below" : "which meets"} ` +
    `--min-score ${minScore}; model ${model.label} (${origin})`;
}

function caseJson(attempt: Attempt): JsonObject {
  const { question, run, passed, answer = null } = attempt;
  const { calls, turns, prompt_tokens, completion_tokens } = figuresOf([attempt]);
  const counts = { calls, turns, prompt_tokens, completion_tokens };
  const texts = { question: question.text, expected: question.answer.text, actual: answer };
  return { id: question.id, run, passed, ...texts, causes: causesIn(attempt), ...counts };
}

/**
 * Where a finished run meets `minScore`, its failed cases are ignored ones. `troubles` are failures outside the
 * questions, such as a secret in an artifact, and no score makes up for them.
 */
export function resultOf(
  evaluation: Evaluation,
  scoring: Scoring,
  troubles: readonly Failure[],
  { startedAt, durationMs }: Pick<RunResult, "startedAt" | "durationMs">,
): RunResult {
  const { attempts, model, stopped } = evaluation;
  const score = stopped ? null : scoreOf(attempts);
  const met = score !== null && score >= scoring.minScore;
  const runs = groupsOf(attempts, ({ run }) => run);
  const suites = runs.map((group): SuiteResult => ({
    name: suiteName(scoring, group[0].run),
    startedAt: group[0].startedAt,
    durationMs: group.reduce((total, each) => total + each.durationMs, 0),
    cases: group.map((attempt) => ({
      ...caseOf(attempt, scoring),
      ...met && !attempt.passed && { status: "skipped", recovered: "ignored" },
    })),
  }));
  if (stopped) {
    const cases = [{ ...caseOf(stopped.attempt, scoring), failures: stopped.failures }];
    suites.push({ name: "not finished", cases, startedAt: cases[0].startedAt, durationMs: cases[0].durationMs });
  }
  if (troubles.length > 0) suites.push(failedSuite("writing files", troubles, startedAt + durationMs));
  const runScores = stopped ? [] : runs.map(scoreOf);
  return {
    command: "eval",
    suites,
    startedAt,
    durationMs,
    remarks: [
      scoreRemark(evaluation, scoring.minScore, runScores),
      ...met && score < 100 ? ["the failed cases are therefore ignored, and counted as skipped"] : [],
    ],
    sections: sectionsOf(attempts),
    json: {
      score,
      min_score: scoring.minScore,
      run_scores: runScores,
      external: model.external,
      runtime: model.evidence,
      cases: attempts.map(caseJson),
      usability: figuresOf(attempts),
      tools: toolsOf(attempts).map((tool) => ({ tool, ...figuresOf(attempts, tool) })),
    },
  };
}
