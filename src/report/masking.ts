/**
 * Masks results, once, before the terminal reporter or a format sees them. Those only cut and escape. Fields are
 * copied by name, so a new field of a result reaches no report until it is added here. Our own words, such as a status,
 * are not masked: a password may well be `pass`.
 */
import { attempt, type Failure, type Note } from "../base/errors.ts";
import { causeOf } from "../base/failure_codes.ts";
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import type { Location } from "../base/source.ts";
import { commonStart } from "../base/text.ts";
import type { CaseResult, ChangeLog, RunResult, Section } from "../results/result.ts";
import { MASK, type Redactor } from "../secrets/redactor.ts";
import { indentedJson, parseContainer } from "./lines.ts";
import { hasFailures } from "./outcome.ts";

type Mask = (text: string) => string;

/** A failure with its `cause` filled in. `fileColumn` is the column in the file, where masking moved `at.column`. */
export type MaskedFailure = Failure & { fileColumn?: number; differsInSecret?: boolean };

/** In a command's own JSON, these keys have one of our words as their value. */
const OWN_WORD_KEYS = new Set(["status", "level"]);
const OWN_WORD = /^(?:[a-z_]{1,14}|MUST|SHOULD)$/;
/** A shorter secret is in a key only by chance, and masking it would rename our fields. */
const MIN_SECRET_IN_KEY = 6;

/** Whether masking left every field of a value as it was. Keeping the original then saves much memory in a long run. */
function isUnchanged(original: unknown, masked: unknown): boolean {
  if (original === masked) return true;
  const areLists = Array.isArray(original) && Array.isArray(masked);
  if (areLists) return original.every((item, index) => isUnchanged(item, masked[index]));
  if (!isObject(original) || !isObject(masked)) return false;
  return Object.keys(original).every((key) => isUnchanged(original[key], masked[key]));
}

function maskData(value: Json, mask: Mask): Json {
  if (typeof value === "string") return mask(value);
  if (Array.isArray(value)) return value.map((item) => maskData(item, mask));
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => {
    const maskedKey = mask(key);
    const secretLength = key.length - maskedKey.length + MASK.length;
    const isOwnWord = OWN_WORD_KEYS.has(key) && typeof item === "string" && OWN_WORD.test(item);
    return [secretLength >= MIN_SECRET_IN_KEY ? maskedKey : key, isOwnWord ? item : item && maskData(item, mask)];
  });
  return Object.fromEntries(entries);
}

