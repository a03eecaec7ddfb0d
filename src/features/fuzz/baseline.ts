/** The findings that a server is known to have, each written as `id` or `id:tool`. */
import * as baseline from "../../results/baseline.ts";
import { KINDS } from "./kinds.ts";
import type { Suspicion } from "./proof/suspicion.ts";

export function readBaseline(path: string): string[] {
  return baseline.readBaseline(path, { noun: "finding", ids: Object.keys(KINDS) }).map(({ text }) => text);
}

export function excuses(entry: string, { kind, tool }: Suspicion): boolean {
  return entry === kind || entry === `${kind}:${tool}`;
}
