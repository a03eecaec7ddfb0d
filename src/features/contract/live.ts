/** The lists of the servers that rondos name, each read once. */
import { failuresOf, OcarinaError } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import { type Catalog, readCatalog } from "../../mcp/client/catalog.ts";
import type { SessionCache } from "../../mcp/client/session_cache.ts";
import type { ListKind } from "../../mcp/protocol/types.ts";
import type { Outline } from "./calls.ts";

/** Reads catalogs. No server stays up after its lists were read, so many rondos need no more than one at a time. */
export class LiveServers {
  readonly #catalogs = new Map<string, Promise<Catalog>>();

  constructor(readonly host: Host, private readonly open: () => SessionCache) {}

  /** The same for two rondos that name one server. */
  identity(outline: Outline, server: string): string {
    return JSON.stringify({ ...outline.specOf(server), name: undefined });
  }

  /** The catalog of one of a rondo's servers, as a client with the rondo's capabilities sees it. */
  catalog(
    outline: Outline,
    server: string,
    kinds: readonly ListKind[],
    needed: readonly ListKind[] = [],
  ): Promise<Catalog> {
    const spec = outline.specOf(server);
    if (spec instanceof OcarinaError) return Promise.reject(spec);
    const { capabilities, servers } = outline.plan;
    const read = async (): Promise<Catalog> => {
      const sessions = this.open();
      try {
        return await readCatalog(await sessions.get(spec, capabilities, this.host.signal), this.host, kinds, needed);
      } catch (error) {
        const { span } = servers.get(server)!;
        throw this.host.signal.aborted ? error : new OcarinaError(failuresOf(error, span));
      } finally {
        await sessions.close();
      }
    };
    const key = JSON.stringify([this.identity(outline, server), capabilities, kinds, needed]);
    return this.#catalogs.get(key) ?? this.#catalogs.set(key, read()).get(key)!;
  }
}
