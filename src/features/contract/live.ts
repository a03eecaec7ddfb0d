/** The rondos of a command line, and the lists of the servers that they name. */
import { type Failure, locatedError, OcarinaError } from "../../base/errors.ts";
import type { TmpDir } from "../../engine/tmp_dir.ts";
import type { RootPlan } from "../../language/plan.ts";
import { type Catalog, readCatalog } from "../../mcp/client/catalog.ts";
import type { SessionCache } from "../../mcp/client/session_cache.ts";
import type { ListKind } from "../../mcp/protocol/types.ts";
import type { Host } from "../../process/host.ts";
import type { Outline } from "./calls.ts";

export interface LoadedRondos {
  plans: RootPlan[];
  /** What loading them warned of. The command must show these. */
  warnings: Failure[];
  /** What a rondo would do, for each row of data. */
  outlines(plan: RootPlan): Iterable<Outline>;
  /** The lists of one of a rondo's servers, as a client with the rondo's capabilities sees them. */
  catalog(outline: Outline, server: string, kinds: readonly ListKind[], needed?: readonly ListKind[]): Promise<Catalog>;
  tmpDir: TmpDir;
}

/** The same for two rondos that name one server. */
export function serverIdentity(outline: Outline, server: string): string {
  return JSON.stringify({ ...outline.specOf(server), name: undefined });
}

/** Reads each catalog once. No server stays up afterwards, so many rondos need no more than one at a time. */
export function createCatalogReader(host: Host, openSessions: () => SessionCache): LoadedRondos["catalog"] {
  const catalogs = new Map<string, Promise<Catalog>>();
  return (outline, server, kinds, needed = []) => {
    const { capabilities, servers } = outline.plan;
    const spec = outline.specOf(server);
    if (spec instanceof OcarinaError) return Promise.reject(spec);
    const read = async (): Promise<Catalog> => {
      const sessions = openSessions();
      try {
        return await readCatalog(await sessions.get(spec, capabilities, host.signal), host, kinds, needed);
      } catch (error) {
        throw host.signal.aborted ? error : locatedError(error, servers.get(server)!.span);
      } finally {
        await sessions.close();
      }
    };
    const key = JSON.stringify([serverIdentity(outline, server), capabilities, kinds, needed]);
    if (!catalogs.has(key)) catalogs.set(key, read());
    return catalogs.get(key)!;
  };
}
