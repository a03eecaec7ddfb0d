/** `{{name}}` templates. A template is parsed once from the rondo's own text, so data is never scanned for more. */
import { locatedError, runError, usageError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import type { Span } from "../../base/source.ts";
import type { Env } from "../../process/host.ts";
import { Value } from "../value.ts";
import { applyPath, compilePath, type Path } from "./path.ts";

/**
 * Which undefined names are errors, and which are left as written, because the braces may belong to another language.
 * `loose` leaves all of them, `usual` refuses `{{name}}`, and `strict` also refuses `{{ name }}` and paths.
 */
export type Strictness = "loose" | "usual" | "strict";

/** One pair of braces. */
export interface Reference {
  /** As written, braces included. */
  written: string;
  name: string;
  /** Whether it is an error if nothing has that name. */
  required: boolean;
  /** For `env.NAME`. */
  env?: { name: string; fallback?: string };
}

export interface Template {
  text: string;
  /** The texts and references in order. A constant has none, which keeps the plan of a large file small. */
  parts: readonly (string | Reference)[];
  /** A call that is made without a file has no span. */
  span?: Span;
}

/** The version of the rondo language. In 1 a variable is text, and in 2 it is a JSON value. */
export type Version = 1 | 2;

/** Where templates and expressions get their values. */
export interface Variables {
  /** That of the file whose variables these are. */
  readonly version: Version;
  readonly env: Env;
  get(name: string): Value | undefined;
  /** Whether the name has no value now, but a step of the file may give it one. */
  isPending(name: string): boolean;
  /** The error for a name that has no value. */
  undefinedError(name: string, span?: Span): Error;
  warn(message: string): void;
}

const NO_PARTS: Template["parts"] = [];
const MAX_EXPANSION = 64 * MIB;
const ENV_REFERENCE = /^env\.([^\s:]+)(?::-([^]*))?$/;
const PLAIN_NAME = /^[\p{L}\p{N}_.]+$/u;
const PATH_SYNTAX = /[\\.*?|#@[\]{}(),:!$"'~=<>%&]/g;
const NAME_OR_PATH = /^[\p{L}\p{N}_.][\p{L}\p{N}_.\-[\]#]*(?:(?:\.[#@]|\|@).*)?$/u;

function parseReference(inner: string, strictness: Strictness): Reference {
  // Spaces at the end of `env.NAME:-default ` belong to the default.
  const keepsSpaces = inner.includes(":-") && !/^\s/.test(inner);
  const name = keepsSpaces ? inner : inner.trim();
  const match = ENV_REFERENCE.exec(name);
  const env = match ? { name: match[1], fallback: match[2] } : undefined;
  let required = false;
  if (strictness === "strict") required = env !== undefined || NAME_OR_PATH.test(name);
  if (strictness === "usual" && name === inner) required = env !== undefined || PLAIN_NAME.test(name);
  return { written: `{{${inner}}}`, name, required, env };
}

export const constantTemplate = (text: string, span?: Span): Template => ({ text, parts: NO_PARTS, span });

export function parseTemplate(text: string, span: Span, strictness: Strictness = "usual"): Template {
  const parts: (string | Reference)[] = [];
  let done = 0;
  for (let first = text.indexOf("{{"); first >= 0; first = text.indexOf("{{", done)) {
    const close = text.indexOf("}}", first + 2);
    if (close < 0) break;
    // In `{{{name}}}` the reference is the innermost pair.
    const open = text.lastIndexOf("{{", close - 2);
    if (open > done) parts.push(text.slice(done, open));
    parts.push(parseReference(text.slice(open + 2, close), strictness));
    done = close + 2;
  }
  if (done === 0) return constantTemplate(text, span);
  if (done < text.length) parts.push(text.slice(done));
  return { text, parts, span };
}

/** A template's text, if it has no reference. */
export const constantOf = ({ text, parts }: Template): string | undefined => parts.length === 0 ? text : undefined;

export const referencesIn = ({ parts }: Template): Reference[] => parts.filter((part) => typeof part !== "string");

/** Whether a template is one reference and nothing else. Only such a template can give a value that is no string. */
export const isWholeTemplate = ({ parts }: Template): boolean => parts.length === 1 && typeof parts[0] !== "string";

/** The variables that a name may mean, the exact one first: `a.b.c`, `a.b`, `a`. */
export function candidateNames(name: string): string[] {
  const separators = name.slice(0, 1000).matchAll(/(?<!^)[.[]/g);
  const prefixes = [...separators].map(({ index }) => name.slice(0, index));
  return [name, ...prefixes.reverse()];
}

/** Whether a template names a variable, or a path into it. */
export function readsVariable(template: Template, name: string): boolean {
  return referencesIn(template).some((reference) => candidateNames(reference.name).includes(name));
}

function readPath({ name, written }: Reference, variables: Variables): Value | undefined {
  for (const variable of candidateNames(name).slice(1)) {
    const value = variables.get(variable);
    if (!value) continue;
    if (value.parsed === undefined) {
      throw runError(`${written} is a path, but "${variable}" is not JSON`, { actual: value.text });
    }
    const path = compilePath(name.slice(variable.length));
    return Value.fromJson(applyPath(path, value.parsed), value.origin);
  }
}

function readEnv({ name, fallback }: NonNullable<Reference["env"]>, env: Env): Value | undefined {
  const current = Object.hasOwn(env, name) ? env[name] : undefined;
  // As in a shell, the default also replaces an empty value.
  const text = current || (fallback ?? current);
  return text === undefined ? undefined : Value.fromText(text, "given");
}

export function unsetEnvError(name: string, span?: Span): Error {
  const hint = `set it, or give a default: {{env.${name}:-value}}`;
  return usageError(`the environment variable ${name} is not set`, { span, hint, code: "env_not_set" });
}

/** The value of one reference. One that is not required, and names nothing, stays as it was written. */
function resolveReference(reference: Reference, variables: Variables, span?: Span): Value {
  const { name, env, required, written } = reference;
  try {
    const value = variables.get(name) ?? (env ? readEnv(env, variables.env) : readPath(reference, variables));
    if (value) return value;
    if (!required) return Value.fromText(written, "given");
    throw env ? unsetEnvError(env.name, span) : variables.undefinedError(name, span);
  } catch (error) {
    throw locatedError(error, span);
  }
}

export function checkExpansion(length: number, span?: Span): void {
  if (length > MAX_EXPANSION) throw usageError("this template expands beyond the limit of 64 MiB", { span });
}

function joinParts({ text, parts, span }: Template, fillReference: (reference: Reference) => string): string {
  if (parts.length === 0) return text;
  let joined = "";
  for (const part of parts) {
    joined += typeof part === "string" ? part : fillReference(part);
    checkExpansion(joined.length, span);
  }
  return joined;
}

/** A value inside a text. Version 1 has no word for null. */
function textInTemplate(value: Value, { version }: Variables): string {
  return version === 2 && value.text === "" && value.json === null ? "null" : value.text;
}

export function expand(template: Template, variables: Variables): string {
  const { span } = template;
  return joinParts(template, (reference) => textInTemplate(resolveReference(reference, variables, span), variables));
}

/** Fills a template in for a name, a message or a preview. What cannot be filled in stays as it was written. */
export function expandForDisplay(template: Template, variables: Variables): string {
  return joinParts(template, (reference) => {
    try {
      return textInTemplate(resolveReference(reference, variables), variables);
    } catch {
      return reference.written;
    }
  });
}

/** A whole template gives the value that it names, with its type. Any other gives a string. */
export function evaluateTemplate(template: Template, variables: Variables): Value {
  if (isWholeTemplate(template)) return resolveReference(template.parts[0] as Reference, variables, template.span);
  return Value.fromText(expand(template, variables), "given");
}

/** Compiles a `grab` path. What fills a template is a key or a compared value, unless the template is the whole path. */
export function expandPath(template: Template, variables: Variables): Path {
  if (isWholeTemplate(template)) return compilePath(expand(template, variables));
  let path = "";
  let inQuotes = false;
  for (const part of template.parts) {
    if (typeof part === "string") {
      const quotes = part.replace(/\\./g, "").split('"').length - 1;
      if (quotes % 2 === 1) inQuotes = !inQuotes;
      path += part;
      continue;
    }
    const { text } = resolveReference(part, variables, template.span);
    if (text === part.written) path += text;
    else if (inQuotes) path += JSON.stringify(text).slice(1, -1);
    else path += text === "" ? '""' : text.replace(PATH_SYNTAX, "\\$&");
  }
  return compilePath(path);
}
