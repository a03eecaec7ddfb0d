/** The lists of the servers that rondos name, each read once. */
import { locatedError, OcarinaError } from "../../base/errors.ts";
import { type Catalog, readCatalog } from "../../mcp/client/catalog.ts";
import type { SessionCache } from "../../mcp/client/session_cache.ts";
import type { ListKind, ServerSpec } from "../../mcp/protocol/types.ts";
import type { Host } from "../../process/host.ts";
import type { Outline } from "./calls.ts";

type ListKinds = readonly ListKind[];

/** No server stays up after its lists were read, so many rondos need no more than one at a time. */
export class LiveServers {
  readonly #catalogs = new Map<string, Promise<Catalog>>();

  constructor(private readonly host: Host, private readonly openSessions: () => SessionCache) {}

  /** The same for two rondos that name one server. */
  identity(outline: Outline, server: string): string {
    return JSON.stringify({ ...outline.specOf(server), name: undefined });
  }

  /** The catalog of one of a rondo's servers, as a client with the rondo's capabilities sees it. */
  catalog(outline: Outline, server: string, kinds: ListKinds, needed: ListKinds = []): Promise<Catalog> {
    const spec = outline.specOf(server);
    if (spec instanceof OcarinaError) return Promise.reject(spec);
    const key = JSON.stringify([this.identity(outline, server), outline.plan.capabilities, kinds, needed]);
    if (!this.#catalogs.has(key)) this.#catalogs.set(key, this.#read(outline, server, kinds, needed));
    return this.#catalogs.get(key)!;
  }

  async #read({ plan, specOf }: Outline, server: string, kinds: ListKinds, needed: ListKinds): Promise<Catalog> {
    const { host } = this;
    const spec = specOf(server) as ServerSpec;
    const sessions = this.openSessions();
    try {
      return await readCatalog(await sessions.get(spec, plan.capabilities, host.signal), host, kinds, needed);
    } catch (error) {
      throw host.signal.aborted ? error : locatedError(error, plan.servers.get(server)!.span);
    } finally {
      await sessions.close();
    }
  }
}
