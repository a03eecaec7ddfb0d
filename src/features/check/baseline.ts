/** Which findings an entry of the baseline covers. Its scope is a revision, or a server of the config. */
import { type Revision, REVISIONS } from "../../mcp/protocol/types.ts";
import type { BaselineEntry, BaselineSyntax } from "../../results/baseline.ts";

export function baselineSyntax(ids: readonly string[], servers: readonly string[] = []): BaselineSyntax {
  const noun = servers.length > 0 ? "revision or server name" : "revision";
  return { noun: "check", ids, scopes: { noun, values: [...REVISIONS, ...servers] } };
}

export function appliesTo(entry: BaselineEntry, id: string, revision: Revision, server?: string): boolean {
  return entry.id === id && (entry.scope === undefined || entry.scope === revision || entry.scope === server);
}

/** Users' baselines quote words of findings. So a reworded finding must keep its names and codes as whole words. */
export function excuses({ word }: BaselineEntry, finding: string): boolean {
  return word === undefined || finding.split(/:?[\s",]+/).includes(word);
}
