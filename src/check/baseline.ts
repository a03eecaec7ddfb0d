/** The failures that a server is known to have: a check's id, or `id@revision`, for each. */
import { EXIT, type Failure, failure, OcarinaError } from "../base/errors.ts";
import type { Source } from "../base/source.ts";
import { didYouMean } from "../base/suggest.ts";
import { type Revision, REVISIONS } from "../mcp/types.ts";

/** One known failure. */
export interface Known {
  id: string;
  revision?: string;
  /** As it is written. */
  text: string;
}

/** A comment, or a word. What lies between them is the punctuation of a list in YAML or JSON. */
const TOKEN = /(?:#|\/\/).*|[^\s#,"'[\]]+/g;

/** Reads a baseline: one entry to a line, or a list in YAML or JSON. An id that is none of `ids` is a mistake. */
export function parseBaseline(source: Source, ids: readonly string[]): Known[] {
  const entries: Known[] = [], mistakes: Failure[] = [];
  for (const { 0: text, index: start } of source.text.matchAll(TOKEN)) {
    if (/^(#|\/\/|-$|---$|\.\.\.$)/.test(text)) continue;
    const [, id, revision] = /^([^@]*)(?:@([^]*))?$/.exec(text)!, span = { source, start, end: start + text.length };
    const wrong = (message: string, hint: string): number =>
      mistakes.push(failure(EXIT.mistake, message, { span, hint }));
    if (!ids.includes(id)) wrong(`no check has the id "${id}"`, didYouMean(id, ids, "ids"));
    else if (revision !== undefined && !REVISIONS.some((known) => known === revision)) {
      wrong(`"${revision}" is not a revision`, `the revisions are ${REVISIONS.join(", ")}`);
    } else if (!entries.some((entry) => entry.text === text)) entries.push({ id, revision, text });
  }
  if (mistakes.length > 0) throw new OcarinaError(mistakes.slice(0, 5));
  return entries;
}

/** Whether an entry is about a check in a revision. */
export function covers(known: Known, id: string, revision: Revision): boolean {
  return known.id === id && (known.revision ?? revision) === revision;
}
