/** Text from a server inside Markdown, where it stays text. */
import { printable } from "../../base/text.ts";

// An underscore inside a word is no emphasis, and names are full of them.
const MARKUP = /[\\`*[\]<>&|~#$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[-+=]|(?<=^\d+)[.)](?=\s|$)|(?<=^:)-/gu;

function escapedLines(text: string): string[] {
  return text.trim().split(/\r\n?|\n/).map((line) => printable(line.trim()).replace(MARKUP, "\\$&"));
}

/** On one line, for a heading or a table's cell. */
export function inline(text: string): string {
  return escapedLines(text).filter(Boolean).join(" ");
}

/** As paragraphs. A line that starts an item of a list, or follows a colon, stays a line of its own. */
export function paragraphs(text: string): string {
  return escapedLines(text).join("\n").replace(/\n{3,}/g, "\n\n")
    .replace(/(?<=[^\n])\n(?=\\[-*+] |\d+\\[.)] |[\w ()]{1,40}: )|(?<=:)\n(?=[^\n])/g, "  \n");
}

function fenceFor(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

/** As code on one line. Renderers disagree on a pipe in code inside a table, so a text with one is plain text. */
export function code(text: string): string {
  const line = printable(text).replace(/[\n\t]/g, " ");
  if (line.includes("|") || line.trim() === "") return inline(line);
  const [fence, pad] = [fenceFor(line, 1), /^[` ]|[` ]$/.test(line) ? " " : ""];
  return fence + pad + line + pad + fence;
}

/** As a block of code. `text` ends in a line feed. */
export function fenced(text: string, language: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}${fence}`;
}

/** A table of cells that are Markdown already. A column with nothing in it is left out. */
export function table(columns: readonly string[], rows: readonly string[][]): string {
  const used = columns.map((_, index) => rows.some((row) => row[index]));
  const line = (cells: readonly string[]): string => `| ${cells.filter((_, index) => used[index]).join(" | ")} |`;
  return [columns, columns.map(() => "---"), ...rows].map(line).join("\n");
}

/** Gives each heading of a page, in order, the anchor that GitHub gives it. */
export function anchors(): (heading: string) => string {
  const counts = new Map<string, number>();
  return (heading) => {
    const base = printable(heading.trim()).toLowerCase().replace(/[^\p{L}\p{M}\p{N}_ -]/gu, "").replaceAll(" ", "-");
    let anchor = base;
    while (counts.has(anchor)) anchor = `${base}-${counts.set(base, counts.get(base)! + 1).get(base)}`;
    counts.set(anchor, 0);
    return anchor;
  };
}
