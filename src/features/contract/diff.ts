/** `diff`: checks the calls of rondos against the live servers, and finds what no step uses. */
import { sum } from "../../base/sum.ts";
import { type Catalog, LIST_KINDS, LISTS } from "../../mcp/client/catalog.ts";
import { itemOf } from "./call_items.ts";
import { Findings } from "./findings.ts";
import { type LoadedRondos, serverIdentity } from "./live.ts";
import { checkOutline } from "./validate.ts";

export type ListCoverage = { server: string; kind: string; used: number; total: number; unused: string[] };

/** What one server offers, and what the steps use of it. Rondos that name the same server count together. */
type ServerUsage = { server: string; catalogs: Set<Catalog>; used: Set<string> };

function listCoverage({ server, catalogs, used }: ServerUsage): ListCoverage[] {
  return LIST_KINDS.map((kind) => {
    const all = new Set([...catalogs].flatMap((catalog) => [...catalog[kind].keys()]));
    const unused = [...all].filter((name) => !used.has(`${kind} ${name}`));
    return { server, kind: LISTS[kind].noun, used: all.size - unused.length, total: all.size, unused };
  }).filter(({ total }) => total > 0);
}

export async function diffRondos(rondos: LoadedRondos, options: { strict: boolean; minCoverage: number }) {
  const findings = new Findings(options.strict, rondos.warnings);
  const usages = new Map<string, ServerUsage>();
  for (const outline of rondos.plans.values().flatMap(rondos.outlines)) {
    for (const [server, catalog] of await checkOutline(outline, rondos, findings, [...LIST_KINDS])) {
      const identity = serverIdentity(outline, server);
      const usage = usages.get(identity) ?? { server, catalogs: new Set(), used: new Set() };
      usages.set(identity, usage);
      usage.catalogs.add(catalog);
      for (const call of outline.calls.filter((call) => call.server === server && !call.dormant)) {
        const item = itemOf(call, catalog);
        if (item) usage.used.add(item.join(" "));
      }
    }
  }
  const lists = [...usages.values()].flatMap(listCoverage);
  const used = sum(lists, (list) => list.used);
  const total = sum(lists, (list) => list.total);
  // It is rounded down, so that 100% means all.
  const percent = total === 0 ? 0 : Math.floor(used * 1000 / total) / 10;
  // With nothing to cover, a gate has seen nothing and must not pass.
  if (used * 100 < options.minCoverage * Math.max(total, 1)) {
    findings.report("error", `coverage is ${percent}%, below --min-coverage ${options.minCoverage}%`);
  }
  return { findings, coverage: { percent, used, total, lists } };
}
