/** Which of a server's tools, prompts and resources the steps use. */
import { sum } from "../../base/sum.ts";
import { type Catalog, LIST_KINDS, LISTS } from "../../mcp/client/catalog.ts";
import type { ListItem } from "./call_items.ts";

export type ListCoverage = { server: string; kind: string; used: number; total: number; unused: string[] };

export type CoverageSummary = { percent: number; used: number; total: number; lists: ListCoverage[] };

/** Collects what is offered and what is used. Rondos that name the same server count together. */
export class Coverage {
  readonly #servers = new Map<string, { name: string; catalogs: Set<Catalog>; used: Set<string> }>();

  /** Notes a server's catalog, and an item that a step uses. `identity` tells servers apart. */
  add(identity: string, name: string, catalog: Catalog, item?: ListItem): void {
    if (!this.#servers.has(identity)) this.#servers.set(identity, { name, catalogs: new Set(), used: new Set() });
    const server = this.#servers.get(identity)!;
    server.catalogs.add(catalog);
    if (item) server.used.add(item.join(" "));
  }

  summary(): CoverageSummary {
    const lists = this.#lists();
    const used = sum(lists, (list) => list.used);
    const total = sum(lists, (list) => list.total);
    // Rounded down, so that 100% means all.
    return { percent: total === 0 ? 0 : Math.floor(used * 1000 / total) / 10, used, total, lists };
  }

  #lists(): ListCoverage[] {
    return [...this.#servers.values()].flatMap(({ name, catalogs, used }) =>
      LIST_KINDS.flatMap((kind) => {
        const all = new Set([...catalogs].flatMap((catalog) => [...catalog[kind].keys()]));
        const unused = [...all].filter((each) => !used.has(`${kind} ${each}`));
        if (all.size === 0) return [];
        return { server: name, kind: LISTS[kind].noun, used: all.size - unused.length, total: all.size, unused };
      })
    );
  }
}
