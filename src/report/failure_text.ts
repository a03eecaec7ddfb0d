/** A failure as people read it. */
import type { Failure, Note } from "../base/errors.ts";
import type { Location } from "../base/source.ts";
import { oneLine, printable } from "../base/text.ts";
import type { Host } from "../process/host.ts";
import { paint, paintLines } from "./color.ts";
import { comparison } from "./comparison.ts";
import { excerpt, inertInLog, labelled, type Line, plainText } from "./lines.ts";
import { type MaskedFailure, terminalMasker } from "./masking.ts";
import { statusLine } from "./status_line.ts";
import { windowAround } from "./visible.ts";
import { widthOf } from "./width.ts";

const MAX_MESSAGE_LINES = 20;
const MAX_MESSAGE_LENGTH = 2000;
const MAX_NOTE_LINES = 40;
const MAX_SOURCE_WIDTH = 112;
const MAX_SCANNED_LENGTH = 100_000;
const YAML_PAIR = /(?<![\w-])([\w-]+)["']?: *(?:"([^"]*)"|'([^']*)'|([^\s,{}[\]][^,{}[\]]*))/g;

function sourceLines({ sourceLine, line, column, length }: Location, indent: string): Line[] {
  const from = column - 1;
  const isLong = sourceLine.length > MAX_SOURCE_WIDTH;
  const [start, end] = isLong ? windowAround(sourceLine, from, MAX_SOURCE_WIDTH) : [0, sourceLine.length];
  const part = (from: number, to: number): string => printable(sourceLine.slice(from, to)).replaceAll("\t", "    ");
  const before = start > 0 ? "…" : "";
  const after = end < sourceLine.length ? "…" : "";
  const carets = "^".repeat(Math.max(1, widthOf(part(from, Math.min(from + length, end)))));
  return [
    { margin: `${String(line).padStart(indent.length)} | `, text: before + part(start, end) + after },
    { margin: `${indent} | `, text: " ".repeat(widthOf(before + part(start, from))) + carets, tone: "caret" },
  ];
}

function noteLines({ label, text }: Note): Line[] {
  const lines = excerpt(text, MAX_NOTE_LINES);
  if (lines.length === 1) return labelled(`${oneLine(label)} `, lines);
  return [{ text: `${oneLine(label)}:` }, ...lines.map((line): Line => ({ tone: "dim", text: line && `  ${line}` }))];
}

/** A failure in full: its message, its place in the source, expected beside actual, its notes and its hint. */
export function failureLines(failure: MaskedFailure): Line[] {
  const { at, fileColumn = at?.column, notes = [], hint } = failure;
  const indent = " ".repeat(Math.max(2, String(at?.line ?? "").length));
  const framed = (line: Line): Line => ({ ...line, margin: `${indent} |  `, isFramed: true });
  const [first, ...rest] = excerpt(failure.message, MAX_MESSAGE_LINES, MAX_MESSAGE_LENGTH);
  const lines: Line[] = [{ tone: "strong", text: first }, ...rest.map((text) => framed({ text }))];
  if (at) lines.push({ margin: `${indent}--> `, text: `${printable(at.file)}:${at.line}:${fileColumn}` });
  if (at?.sourceLine) lines.push(framed({ text: "" }), ...sourceLines(at, indent));
  lines.push(...comparison(failure).map(framed), ...notes.flatMap(noteLines).map(framed));
  if (!hint) return lines;
  for (const [index, text] of excerpt(hint, MAX_MESSAGE_LINES, MAX_MESSAGE_LENGTH).entries()) {
    lines.push({ margin: `${indent} ${index === 0 ? "=" : "|"} `, text, tone: "hint" });
  }
  return lines;
}

export function failuresText(failures: readonly MaskedFailure[]): string {
  return failures.map((failure) => plainText(failureLines(failure))).join("\n\n");
}

/** A file with an error never ran, so the redactor does not know the secrets that are written in its lines. */
function addSecretsOfLine(line: string, { redactor }: Host): void {
  redactor.addUrlPasswords(line);
  for (const [, name, doubleQuoted, singleQuoted, plain] of line.matchAll(YAML_PAIR)) {
    const value = (doubleQuoted ?? singleQuoted ?? plain).trim();
    if (!value.includes("{{")) redactor.addNamed({ [name]: value });
  }
}

/** Masks the errors that end a command, and writes them to stderr. */
export function writeErrors(failures: readonly Failure[], host: Host): void {
  statusLine(host).clear();
  for (const { at } of failures) addSecretsOfLine(at?.sourceLine.slice(0, MAX_SCANNED_LENGTH) ?? "", host);
  const label = paint(host.stderr, "alarm", "error:");
  const masked = failures.map(terminalMasker(host.redactor).failure);
  const texts = masked.map((failure) => `${label} ${paintLines(host.stderr, failureLines(failure))}`);
  host.stderr.verbatim.write(inertInLog(texts.join("\n"), host.env));
}
