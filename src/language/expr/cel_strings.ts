/**
 * CEL's string extensions. The library's count UTF-16 units where CEL counts characters, drop the rest of a limited
 * `split`, ignore `replace` with -1 and lack `reverse`, so those are replaced here.
 */
import { type CelFunc, celFunc, celList, celMethod, CelScalar, isCelError, listType } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";

const { DYN, INT, STRING } = CelScalar;
const PAIRS = /[\ud800-\udbff][\udc00-\udfff]/g;

function size(text: string): bigint {
  let count = text.length;
  for (const _pair of text.matchAll(PAIRS)) count--;
  return BigInt(count);
}

/** The UTF-16 offset of a character. */
function offsetOf(text: string, index: bigint): number {
  let offset = Number(index);
  for (const pair of text.matchAll(PAIRS)) {
    if (pair.index >= offset) break;
    offset++;
  }
  if (offset < 0 || offset > text.length) throw new Error(`${index} is outside a text of ${size(text)} characters`);
  return offset;
}

const indexAt = (text: string, offset: number): bigint => offset < 0 ? -1n : size(text.slice(0, offset));

function split(text: string, separator: string, limit = -1n): string[] {
  const parts = separator === "" ? [...text] : text.split(separator);
  if (limit < 0n || limit >= parts.length) return parts;
  return limit === 0n ? [] : [...parts.splice(0, Number(limit) - 1), parts.join(separator)];
}

function replace(text: string, old: string, replacement: string, limit = -1n): string {
  const parts = old === "" ? ["", ...text, ""] : text.split(old);
  if (limit < 0n || limit >= parts.length) return parts.join(replacement);
  return [...parts.splice(0, Number(limit)), parts.join(old)].join(replacement);
}

function substring(text: string, start: bigint, end?: bigint): string {
  if (end !== undefined && end < start) throw new Error(`substring() cannot go from ${start} back to ${end}`);
  return text.slice(offsetOf(text, start), end === undefined ? undefined : offsetOf(text, end));
}

const libraryFormat = strings.find(({ name }) => name === "format")!;

/** Numbers from JSON are doubles, so `%d` takes a whole one. */
const format = celMethod("format", STRING, [listType(DYN)], DYN, function (values) {
  const clauses = this.replaceAll("%%", "").match(/%[.\d]*./g) ?? [];
  const given = Array.from(
    values,
    (value, at) => clauses[at] === "%d" && Number.isInteger(value) ? BigInt(value as number) : value,
  );
  const text = libraryFormat.call(0, this, [celList(given)])!;
  if (isCelError(text)) throw text;
  return text;
});

type Parameter = typeof INT | typeof STRING;

/** A method on strings, of whose parameters the first `least` are required. */
function method(
  name: string,
  parameters: Parameter[],
  least: number,
  run: (text: string, ...args: never[]) => string | bigint | string[],
): CelFunc[] {
  return Array.from(
    { length: parameters.length - least + 1 },
    (_, more) =>
      celMethod(name, STRING, parameters.slice(0, least + more), DYN, function (...args) {
        return run(this, ...args as never[]);
      }),
  );
}

/** The functions on strings. */
export const STRING_FUNCTIONS: CelFunc[] = [
  ...strings,
  format,
  celFunc("size", [STRING], INT, size),
  ...method("size", [], 0, size),
  ...method("reverse", [], 0, (text) => [...text].reverse().join("")),
  ...method("split", [STRING, INT], 1, split),
  ...method("replace", [STRING, STRING, INT], 2, replace),
  ...method("substring", [INT, INT], 1, substring),
  ...method("charAt", [INT], 1, (text, index: bigint) => [...substring(text, index).slice(0, 2)][0] ?? ""),
  ...method(
    "indexOf",
    [STRING, INT],
    1,
    (text, part: string, from?: bigint) => indexAt(text, text.indexOf(part, offsetOf(text, from ?? 0n))),
  ),
  ...method(
    "lastIndexOf",
    [STRING, INT],
    1,
    (text, part: string, from?: bigint) =>
      indexAt(text, text.lastIndexOf(part, from === undefined ? Infinity : offsetOf(text, from))),
  ),
];
