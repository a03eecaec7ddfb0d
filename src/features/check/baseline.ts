/** The failures that a server is known to have, each written as `id[@revision][:word]`. */
import { createFailure, EXIT, type Failure, OcarinaError } from "../../base/errors.ts";
import type { Source } from "../../base/source.ts";
import { didYouMean } from "../../base/suggest.ts";
import { type Revision, REVISIONS } from "../../mcp/protocol/types.ts";

export interface BaselineEntry {
  id: string;
  revision?: string;
  /** Limits the entry to the findings that have this word. */
  word?: string;
  /** The entry as it is written. */
  text: string;
}

const MAX_ERRORS = 5;

/** A comment or a word. What lies between them is the punctuation of a list in YAML or JSON. */
const TOKEN = /(?:#|\/\/).*|[^\s#,"'[\]]+/g;
const COMMENT_OR_YAML_MARKER = /^(#|\/\/|-$|---$|\.\.\.$)/;

/** Reads a baseline: one entry to a line, or a list in YAML or JSON. */
export function parseBaseline(source: Source, validIds: readonly string[]): BaselineEntry[] {
  const entries = new Map<string, BaselineEntry>();
  const errors: Failure[] = [];
  for (const { 0: text, index: start } of source.text.matchAll(TOKEN)) {
    if (COMMENT_OR_YAML_MARKER.test(text)) continue;
    const [, id, revision, word] = /^([^@:]*)(?:@([^:]*))?(?::([^]*))?$/.exec(text)!;
    const span = { source, start, end: start + text.length };
    const reject = (message: string, hint: string) => errors.push(createFailure(EXIT.usage, message, { span, hint }));
    if (!validIds.includes(id)) reject(`no check has the id "${id}"`, didYouMean(id, validIds, "ids"));
    else if (revision !== undefined && !REVISIONS.some((known) => known === revision)) {
      reject(`"${revision}" is not a revision`, `the revisions are ${REVISIONS.join(", ")}`);
    } else if (word === "") reject(`a word must follow "${text}"`, "write no space after the colon, or leave it out");
    else entries.set(text, { id, revision, word, text });
    if (errors.length === MAX_ERRORS) break;
  }
  if (errors.length > 0) throw new OcarinaError(errors);
  return [...entries.values()];
}

export function appliesTo(entry: BaselineEntry, id: string, revision: Revision): boolean {
  return entry.id === id && (entry.revision === undefined || entry.revision === revision);
}

/** Users' baselines quote words of findings. So a reworded finding must keep its names and codes as whole words. */
export function excuses({ word }: BaselineEntry, finding: string): boolean {
  return word === undefined || finding.split(/:?[\s",]+/).includes(word);
}
