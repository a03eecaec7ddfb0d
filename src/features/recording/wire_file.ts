/** `OUT.wire`: JSON Lines, with a header and then one exchange a line. See docs/reference/formats.md. */
import { usageError } from "../../base/errors.ts";
import { decodeSource, encodingOf, MIB, readBytes } from "../../base/files.ts";
import { isObject, type Json, type JsonObject, tryParseJson } from "../../base/json.ts";
import { hasNamedMask } from "../../secrets/masks.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { type RecordedExchange, TASK_REASONS } from "./exchange.ts";

const FORMAT = "ocarina-wire";
const VERSION = 1;

/** A longer file would be too long for a string in some runtimes. */
export const MAX_WIRE_BYTES = 500 * MIB;

export const WIRE_HEADER = `${JSON.stringify({ format: FORMAT, version: VERSION })}\n`;

/** The values of these fields are the protocol's own words. A short secret may occur in one, and is not masked there. */
const PROTOCOL_FIELDS = /^(type|role|action|level|mimeType|resultType|cacheScope|protocolVersion|supportedVersions)$/;

/** Masks the data, and keeps the keys that a client needs in order to read it. */
function maskData<T extends Json | undefined>(value: T, redactor: Redactor): T {
  if (Array.isArray(value)) return value.map((item) => maskData(item, redactor)) as T;
  if (!isObject(value)) return (value && redactor.maskForExport(value)) as T;
  const entries = Object.entries(value).map(([key, item]) => {
    const isProtocolWord = PROTOCOL_FIELDS.test(key) && typeof item === "string" && item.length < 32;
    if (item === undefined || isProtocolWord) return [key, item];
    const isFreeForm = key === "arguments" || key === "structuredContent";
    return [redactor.maskForExport(key), isFreeForm ? redactor.maskForExport(item) : maskData(item, redactor)];
  });
  return Object.fromEntries(entries) as T;
}

/** An exchange as a line, without its secrets. */
export function wireLine(exchange: RecordedExchange, redactor: Redactor): string {
  const plain = JSON.stringify(exchange);
  if (redactor.maskForExport(plain) === plain) return `${plain}\n`;
  const { n, method, params: plainParams, task, error: plainError, ...rest } = exchange;
  const params = maskData(plainParams, redactor);
  const masked = JSON.stringify(params) !== JSON.stringify(plainParams) || undefined;
  const named = masked && redactor.maskForRecording(plainParams);
  const namedParams = named && hasNamedMask(JSON.stringify(named)) ? named : undefined;
  const error = plainError && { ...maskData(plainError, redactor), code: plainError.code };
  return `${JSON.stringify({ n, method, params, masked, namedParams, task, ...maskData(rest, redactor), error })}\n`;
}

const isMessage = (item: Json): boolean => isObject(item) && typeof item.method === "string" && isObject(item.params);
const areMessages = (list: Json = []): boolean => Array.isArray(list) && list.every(isMessage);

function exchangeProblem(line: Json | undefined): string | undefined {
  if (!isObject(line)) return "it is not a JSON object";
  const { n = 0, method, params = {}, namedParams = {}, result, error, notifications, questions, task } = line;
  if (typeof method !== "string") return 'it has no "method"';
  if (typeof n !== "number") return '"n" is not a number';
  if (!isObject(params)) return '"params" is not an object';
  if (!isObject(namedParams)) return '"namedParams" is not an object';
  const isBadTask = task !== undefined && !TASK_REASONS.some((reason) => reason === task);
  if (isBadTask) return `"task" is not one of ${TASK_REASONS.join(", ")}`;
  if ((result && error) || !isObject(result || error)) return 'it needs exactly one of "result" and "error"';
  const isBadError = isObject(error) && (typeof error.code !== "number" || typeof error.message !== "string");
  if (isBadError) return 'its error needs a "code" and a "message"';
  if (![notifications, questions].every(areMessages)) return 'a notification or question lacks "method" or "params"';
}

/** A line may be cut inside a character. A whole one ends in ASCII, so nothing of it is dropped here. */
function wholeCharacters(bytes: Uint8Array): Uint8Array {
  if (!encodingOf(bytes).startsWith("utf-8")) return bytes;
  return bytes.subarray(0, bytes.findLastIndex((byte) => byte < 0x80) + 1);
}

/** The exchanges, in the order sent. A last line that was cut short is left out, with a warning. */
export function readWire(path: string, warn: (message: string) => void): RecordedExchange[] {
  const source = decodeSource(path, wholeCharacters(readBytes(path, MAX_WIRE_BYTES)));
  const lines = [...source.text.matchAll(/[^\r\n]+/g)].filter(([line]) => line.trim() !== "");
  const exchanges: RecordedExchange[] = [];
  for (const { 0: line, index: start } of lines) {
    const value = tryParseJson(line);
    const span = { source, start, end: start + 1 };
    if (start === lines[0].index) {
      const isHeader = isObject(value) && value.format === FORMAT;
      if (!isHeader) throw usageError(`${path} is not a recording's wire file`, { span });
      if (value.version === VERSION) continue;
      const hint = `this Ocarina reads version ${VERSION}: upgrade it, or record again`;
      throw usageError(`${path} has version ${JSON.stringify(value.version)} of the wire format`, { span, hint });
    }
    const problem = exchangeProblem(value);
    const isCutShort = value === undefined && start + line.length === source.text.length;
    if (isCutShort) warn(`the last line of ${path} is cut short, and is left out`);
    else if (problem) throw usageError(`this line is no exchange: ${problem}`, { span });
    else exchanges.push({ n: exchanges.at(-1)?.n ?? 0, params: {}, ...value as JsonObject } as RecordedExchange);
  }
  if (exchanges.length === 0) throw usageError(`${path} has no exchange`, { hint: "record again" });
  return exchanges.sort((a, b) => a.n - b.n);
}
