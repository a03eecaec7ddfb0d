/** Which findings an entry of the baseline covers. Its scope is a revision. */
import { type Revision, REVISIONS } from "../../mcp/protocol/types.ts";
import type { BaselineEntry, BaselineSyntax } from "../../results/baseline.ts";

export function baselineSyntax(ids: readonly string[]): BaselineSyntax {
  return { noun: "check", ids, scopes: { noun: "revision", values: REVISIONS } };
}

export function appliesTo(entry: BaselineEntry, id: string, revision: Revision): boolean {
  return entry.id === id && (entry.scope === undefined || entry.scope === revision);
}

/** Users' baselines quote words of findings. So a reworded finding must keep its names and codes as whole words. */
export function excuses({ word }: BaselineEntry, finding: string): boolean {
  return word === undefined || finding.split(/:?[\s",]+/).includes(word);
}
