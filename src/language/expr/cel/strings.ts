/**
 * CEL's string extensions. The library's count UTF-16 units where CEL counts characters, drop the rest of a limited
 * `split`, ignore `replace` with -1 and have no `reverse`, so those are replaced here.
 */
import {
  type CelFunc,
  celFunc,
  celList,
  celMethod,
  CelScalar,
  type CelValue,
  isCelError,
  listType,
} from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import { wholeNumberOf } from "./values.ts";

const { DOUBLE, DYN, INT, STRING } = CelScalar;
const SURROGATE_PAIRS = /[\ud800-\udbff][\udc00-\udfff]/g;

function size(text: string): bigint {
  let count = text.length;
  for (const _pair of text.matchAll(SURROGATE_PAIRS)) count--;
  return BigInt(count);
}

/** The UTF-16 offset of a character. */
function offsetOf(text: string, index: bigint): number {
  let offset = Number(index);
  for (const pair of text.matchAll(SURROGATE_PAIRS)) {
    if (pair.index >= offset) break;
    offset++;
  }
  if (offset < 0 || offset > text.length) throw new Error(`${index} is outside a string of ${size(text)} characters`);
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
  const args = [...values].map((value, index) =>
    clauses[index] === "%d" && Number.isInteger(value) ? BigInt(value as number) : value
  );
  const text = libraryFormat.call(0, this, [celList(args)])!;
  if (isCelError(text)) throw text;
  return text;
});

function charAt(text: string, index: bigint): string {
  const codePoint = text.codePointAt(offsetOf(text, index));
  return codePoint === undefined ? "" : String.fromCodePoint(codePoint);
}

function indexOf(text: string, part: string, from = 0n): bigint {
  return indexAt(text, text.indexOf(part, offsetOf(text, from)));
}

function lastIndexOf(text: string, part: string, from?: bigint): bigint {
  return indexAt(text, text.lastIndexOf(part, from === undefined ? Infinity : offsetOf(text, from)));
}

type Implementation = (text: string, ...args: never[]) => string | bigint | boolean | string[];

type Parameter = typeof INT | typeof DOUBLE | typeof STRING;

/** Numbers from JSON are doubles, so each int parameter may also be a double. This gives every such list of types. */
function withDoubleOverloads(parameters: Parameter[]): Parameter[][] {
  if (parameters.length === 0) return [[]];
  const [first, ...rest] = parameters;
  const choices = first === INT ? [INT, DOUBLE] : [first];
  return choices.flatMap((choice) => withDoubleOverloads(rest).map((others) => [choice, ...others]));
}

/** A method on strings, with one overload for each list of parameter types. */
export function method(name: string, run: Implementation, ...overloads: Parameter[][]): CelFunc[] {
  return overloads.flatMap(withDoubleOverloads).map((parameters) =>
    celMethod(name, STRING, parameters, DYN, function (...args: CelValue[]) {
      const values = args.map((arg) => typeof arg === "number" ? wholeNumberOf(arg, name) : arg);
      return run(this, ...values as never[]);
    })
  );
}

export const STRING_FUNCTIONS: CelFunc[] = [
  ...strings,
  format,
  celFunc("size", [STRING], INT, size),
  ...method("size", size, []),
  ...method("reverse", (text) => [...text].reverse().join(""), []),
  ...method("split", split, [STRING], [STRING, INT]),
  ...method("replace", replace, [STRING, STRING], [STRING, STRING, INT]),
  ...method("substring", substring, [INT], [INT, INT]),
  ...method("charAt", charAt, [INT]),
  ...method("indexOf", indexOf, [STRING], [STRING, INT]),
  ...method("lastIndexOf", lastIndexOf, [STRING], [STRING, INT]),
];
