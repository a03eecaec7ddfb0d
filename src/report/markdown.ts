/** The Markdown report, for a job's summary or a comment on a pull request. */
import { formatDuration } from "../base/duration.ts";
import { plural } from "../base/text.ts";
import { type CaseResult, type RunResult, type Section, verdictOf } from "../results/result.ts";
import { failureLines } from "./failure_text.ts";
import { type Line, plainText } from "./lines.ts";
import { changeLogPage } from "./markdown_changes.ts";
import { fenced, inline, takeBytes } from "./markdown_text.ts";
import {
  countsOf,
  messageOfCase,
  noticesOf,
  outcomeOf,
  outcomeOfRun,
  placeOf,
  recoveryOf,
  tally,
  titleOf,
} from "./outcome.ts";
import { isNumeric, sectionLines } from "./section_text.ts";

/** GitHub drops a job's summary that is over 1 MiB, so each part that grows with the run has a limit. */
const MAX_BYTES = { suites: 50_000, failures: 400_000, warnings: 100_000, section: 30_000, cases: 200_000 };
const MAX_FAILURES_PER_CASE = 10;
const ICONS = { pass: "✅", fail: "❌", warn: "⚠️", skip: "⏭️" };

const tableLine = (cells: string[]): string => `| ${cells.join(" | ")} |`;

function table<T>(maxBytes: number, columns: string[], items: T[], rowOf: (item: T) => string[]): string[] {
  const { shown, rest } = takeBytes(maxBytes, items, (item) => tableLine(rowOf(item)));
  const rows = items.slice(0, shown.length).map(rowOf);
  const alignments = columns.map((_, index) => isNumeric(rows, index) ? "---:" : "---");
  return [[tableLine(columns), tableLine(alignments), ...shown].join("\n"), rest];
}

/** Warnings and known failures have a column only where there are any. */
function suiteTable({ suites }: RunResult): string[] {
  const totals = countsOf(suites);
  const titles = { passed: "Passed", failed: "Failed", warnings: "Warnings", known: "Known", skipped: "Skipped" };
  const keys = (Object.keys(titles) as (keyof typeof titles)[])
    .filter((key) => totals[key] > 0 || (key !== "warnings" && key !== "known"));
  return table(MAX_BYTES.suites, ["Suite", ...keys.map((key) => titles[key]), "Time"], suites, (suite) => {
    const counts = countsOf([suite]);
    const icon = ICONS[counts.skipped === counts.total ? "skip" : outcomeOfRun(counts)];
    return [
      `${icon} ${inline(suite.name)}`,
      ...keys.map((key) => String(counts[key])),
      formatDuration(suite.durationMs),
    ];
  });
}

const caseTitle = (result: CaseResult): string => `${ICONS[outcomeOf(result)]} ${inline(titleOf(result))}`;

function caseRow(result: CaseResult): string[] {
  const note = [recoveryOf(result), messageOfCase(result)].filter(Boolean).join(": ");
  return [caseTitle(result), formatDuration(result.durationMs), inline(placeOf(result) ?? ""), inline(note)];
}

/** Without the frame, a diff's signs are in the first column, where they get their colour. */
const unframed = (line: Line): Line => line.isFramed && line.text ? { text: line.text } : line;

function failedCase(result: CaseResult): string {
  const recovery = recoveryOf(result);
  const shown = result.failures.slice(0, MAX_FAILURES_PER_CASE);
  const blocks = shown.map((failure) => fenced(plainText(failureLines(failure).map(unframed)), "diff"));
  const omitted = result.failures.length - shown.length;
  if (omitted > 0) blocks.push(`… and ${plural(omitted, "more failure")}.`);
  return [`#### ${caseTitle(result)}${recovery ? ` (${recovery})` : ""}`, ...blocks].join("\n\n");
}

function failedCases(title: string, maxBytes: number, cases: CaseResult[]): string[] {
  const { shown, rest } = takeBytes(maxBytes, cases, failedCase);
  return cases.length > 0 ? [`### ${title}`, ...shown, rest] : [];
}

function sectionBlocks(section: Section): string[] {
  const title = `### ${inline(section.title)}`;
  const cells = (row: string[]): string[] => row.map(inline);
  if (section.kind === "table") {
    return [title, ...table(MAX_BYTES.section, cells(section.columns), section.rows, cells)];
  }
  const { shown, rest } = takeBytes(MAX_BYTES.section, sectionLines(section), (line) => line);
  return [title, fenced(shown.join("\n"), "text"), rest];
}

export function render(run: RunResult): string[] {
  const verdict = verdictOf(run.suites);
  if (run.changeLog) return [changeLogPage(run.changeLog, noticesOf(run, verdict))];
  const cases = run.suites.flatMap((suite) => suite.cases);
  const blocks = [
    `## ${ICONS[outcomeOfRun(verdict)]} ocarina ${inline(run.command)}: ${tally(run)}`,
    noticesOf(run, verdict).map((notice) => `- ${inline(notice)}`).join("\n"),
    ...suiteTable(run),
    ...failedCases("Failures", MAX_BYTES.failures, cases.filter((each) => each.status === "failed")),
    ...failedCases("Failures that do not count", MAX_BYTES.warnings, cases.filter((each) => each.recovered)),
    ...(run.sections ?? []).flatMap(sectionBlocks),
    `<details>\n<summary>All results (${cases.length})</summary>`,
    ...table(MAX_BYTES.cases, ["Name", "Time", "Place", "Note"], cases, caseRow),
    "</details>\n",
  ];
  return [blocks.filter(Boolean).join("\n\n")];
}
