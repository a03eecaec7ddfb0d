/** Writes text from a server into Markdown, so that none of it is read as markup. */
import { backtickFence, printable } from "../../base/text.ts";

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

/** As code on one line. Renderers disagree on a pipe in code inside a table, so a text with one is plain text. */
export function code(text: string): string {
  const line = printable(text).replace(/[\n\t]/g, " ");
  if (line.includes("|") || line.trim() === "") return inline(line);
  const fence = backtickFence(line, 1);
  return /^[` ]|[` ]$/.test(line) ? `${fence} ${line} ${fence}` : fence + line + fence;
}

export function yamlBlock(yaml: string): string {
  const fence = backtickFence(yaml, 3);
  return `${fence}yaml\n${yaml}${fence}`;
}

/** A table of cells that are Markdown already. A column with nothing in it is left out. */
export function table(columns: readonly string[], rows: readonly string[][]): string {
  const used = columns.map((_, index) => rows.some((row) => row[index]));
  const line = (cells: readonly string[]): string => `| ${cells.filter((_, index) => used[index]).join(" | ")} |`;
  return [columns, columns.map(() => "---"), ...rows].map(line).join("\n");
}

/** Gives each heading of a page, in order, the anchor that GitHub gives it. */
export function createAnchorNamer(): (heading: string) => string {
  const counts = new Map<string, number>();
  return (heading) => {
    const base = printable(heading.trim()).toLowerCase().replace(/[^\p{L}\p{M}\p{N}_ -]/gu, "").replaceAll(" ", "-");
    let anchor = base;
    while (counts.has(anchor)) {
      counts.set(base, counts.get(base)! + 1);
      anchor = `${base}-${counts.get(base)}`;
    }
    counts.set(anchor, 0);
    return anchor;
  };
}
