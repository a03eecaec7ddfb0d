/** Holds every call of a rondo against its live server. `validate` and `diff` both come through here. */
import { EXIT, failuresOf, OcarinaError } from "../../base/errors.ts";
import { type Catalog, LIST_KINDS } from "../../mcp/client/catalog.ts";
import type { ListKind } from "../../mcp/protocol/types.ts";
import { checkCall, type Checking, itemOf, listOf } from "./call_checks.ts";
import type { Outline, PlannedCall } from "./calls.ts";
import type { Coverage } from "./coverage.ts";
import { Findings } from "./findings.ts";
import type { LiveServers } from "./live.ts";

/** The lists that some calls look into. */
function listsFor(calls: readonly PlannedCall[]): ListKind[] {
  const kinds = new Set(calls.map(listOf));
  return LIST_KINDS.filter((kind) =>
    kind.startsWith("resource") ? kinds.has("resources") || kinds.has("resource_templates") : kinds.has(kind)
  );
}

/** One pass over some rondos. */
export class Inspection implements Checking {
  readonly findings: Findings;
  unknown = 0;
  /** The calls that were held against a server. */
  checked = 0;

  /** With `coverage` every list is read, and not only those that the calls need. */
  constructor(readonly live: LiveServers, strict: boolean, readonly coverage?: Coverage) {
    this.findings = new Findings(strict);
  }

  async #catalog(outline: Outline, server: string, calls: readonly PlannedCall[]): Promise<Catalog | undefined> {
    const spec = outline.specOf(server);
    if (spec instanceof OcarinaError && calls.every(({ dormant }) => dormant)) {
      const [cause] = spec.failures;
      return void this.findings.warn({
        ...cause,
        message: `the server "${server}" is not checked, and no step would run on it: ${cause.message}`,
      });
    }
    try {
      return await this.live.catalog(outline, server, this.coverage ? LIST_KINDS : [], listsFor(calls));
    } catch (error) {
      if (failuresOf(error)[0].exit >= EXIT.interrupted) throw error;
      for (const each of failuresOf(error)) this.findings.error(each);
    }
  }

  /** Checks one run of one rondo. */
  async add(outline: Outline): Promise<void> {
    for (const fault of outline.faults) this.findings.error(fault);
    for (const [server, calls] of Map.groupBy(outline.calls, (call) => call.server)) {
      const catalog = await this.#catalog(outline, server, calls);
      if (!catalog) continue;
      const identity = this.live.identity(outline, server);
      for (const call of calls) {
        await checkCall(call, catalog, this);
        if (listOf(call) && call.name !== undefined) this.checked++;
        this.coverage?.add(identity, server, catalog, call.dormant ? undefined : itemOf(call, catalog));
      }
    }
  }
}
