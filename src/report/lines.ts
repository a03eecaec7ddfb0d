/** Lines of plain text with a tone each. Every format draws a failure from these, so all show the same thing. */
import { MIB } from "../base/files.ts";
import { type Json, tryParseJson } from "../base/json.ts";
import { printable, truncate } from "../base/text.ts";
import type { Env } from "../process/host.ts";

export type Tone = "strong" | "dim" | "expected" | "actual" | "caret" | "hint";

/** One printable line. `margin` is our own frame around it; with `isFramed` it is only the bar beside a failure. */
export type Line = { margin?: string; text: string; tone?: Tone; isFramed?: boolean };

const MAX_LINE_LENGTH = 400;
const MAX_DETAIL_LENGTH = 20_000;
const MAX_INDENTED_LENGTH = 10_000;
const MAX_PARSED_LENGTH = 16 * MIB;

/** The lines from an offset, without splitting the rest of a huge text. */
export function linesFrom(text: string, start: number, maxLines: number): { lines: string[]; end: number } {
  const lines: string[] = [];
  let end = start;
  while (lines.length < maxLines && end <= text.length) {
    const lineFeed = text.indexOf("\n", end);
    const lineEnd = lineFeed < 0 ? text.length : lineFeed;
    lines.push(text.slice(end, lineEnd));
    end = lineEnd + 1;
  }
  return { lines, end };
}

/** The start of a text as printable lines. Where some is left out, a last line gives the whole length. */
export function excerpt(text: string, maxLines: number, maxLength = MAX_LINE_LENGTH): string[] {
  const { lines, end } = linesFrom(text, 0, maxLines);
  if (lines.length > 1 && lines.at(-1) === "") lines.pop();
  const shown = lines.map((line) => printable(truncate(line.replace(/\r$/, ""), maxLength)));
  const isWhole = end >= text.length && lines.every((line) => line.length <= maxLength);
  return isWhole ? shown : [...shown, `… (${text.length} characters in all)`];
}

/** As much of an output or a detail as a report keeps. */
export function truncateDetail(text: string): string {
  if (text.length <= MAX_DETAIL_LENGTH) return text;
  const ending = `\n(${text.length} characters in all)`;
  return truncate(text, MAX_DETAIL_LENGTH - ending.length) + ending;
}

/** The JSON object or array that a text is, unless it is too long to parse for a report. */
export function parseContainer(text: string): Json | undefined {
  return text.length <= MAX_PARSED_LENGTH && /^\s*[[{]/.test(text) ? tryParseJson(text) : undefined;
}

/** A text with indentation, if it is a short JSON object or array. */
export function indentedJson(text: string): string | undefined {
  const value = text.length <= MAX_INDENTED_LENGTH && /^[[{]/.test(text) ? tryParseJson(text) : undefined;
  return value === undefined ? undefined : JSON.stringify(value, undefined, 2);
}

/** Lines under a label: the first beside it, the others aligned with the first. */
export function labelled(label: string, texts: string[], tone?: Tone): Line[] {
  return texts.map((text, index) => ({ text: `${(index === 0 ? label : "").padEnd(9)} ${text}`, tone }));
}

export function plainText(lines: readonly Line[]): string {
  return lines.map(({ margin = "", text }) => (margin + text).trimEnd()).join("\n");
}

/** Escapes what the runners of GitHub Actions and Azure Pipelines would take as a command in a log. */
export function inertInLog(text: string, env: Env): string {
  if (!env.GITHUB_ACTIONS && !env.TF_BUILD) return text;
  return text.replace(/^([^\S\n]*):(?=:)/gm, "$1\\x3a").replace(/##(?=(?:vso)?\[)/g, "#\\x23");
}
