/** The failures that a server is known to have: `id[@revision][:word]` for each. */
import { createFailure, EXIT, type Failure, OcarinaError } from "../../base/errors.ts";
import type { Source } from "../../base/source.ts";
import { didYouMean } from "../../base/suggest.ts";
import { type Revision, REVISIONS } from "../../mcp/protocol/types.ts";

/** One known failure. */
export interface Known {
  id: string;
  revision?: string;
  /** Narrows it to the findings that have this word. */
  word?: string;
  /** As it is written. */
  text: string;
}

const MOST_MISTAKES = 5;

/** A comment, or a word. What lies between them is the punctuation of a list in YAML or JSON. */
const TOKEN = /(?:#|\/\/).*|[^\s#,"'[\]]+/g;

/** Reads a baseline: one entry to a line, or a list in YAML or JSON. An id that is none of `ids` is a mistake. */
export function parseBaseline(source: Source, ids: readonly string[]): Known[] {
  const entries = new Map<string, Known>(), mistakes: Failure[] = [];
  for (const { 0: text, index: start } of source.text.matchAll(TOKEN)) {
    if (/^(#|\/\/|-$|---$|\.\.\.$)/.test(text)) continue;
    const [, id, revision, word] = /^([^@:]*)(?:@([^:]*))?(?::([^]*))?$/.exec(text)!;
    const span = { source, start, end: start + text.length };
    const wrong = (message: string, hint: string): number =>
      mistakes.push(createFailure(EXIT.usage, message, { span, hint }));
    if (!ids.includes(id)) wrong(`no check has the id "${id}"`, didYouMean(id, ids, "ids"));
    else if (revision !== undefined && !REVISIONS.some((known) => known === revision)) {
      wrong(`"${revision}" is not a revision`, `the revisions are ${REVISIONS.join(", ")}`);
    } else if (word === "") wrong(`a word must follow "${text}"`, "write no space after the colon, or leave it out");
    else entries.set(text, { id, revision, word, text });
    if (mistakes.length === MOST_MISTAKES) break;
  }
  if (mistakes.length > 0) throw new OcarinaError(mistakes);
  return [...entries.values()];
}

/** Whether an entry is about a check in a revision. */
export function covers(known: Known, id: string, revision: Revision): boolean {
  return known.id === id && (known.revision ?? revision) === revision;
}

/** Whether an entry excuses a finding of its check. Words part at spaces, quotes and commas. */
export function excuses({ word }: Known, finding: string): boolean {
  return word === undefined || finding.split(/:?[\s",]+/).includes(word);
}
