/** A failure as people read it. */
import type { Failure, Note } from "../base/errors.ts";
import type { Host } from "../process/host.ts";
import type { Location } from "../base/source.ts";
import { oneLine, printable } from "../base/text.ts";
import { paint, paintLines } from "./color.ts";
import { comparison } from "./comparison.ts";
import { excerpt, inertInLog, labelled, type Line, type Mask, plainText } from "./lines.ts";
import { statusLine } from "./status_line.ts";
import { commonStart, windowAround } from "./visible.ts";
import { widthOf } from "./width.ts";

const MESSAGE_LINES = 20;
const MESSAGE_LENGTH = 2000;
const NOTE_LINES = 40;
const SOURCE_WIDTH = 112;

/** A place with its line masked. Masking moves the place, so it is found again in the masked line. */
export function maskedLocation({ file, line, column, length, sourceLine }: Location, mask: Mask): Location {
  const text = mask(sourceLine);
  const [from, to] = [column - 1, column - 1 + length].map((at) => commonStart(mask(sourceLine.slice(0, at)), text));
  return { file: mask(file), line, column: from + 1, length: Math.max(1, to - from), sourceLine: text };
}

function sourceLines({ sourceLine: text, column, length }: Location): [source: string, carets: string] {
  const [from, to] = [column - 1, column - 1 + length];
  const [start, end] = text.length <= SOURCE_WIDTH ? [0, text.length] : windowAround(text, from, SOURCE_WIDTH);
  const shown = (from: number, to: number): string => printable(text.slice(from, to)).replaceAll("\t", "    ");
  const lead = start > 0 ? "…" : "";
  return [
    lead + shown(start, end) + (end < text.length ? "…" : ""),
    " ".repeat(widthOf(lead + shown(start, from))) + "^".repeat(Math.max(1, widthOf(shown(from, Math.min(to, end))))),
  ];
}

function noteLines({ label, text }: Note, mask: Mask): Line[] {
  const [name, texts] = [oneLine(mask(label)), excerpt(mask(text), NOTE_LINES)];
  if (texts.length === 1) return labelled(`${name} `, texts);
  return [{ text: `${name}:` }, ...texts.map((line): Line => ({ tone: "dim", text: line && `  ${line}` }))];
}

/** A failure in full: its message, its place in the source, expected beside actual, its notes and its hint. */
export function failureLines(failure: Failure, mask: Mask): Line[] {
  const { at, expected, actual, notes = [], hint } = failure;
  const indent = " ".repeat(Math.max(2, String(at?.line ?? "").length));
  const framed = (line: Line): Line => ({ ...line, margin: `${indent} |  ` });
  const [first, ...rest] = excerpt(mask(failure.message), MESSAGE_LINES, MESSAGE_LENGTH);
  const lines: Line[] = [{ tone: "strong", text: first }, ...rest.map((text) => framed({ text }))];
  if (at) lines.push({ margin: `${indent}--> `, text: `${printable(mask(at.file))}:${at.line}:${at.column}` });
  if (at?.sourceLine) {
    const [source, carets] = sourceLines(maskedLocation(at, mask));
    lines.push(
      framed({ text: "" }),
      { margin: `${String(at.line).padStart(indent.length)} | `, text: source },
      { margin: `${indent} | `, text: carets, tone: "caret" },
    );
  }
  lines.push(...[...comparison(expected, actual, mask), ...notes.flatMap((note) => noteLines(note, mask))].map(framed));
  for (const [index, text] of (hint ? excerpt(mask(hint), MESSAGE_LINES, MESSAGE_LENGTH) : []).entries()) {
    lines.push({ margin: `${indent} ${index === 0 ? "=" : "|"} `, text, tone: "hint" });
  }
  return lines;
}

/** Failures in full, as text with no colour. */
export function failuresText(failures: readonly Failure[], mask: Mask): string {
  return failures.map((failure) => plainText(failureLines(failure, mask))).join("\n\n");
}

/** A file with a mistake never ran, so the redactor has yet to hear of the secrets that are spelt out in its lines. */
function learnSecrets(line: string, { redactor }: Host): void {
  redactor.addUrlPasswords(line);
  for (
    const [, name, ...values] of line.matchAll(
      /(?<![\w-])([\w-]+)["']?: *(?:"([^"]*)"|'([^']*)'|([^\s,{}[\]][^,{}[\]]*))/g,
    )
  ) {
    const value = values.find((each) => each !== undefined)!.trim();
    if (!value.includes("{{")) redactor.addNamed({ [name]: value });
  }
}

/** Writes errors that end a command to stderr. */
export function writeErrors(failures: readonly Failure[], host: Host): void {
  statusLine(host).clear();
  for (const { at } of failures) learnSecrets(at?.sourceLine.slice(0, 100_000) ?? "", host);
  const label = paint(host.stderr, "alarm", "error:");
  const texts = failures.map((failure) => {
    return `${label} ${paintLines(host.stderr, failureLines(failure, (text) => host.redactor.mask(text)))}`;
  });
  host.stderr.verbatim.write(inertInLog(texts.join("\n"), host.env));
}
