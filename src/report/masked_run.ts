/** Masked copies of results, for reports that hold them as data. Our own words, such as a status, stay. */
import type { Failure, Note } from "../base/errors.ts";
import { causeOf } from "../base/failure_codes.ts";
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { MASK } from "../secrets/redactor.ts";
import type { CaseResult, RunResult, Section } from "../results/result.ts";
import { maskedLocation } from "./failure_text.ts";
import { keptDetail, type Mask } from "./lines.ts";
import { drawable } from "./section_text.ts";

/** Keys whose value is one of our own words. A password may well be `pass`. */
const OWN_WORDS = new Set(["status", "level"]);
const SHORTEST_IN_KEY = 6;

function maskedValue(value: Json, mask: Mask): Json {
  if (typeof value === "string") return mask(value);
  if (Array.isArray(value)) return value.map((item) => maskedValue(item, mask));
  return isObject(value) ? maskedObject(value, mask) : value;
}

/** A key may be data too. A secret of a letter or two in one is chance, and masking it would rename our fields. */
function maskedKey(key: string, mask: Mask): string {
  const masked = mask(key);
  return key.length - masked.length + MASK.length >= SHORTEST_IN_KEY ? masked : key;
}

/** A command's own fields, masked. */
export function maskedObject(object: JsonObject, mask: Mask): JsonObject {
  return Object.fromEntries(
    Object.entries(object).map(([key, value]) => {
      const ours = OWN_WORDS.has(key) && typeof value === "string" && /^(?:[a-z_]{1,14}|MUST|SHOULD)$/.test(value);
      return [maskedKey(key, mask), ours ? value : value && maskedValue(value, mask)];
    }),
  );
}

function maskedTexts<T extends object>(fields: T, mask: Mask): T {
  const entries = Object.entries(fields).map(([key, value]) => [key, typeof value === "string" ? mask(value) : value]);
  return Object.fromEntries(entries);
}

function maskedNote({ label, text }: Note, mask: Mask): Note {
  return { label: mask(label), text: keptDetail(mask(text)) };
}

function maskedFailure(failure: Failure, mask: Mask): Failure {
  const { code, exit, message, expected, actual, hint, at, notes } = failure;
  return {
    ...maskedTexts({ message, expected, actual, hint, cause: causeOf(failure) }, mask),
    code,
    exit,
    at: at && maskedLocation(at, mask),
    notes: notes?.map((note) => maskedNote(note, mask)),
  };
}

function maskedCase(
  { path, failures, output, details, status, recovered, ...rest }: CaseResult,
  mask: Mask,
): CaseResult {
  return {
    ...maskedTexts(rest, mask),
    path: path?.map((name) => mask(name)),
    status,
    recovered,
    failures: failures.map((failure) => maskedFailure(failure, mask)),
    output: output && keptDetail(mask(output)),
    details: details?.map((note) => maskedNote(note, mask)),
  };
}

function maskedSection(section: Section, mask: Mask): Section {
  const cells = (row: string[]): string[] => row.map((cell) => mask(cell));
  if (section.kind === "table") {
    return {
      kind: "table",
      title: mask(section.title),
      columns: cells(section.columns),
      rows: section.rows.map(cells),
    };
  }
  const series = drawable(section.series).map((each) => maskedTexts(each, mask));
  return { ...maskedTexts(section, mask), kind: section.kind, series };
}

/** A whole run, masked, with as much of each output and detail as any report shows. Its lists are lazy. */
export function maskedRun(run: RunResult, mask: Mask): Record<string, unknown> {
  return {
    ...run,
    suites: run.suites.values().map((suite) => {
      return { ...suite, name: mask(suite.name), cases: suite.cases.values().map((each) => maskedCase(each, mask)) };
    }),
    remarks: run.remarks?.map((remark) => mask(remark)),
    warnings: run.warnings?.map((warning) => keptDetail(mask(warning))),
    sections: run.sections?.map((section) => maskedSection(section, mask)),
    json: run.json && maskedObject(run.json, mask),
  };
}
