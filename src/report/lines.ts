/** Lines of plain text with a tone each. Every format draws a failure from these, so all show the same thing. */
import type { Env } from "../process/host.ts";
import { printable, truncate } from "../base/text.ts";

/** What a line is, for formats that have colour. */
export type Tone = "strong" | "dim" | "expected" | "actual" | "caret" | "hint";

/** One masked, printable line. `margin` is our own frame around it. */
export interface Line {
  margin?: string;
  text: string;
  tone?: Tone;
}

/** Masks the secrets in a text. */
export type Mask = (text: string) => string;

const LINE_LENGTH = 400;
const DETAIL_LENGTH = 20_000;

/** Up to `most` lines from an offset, without splitting the rest of a huge text. */
export function linesFrom(text: string, start: number, most: number): { lines: string[]; end: number } {
  const lines: string[] = [];
  let end = start;
  while (lines.length < most && end <= text.length) {
    const next = text.indexOf("\n", end);
    lines.push(text.slice(end, next < 0 ? undefined : next));
    end = (next < 0 ? text.length : next) + 1;
  }
  return { lines, end };
}

/** The start of a text as printable lines, which say how much is left out. */
export function excerpt(text: string, most: number, length = LINE_LENGTH): string[] {
  const { lines, end } = linesFrom(text, 0, most);
  if (lines.length > 1 && lines.at(-1) === "") lines.pop();
  const shown = lines.map((line) => printable(truncate(line.replace(/\r$/, ""), length)));
  const whole = end >= text.length && lines.every((line) => line.length <= length);
  return whole ? shown : [...shown, `… (${text.length} characters in all)`];
}

/** As much of an output or a detail as a report keeps. */
export function keptDetail(text: string): string {
  if (text.length <= DETAIL_LENGTH) return text;
  const rest = `\n(${text.length} characters in all)`;
  return truncate(text, DETAIL_LENGTH - rest.length) + rest;
}

/** Lines under a label: the first beside it, the others aligned with the first. */
export function labelled(label: string, texts: string[], tone?: Tone): Line[] {
  return texts.map((text, index) => ({ text: `${(index === 0 ? label : "").padEnd(9)} ${text}`, tone }));
}

/** Lines as text with no colour. */
export function plainText(lines: readonly Line[]): string {
  return lines.map(({ margin = "", text }) => (margin + text).trimEnd()).join("\n");
}

/** Escapes what the runners of GitHub Actions and Azure Pipelines would take as a command in a log. */
export function inertInLog(text: string, env: Env): string {
  if (!env.GITHUB_ACTIONS && !env.TF_BUILD) return text;
  return text.replace(/^([^\S\n]*):(?=:)/gm, "$1\\x3a").replace(/##(?=(?:vso)?\[)/g, "#\\x23");
}
