/** The Markdown report, for a job's summary or a comment on a pull request. */
import { formatDuration } from "../base/duration.ts";
import { oneLine, plural } from "../base/text.ts";
import { type CaseResult, type RunResult, type Section, type SuiteResult, verdictOf } from "../results/result.ts";
import { failureLines } from "./failure_text.ts";
import { type Mask, plainText } from "./lines.ts";
import { messageOfCase, noticesOf, type Outcome, outcomeOf, placeOf, recoveryOf, tally, titleOf } from "./outcome.ts";
import { isNumeric, sectionLines } from "./section_text.ts";

// GitHub drops a job's summary that is over 1 MiB, so each part that grows with the run has its share of bytes.
const ROOM = { suites: 50_000, failures: 400_000, warnings: 100_000, section: 30_000, cases: 200_000 };
const ICONS: Record<Outcome, string> = { pass: "✅", fail: "❌", warn: "⚠️", skip: "⏭️" };
const MARKUP = /[\\`*_[\]<>&|~#$@]|:(?=\/\/|[\w+-]+:)|(?<=www)\.|^[-+=]|(?<=^\d+)[.)](?= |$)/gi;

/** A text on one line, with nothing in it that Markdown would act on. */
function inline(text: string, mask: Mask): string {
  return oneLine(mask(text), 300).replace(MARKUP, "\\$&");
}

function fenced(text: string, language: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

/** The first items that fit in `room` bytes, and a line that counts the others. */
function within<T>(room: number, items: readonly T[], show: (item: T) => string): { shown: string[]; rest: string[] } {
  const shown: string[] = [];
  for (const item of items) {
    const text = show(item);
    if ((room -= Buffer.byteLength(text) + 2) < 0) break;
    shown.push(text);
  }
  return { shown, rest: shown.length < items.length ? [`… and ${items.length - shown.length} more.`] : [] };
}

function table<T>(room: number, columns: string[], items: readonly T[], rowOf: (item: T) => string[]): string[] {
  const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;
  const rows: string[][] = [];
  const { shown, rest } = within(room, items, (item) => line(rows[rows.push(rowOf(item)) - 1]));
  const rule = columns.map((_, index) => isNumeric(rows, index) ? "---:" : "---");
  return [[line(columns), line(rule), ...shown].join("\n"), ...rest];
}

function suiteRow(suite: SuiteResult, mask: Mask): string[] {
  const { passed, failed, skipped } = verdictOf([suite]);
  const name = `${ICONS[failed > 0 ? "fail" : passed > 0 ? "pass" : "skip"]} ${inline(suite.name, mask)}`;
  return [name, ...[passed, failed, skipped].map(String), formatDuration(suite.durationMs)];
}

function caseRow(result: CaseResult, mask: Mask): string[] {
  const note = [recoveryOf(result), messageOfCase(result)].filter(Boolean).join(": ");
  const [name, ...texts] = [titleOf(result), placeOf(result) ?? "", note].map((text) => inline(text, mask));
  return [`${ICONS[outcomeOf(result)]} ${name}`, formatDuration(result.durationMs), ...texts];
}

function failedCase(result: CaseResult, mask: Mask): string {
  const recovery = recoveryOf(result);
  const heading = `#### ${ICONS[outcomeOf(result)]} ${inline(titleOf(result), mask)}${
    recovery ? ` (${recovery})` : ""
  }`;
  const blocks = result.failures.slice(0, 10).map((failure) => {
    // Without the frame a diff's signs are in the first column, where they get their colour.
    const lines = failureLines(failure, mask).map((line) =>
      line.margin?.endsWith("|  ") && line.text ? { text: line.text } : line
    );
    return fenced(plainText(lines), "diff");
  });
  const more = result.failures.length - blocks.length;
  return [heading, ...blocks, ...more > 0 ? [`… and ${plural(more, "more failure")}.`] : []].join("\n\n");
}

function failedCases(title: string, room: number, cases: CaseResult[], mask: Mask): string[] {
  const { shown, rest } = within(room, cases, (each) => failedCase(each, mask));
  return cases.length > 0 ? [`### ${title}`, ...shown, ...rest] : [];
}

function sectionBlocks(section: Section, mask: Mask): string[] {
  const cells = (row: string[]): string[] => row.map((cell) => inline(cell, mask));
  const title = `### ${inline(section.title, mask)}`;
  if (section.kind === "table") return [title, ...table(ROOM.section, cells(section.columns), section.rows, cells)];
  const { shown, rest } = within(ROOM.section, sectionLines(section, mask), (line) => line);
  return [title, fenced(shown.join("\n"), "text"), ...rest];
}

/** The verdict, each suite's counts, the failures in full, the sections, and every case in a table that unfolds. */
export function render(run: RunResult, mask: Mask): string[] {
  const verdict = verdictOf(run.suites), cases = run.suites.flatMap((suite) => suite.cases);
  const icon = ICONS[verdict.failed > 0 ? "fail" : verdict.passed > 0 ? "pass" : "warn"];
  const columns = ["Suite", "Passed", "Failed", "Skipped", "Time"];
  return [
    `## ${icon} ocarina ${inline(run.command, mask)}: ${tally(verdict, run.durationMs)}`,
    noticesOf(run, verdict).map((remark) => `- ${inline(remark, mask)}`).join("\n"),
    ...table(ROOM.suites, columns, run.suites, (suite) => suiteRow(suite, mask)),
    ...failedCases("Failures", ROOM.failures, cases.filter((each) => outcomeOf(each) === "fail"), mask),
    ...failedCases("Failures that do not count", ROOM.warnings, cases.filter((each) => each.recovered), mask),
    ...(run.sections ?? []).flatMap((section) => sectionBlocks(section, mask)),
    `<details>\n<summary>All results (${cases.length})</summary>`,
    ...table(ROOM.cases, ["Name", "Time", "Place", "Note"], cases, (each) => caseRow(each, mask)),
    "</details>\n",
  ].filter(Boolean).map((block, index) => index === 0 ? block : `\n\n${block}`);
}
