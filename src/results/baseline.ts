/** The findings that a server is known to have, each written as `id[@scope][:word]`. Each command says what they match. */
import { createFailure, EXIT, type Failure, OcarinaError } from "../base/errors.ts";
import { MIB, readSource } from "../base/files.ts";
import type { Source } from "../base/source.ts";
import { didYouMean } from "../base/suggest.ts";

export interface BaselineEntry {
  id: string;
  /** Limits the entry to a part of the run, such as a revision or a server. */
  scope?: string;
  /** Limits the entry to some findings, such as those of one tool. */
  word?: string;
  /** The entry as it is written. */
  text: string;
}

/** What a command's entries may say. */
export interface BaselineSyntax {
  /** What an id names, such as "check". */
  noun: string;
  ids: readonly string[];
  /** Without it, an entry has no `@`. Without `values`, any scope is valid. */
  scopes?: { noun: string; values?: readonly string[] };
}

const MAX_ERRORS = 5;

/**
 * A comment, an entry in double quotes whose scope or word may have spaces, or a bare entry. What lies between them is
 * the punctuation of a list in YAML or JSON.
 */
const TOKEN = /(?:#|\/\/).*|(?<=")[\w-]+[@:][^\s"][^"\r\n]*(?=")|[^\s#,"'[\]]+/g;
const COMMENT_OR_YAML_MARKER = /^(#|\/\/|-$|---$|\.\.\.$)/;

function problemOf(entry: BaselineEntry, syntax: BaselineSyntax): { message: string; hint: string } | undefined {
  const { id, scope, word, text } = entry;
  const { noun, ids, scopes } = syntax;
  if (!ids.includes(id)) return { message: `no ${noun} has the id "${id}"`, hint: didYouMean(id, ids, "ids") };
  if (scope !== undefined) {
    if (!scopes) return { message: `"${text}" cannot have an @ after its id`, hint: "write ID or ID:NAME" };
    if (scope === "" || scopes.values?.includes(scope) === false) {
      const hint = scopes.values ? `the ${scopes.noun}s are ${scopes.values.join(", ")}` : "write no space after the @";
      return { message: `"${scope}" is not a ${scopes.noun}`, hint };
    }
  }
  if (word !== "") return undefined;
  return { message: `a word must follow "${text}"`, hint: "write no space after the colon, or leave it out" };
}

/** Reads a baseline: one entry to a line, or a list in YAML or JSON. */
export function parseBaseline(source: Source, syntax: BaselineSyntax): BaselineEntry[] {
  const entries = new Map<string, BaselineEntry>();
  const errors: Failure[] = [];
  for (const { 0: text, index: start } of source.text.matchAll(TOKEN)) {
    if (COMMENT_OR_YAML_MARKER.test(text)) continue;
    const [, id, scope, word] = /^([^@:]*)(?:@([^:]*))?(?::([^]*))?$/.exec(text)!;
    const entry = { id, scope, word, text };
    const problem = problemOf(entry, syntax);
    const span = { source, start, end: start + text.length };
    if (problem) errors.push(createFailure(EXIT.usage, problem.message, { span, hint: problem.hint }));
    else entries.set(text, entry);
    if (errors.length === MAX_ERRORS) break;
  }
  if (errors.length > 0) throw new OcarinaError(errors);
  return [...entries.values()];
}

/** Without a file, nothing is known. */
export function readBaseline(path: string | undefined, syntax: BaselineSyntax): BaselineEntry[] {
  return path === undefined ? [] : parseBaseline(readSource(path, MIB), syntax);
}
