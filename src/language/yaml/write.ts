/** Writes YAML that reads back to the same values. js-yaml's writer knows neither `!raw` nor our numbers. */
import { isObject, type Json, RawNumber } from "../../base/json.ts";

/** Text to write as a template. Any other string is data, and gets `!raw` where it could be taken for one. */
export class TemplateText {
  constructor(readonly text: string) {}
}

/** What can be written. Fields that are `undefined` are left out. */
export type Writable = Json | TemplateText | Writable[] | { [key: string]: Writable | undefined };

/** How to write. */
export interface Style {
  /** Leaves out `!raw`, for places that are never expanded, such as baselines. */
  untagged?: boolean;
  /** Quotes each string as JSON does. */
  json?: boolean;
}

const UNSAFE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]|\p{Surrogate}/u;

function quoted(text: string): string {
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(new RegExp(UNSAFE, "gu"), escape);
}

function inline(text: string): string {
  const plain = /^[A-Za-z_/][\w ./@+=()-]*$/.test(text) && !text.endsWith(" ");
  if (plain && !/^(true|false|null|yes|no|on|off|y|n)$/i.test(text)) return text;
  return /["\\]/.test(text) && !/['\n\t]/.test(text) && !UNSAFE.test(text) ? `'${text}'` : quoted(text);
}

function tagOf(value: string | TemplateText, style: Style): string {
  return typeof value === "string" && !style.untagged && value.includes("{{") ? "!raw " : "";
}

function entries(value: object): [string, Writable][] {
  return Object.entries(value).filter(([, item]) => item !== undefined);
}

/** A value on one line. */
export function flowYaml(value: Writable, style: Style = {}): string {
  if (typeof value === "string") return tagOf(value, style) + (style.json ? quoted(value) : inline(value));
  if (value instanceof TemplateText) return inline(value.text);
  if (Array.isArray(value)) return `[${value.map((item) => flowYaml(item, style)).join(", ")}]`;
  if (!isObject(value)) return value instanceof RawNumber ? value.text : JSON.stringify(value);
  return `{${entries(value).map(([key, item]) => `${inline(key)}: ${flowYaml(item, style)}`).join(", ")}}`;
}

function literalBlock(text: string): string[] | undefined {
  const body = text.replace(/\n$/, "");
  if (!body.includes("\n") || UNSAFE.test(text) || /^\s|\s$|[ \t]\n/.test(body)) return undefined;
  return [body === text ? "|-" : "|", ...body.split("\n")];
}

const indent = (line: string): string => line && `  ${line}`;

/** The lines of a value, and whether the first may follow a key on its line. */
function lines(value: Writable, style: Style): { lines: string[]; attached: boolean } {
  const block = typeof value === "string" ? literalBlock(value) : undefined;
  if (block) return { lines: [tagOf(value as string, style) + block[0], ...block.slice(1)], attached: true };
  const isCollection = (item: Writable): boolean =>
    !(item instanceof TemplateText) && (Array.isArray(item) || isObject(item));
  if (!isCollection(value) || entries(value as object).length === 0) {
    return { lines: [flowYaml(value, style)], attached: true };
  }
  if (Array.isArray(value) && !value.some(isCollection) && flowYaml(value, style).length <= 100) {
    return { lines: [flowYaml(value, style)], attached: true };
  }
  const written = entries(value as object).flatMap(([key, item]) => {
    const inner = lines(item, style);
    const head = Array.isArray(value) ? "-" : key.length > 1000 ? `? ${quoted(key)}\n:` : `${inline(key)}:`;
    const [first, ...rest] = inner.lines;
    const all = inner.attached || head === "-"
      ? [`${head} ${first}`, ...rest.map(indent)]
      : [head, ...inner.lines.map(indent)];
    return all.flatMap((line) => line.split("\n"));
  });
  return { lines: written, attached: false };
}

/** A map or list in block style, each line after `margin` and ending in a line feed. */
export function blockYaml(value: Writable, margin = "", style: Style = {}): string {
  return lines(value, style).lines.map((line) => `${line && margin}${line}\n`).join("");
}
