/** `{{name}}` templates. A template is parsed once from the rondo's own text, so data is never scanned for more. */
import { failuresOf, OcarinaError, runError, usageError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import type { Env } from "../../process/host.ts";
import { textOf, tryParseJson } from "../../base/json.ts";
import type { Span } from "../../base/source.ts";
import { applyPath, compilePath } from "./path.ts";

/** What an undefined name does: `loose` leaves all alone, `usual` refuses plain names, `strict` also spaced ones. */
export type Strictness = "loose" | "usual" | "strict";

/** One pair of braces. */
export interface Reference {
  /** As written, braces included. */
  written: string;
  name: string;
  /** Whether it is an error where nothing has that name. */
  required: boolean;
  /** For `env.NAME`. */
  env?: { name: string; fallback?: string };
}

/** A parsed template. */
export interface Template {
  text: string;
  parts: readonly (string | Reference)[];
  span: Span;
}

/** Where a template gets its values. */
export interface Variables {
  readonly env: Env;
  get(name: string): string | undefined;
  /** The error for a name that nothing defines. */
  undefinedError(name: string, span: Span): Error;
}

function reference(inner: string, strictness: Strictness): Reference {
  const name = /^\s/.test(inner) || !inner.includes(":-") ? inner.trim() : inner;
  const env = /^env\.([^\s:]+)(?::-([^]*))?$/.exec(name);
  const required = strictness === "strict"
    ? env !== null || /^[\p{L}\p{N}_.][\p{L}\p{N}_.\-[\]#]*(?:(?:\.[#@]|\|@).*)?$/u.test(name)
    : strictness === "usual" && name === inner && (env !== null || /^[\p{L}\p{N}_.]+$/u.test(name));
  return { written: `{{${inner}}}`, name, required, env: env ? { name: env[1], fallback: env[2] } : undefined };
}

/** A template that is its text and no more. */
export function literalTemplate(text: string, span: Span): Template {
  return { text, parts: [text], span };
}

/** Finds the references in a text. */
export function parseTemplate(text: string, span: Span, strictness: Strictness = "usual"): Template {
  const parts: (string | Reference)[] = [];
  let done = 0;
  for (let open = text.indexOf("{{"); open >= 0; open = text.indexOf("{{", done)) {
    const close = text.indexOf("}}", open + 2);
    if (close < 0) break;
    open = text.lastIndexOf("{{", close - 2);
    if (open > done) parts.push(text.slice(done, open));
    parts.push(reference(text.slice(open + 2, close), strictness));
    done = close + 2;
  }
  if (done < text.length || parts.length === 0) parts.push(text.slice(done));
  return { text, parts, span };
}

/** A template's text where it has no reference. */
export function constantOf({ parts }: Template): string | undefined {
  return parts.length === 1 && typeof parts[0] === "string" ? parts[0] : undefined;
}

/** Whether a template is one reference and nothing else. */
export function isWholeTemplate({ parts }: Template): boolean {
  return parts.length === 1 && typeof parts[0] !== "string";
}

/** The variables that a name may mean, the exact one first: `a.b.c`, `a.b`, `a`. */
export function candidates(name: string): string[] {
  const prefixes = [...name.slice(0, 1000).matchAll(/(?<!^)[.[]/g)].map((cut) => name.slice(0, cut.index));
  return [name, ...prefixes.reverse()];
}

function follow({ name, written }: Reference, variables: Variables): string | undefined {
  for (const variable of candidates(name).slice(1)) {
    const text = variables.get(variable);
    if (text === undefined) continue;
    const value = tryParseJson(text);
    if (value === undefined) throw runError(`${written} is a path, but "${variable}" holds no JSON`, { actual: text });
    return textOf(applyPath(compilePath(name.slice(variable.length)), value));
  }
  return undefined;
}

function resolve(part: Reference, variables: Variables, span: Span): string {
  const { env } = part;
  let value = variables.get(part.name);
  if (value === undefined && env) {
    value = Object.hasOwn(variables.env, env.name) ? variables.env[env.name] : undefined;
    if (!value) value = env.fallback ?? value;
  } else value ??= follow(part, variables);
  if (value !== undefined || !part.required) return value ?? part.written;
  throw env ? unsetError(env.name, span) : variables.undefinedError(part.name, span);
}

/** The error for an environment variable that is needed and not set. */
export function unsetError(name: string, span: Span): Error {
  const hint = `set it, or give a default: {{env.${name}:-value}}`;
  return usageError(`the environment variable ${name} is not set`, { span, hint, code: "variable_not_defined" });
}

/** Refuses what has expanded to more than the limit. */
export function checkExpansion(length: number, span: Span): void {
  if (length > 64 * MIB) throw usageError("this template expands beyond the limit of 64 MiB", { span });
}

/** Fills a template in. With `lenient`, what cannot be known stays as it was written. */
export function expand({ parts, span }: Template, variables: Variables, lenient = false): string {
  let text = "";
  for (const part of parts) {
    try {
      text += typeof part === "string" ? part : resolve(part, variables, span);
    } catch (error) {
      if (!lenient) throw new OcarinaError(failuresOf(error, span));
      text += (part as Reference).written;
    }
    checkExpansion(text.length, span);
  }
  return text;
}