/** A diff writes JSON without its spaces and needless escapes. A secret that appears only then is masked too. */
function maskCompared(text: string, mask: Mask): string {
  const masked = mask(text);
  const value = /\\|[,:[{]\s/.test(masked) ? parseContainer(masked) : undefined;
  if (value === undefined) return masked;
  const unlessSame = (rewritten: string): string => rewritten === JSON.stringify(value) ? masked : rewritten;
  // JSON that nests too deeply to be written is compared as text.
  return attempt(() => unlessSame(mask(JSON.stringify(maskData(value, mask))))) ?? masked;
}

/** A page indents JSON. A secret that appears only then, such as a line of a key file, is masked too. */
function maskDetail(text: string, mask: Mask): string {
  const masked = mask(text);
  const indented = indentedJson(masked);
  if (indented === undefined || indented === masked) return masked;
  const rewritten = mask(indented);
  return rewritten === indented ? masked : rewritten;
}

function maskLocation(at: Location, mask: Mask): Location {
  const { file, line, column, length, sourceLine } = at;
  const masked = mask(sourceLine);
  if (masked === sourceLine && mask(file) === file) return at;
  const maskedOffset = (offset: number): number => commonStart(mask(sourceLine.slice(0, offset)), masked);
  const start = maskedOffset(column - 1);
  const end = maskedOffset(column - 1 + length);
  return { file: mask(file), line, column: start + 1, length: Math.max(1, end - start), sourceLine: masked };
}

function maskFailure(failure: Failure, mask: Mask): MaskedFailure {
  const expected = failure.expected && maskCompared(failure.expected, mask);
  const actual = failure.actual && (expected ? maskCompared(failure.actual, mask) : mask(failure.actual));
  const at = failure.at && maskLocation(failure.at, mask);
  const cause = causeOf(failure);
  return {
    code: failure.code,
    cause: cause && mask(cause),
    exit: failure.exit,
    message: mask(failure.message),
    at,
    fileColumn: at?.column === failure.at?.column ? undefined : failure.at?.column,
    expected,
    actual,
    comparesJson: failure.comparesJson,
    differsInSecret: (expected === actual && failure.expected !== failure.actual) || undefined,
    notes: failure.notes?.map(({ label, text }) => ({ label: mask(label), text: mask(text) })),
    hint: failure.hint && mask(failure.hint),
  };
}

/** `maskOutput` masks the output and the details. */
function maskCase(result: CaseResult, mask: Mask, maskOutput: Mask): CaseResult {
  return {
    name: mask(result.name),
    path: result.path?.map(mask),
    row: result.row,
    items: result.items?.map(mask),
    status: result.status,
    recovered: result.recovered,
    failures: result.failures.map((each) => maskFailure(each, mask)),
    message: result.message && mask(result.message),
    startedAt: result.startedAt,
    durationMs: result.durationMs,
    server: result.server && mask(result.server),
    protocol: result.protocol && mask(result.protocol),
    method: result.method && mask(result.method),
    tool: result.tool && mask(result.tool),
    resource: result.resource && mask(result.resource),
    file: result.file && mask(result.file),
    line: result.line,
    output: result.output && maskOutput(result.output),
    details: result.details?.map(({ label, text }): Note => ({ label: mask(label), text: maskOutput(text) })),
    spanId: result.spanId,
    kind: result.kind,
    steps: result.steps?.map((step) => maskCase(step, mask, maskOutput)),
  };
}

function maskSection(section: Section, mask: Mask): Section {
  const title = mask(section.title);
  if (section.kind === "table") {
    return { kind: "table", title, columns: section.columns.map(mask), rows: section.rows.map((row) => row.map(mask)) };
  }
  const series = section.series.map(({ name, points }) => ({ name: mask(name), points }));
  return { kind: section.kind, title, xLabel: mask(section.xLabel), yLabel: mask(section.yLabel), series };
}

function maskChangeLog({ from, to, changes }: ChangeLog, mask: Mask): ChangeLog {
  const masked = changes.map(({ verdict, kind, name, server, path, message, was, now }) => {
    const subject = { verdict, kind, name: name && mask(name), server: server && mask(server), path: mask(path) };
    return { ...subject, message: mask(message), was: was && mask(was), now: now && mask(now) };
  });
  return { from: mask(from), to: mask(to), changes: masked };
}

/** A run for report files, annotations and spans, which also hide what is only shaped like a secret. */
export function maskRun(run: RunResult, redactor: Redactor): RunResult {
  const mask: Mask = (text) => redactor.maskForExport(text);
  const maskOutput: Mask = (text) => maskDetail(text, mask);
  function maskReportedCase(result: CaseResult): CaseResult {
    const masked = maskCase(result, mask, maskOutput);
    return !hasFailures(result) && isUnchanged(result, masked) ? result : masked;
  }
  return {
    command: run.command,
    suites: run.suites.map(({ name, cases, startedAt, durationMs, traceId }) => {
      return { name: mask(name), cases: cases.map(maskReportedCase), startedAt, durationMs, traceId };
    }),
    startedAt: run.startedAt,
    durationMs: run.durationMs,
    remarks: run.remarks?.map(mask),
    warnings: run.warnings?.map(mask),
    sections: run.sections?.map((section) => maskSection(section, mask)),
    changeLog: run.changeLog && maskChangeLog(run.changeLog, mask),
    json: run.json && maskData(run.json, mask) as JsonObject,
    skippedAs: run.skippedAs,
    mustRun: run.mustRun,
    shard: run.shard,
  };
}

/** Masks the parts of a run for a terminal, which shows them as they come. */
export function terminalMasker(redactor: Redactor) {
  const mask: Mask = (text) => redactor.mask(text);
  return {
    text: mask,
    failure: (failure: Failure): MaskedFailure => maskFailure(failure, mask),
    case(result: CaseResult): CaseResult {
      const needsNothing = redactor.isEmpty && !hasFailures(result);
      return needsNothing ? result : maskCase(result, mask, mask);
    },
    section: (section: Section): Section => maskSection(section, mask),
  };
}
