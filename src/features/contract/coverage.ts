/** Which of a server's tools, prompts and resources the steps use. */
import { type Catalog, LIST_KINDS, LISTS } from "../../mcp/client/catalog.ts";
import type { Item } from "./call_checks.ts";

/** One list of one server. */
export interface ListCoverage {
  server: string;
  kind: string;
  used: number;
  total: number;
  unused: string[];
}

/** Collects what is offered and what is used. Rondos that name the same server count together. */
export class Coverage {
  readonly #servers = new Map<string, { name: string; catalogs: Set<Catalog>; used: Set<string> }>();

  /** Notes a server's catalog, and an item that a step uses. `identity` tells servers apart. */
  add(identity: string, name: string, catalog: Catalog, item?: Item): void {
    if (!this.#servers.has(identity)) this.#servers.set(identity, { name, catalogs: new Set(), used: new Set() });
    const server = this.#servers.get(identity)!;
    server.catalogs.add(catalog);
    if (item) server.used.add(item.join(" "));
  }

  /** Each list that has anything in it. */
  lists(): ListCoverage[] {
    return [...this.#servers.values()].flatMap(({ name, catalogs, used }) =>
      LIST_KINDS.flatMap((kind) => {
        const all = new Set([...catalogs].flatMap((catalog) => [...catalog[kind].keys()]));
        const unused = [...all].filter((each) => !used.has(`${kind} ${each}`));
        return all.size === 0
          ? []
          : { server: name, kind: LISTS[kind].noun, used: all.size - unused.length, total: all.size, unused };
      })
    );
  }
}
