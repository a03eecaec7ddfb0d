/** Checks every call of a rondo against its live server. `validate` and `diff` both come through here. */
import { EXIT, type Failure, failuresOf, OcarinaError } from "../../base/errors.ts";
import type { TmpDir } from "../../engine/tmp_dir.ts";
import type { RootPlan } from "../../language/plan.ts";
import { type Catalog, LIST_KINDS } from "../../mcp/client/catalog.ts";
import type { ListKind } from "../../mcp/protocol/types.ts";
import { CallChecker } from "./call_checks.ts";
import { itemOf, listOf } from "./call_items.ts";
import type { Outline, PlannedCall } from "./calls.ts";
import type { Coverage } from "./coverage.ts";
import { Findings } from "./findings.ts";
import type { LiveServers } from "./live.ts";

/** The rondos of a command line. */
export interface LoadedRondos {
  plans: RootPlan[];
  /** What loading them warned of. The command must show these. */
  warnings: Failure[];
  /** What a rondo would do, for each row of data. */
  outlines(plan: RootPlan): Iterable<Outline>;
  live: LiveServers;
  tmpDir: TmpDir;
}

interface InspectionOptions {
  strict: boolean;
  /** With it every list is read, and not only those that the calls need. */
  coverage?: Coverage;
}

function listsNeededBy(calls: readonly PlannedCall[]): ListKind[] {
  const kinds = new Set(calls.map(listOf));
  // A URI may be in either list.
  if (kinds.has("resources") || kinds.has("resource_templates")) kinds.add("resources").add("resource_templates");
  return LIST_KINDS.filter((kind) => kinds.has(kind));
}

/** One pass over some rondos. */
export class Inspection {
  readonly findings: Findings;
  checkedCalls = 0;
  unknownArguments = 0;

  constructor(private readonly rondos: LoadedRondos, private readonly options: InspectionOptions) {
    this.findings = new Findings(options.strict);
    for (const { at, ...warning } of rondos.warnings) {
      this.findings.add("suspicious", { ...warning, at: at && { ...at, length: 0, sourceLine: "" } });
    }
  }

  async #readCatalog(outline: Outline, server: string, calls: readonly PlannedCall[]): Promise<Catalog | undefined> {
    const spec = outline.specOf(server);
    if (spec instanceof OcarinaError && calls.every(({ dormant }) => dormant)) {
      const [cause] = spec.failures;
      const message = `the server "${server}" is not checked, and no step would run on it: ${cause.message}`;
      this.findings.add("warning", { ...cause, message });
      return undefined;
    }
    try {
      return await this.rondos.live.catalog(
        outline,
        server,
        this.options.coverage ? LIST_KINDS : [],
        listsNeededBy(calls),
      );
    } catch (error) {
      if (failuresOf(error)[0].exit >= EXIT.interrupted) throw error;
      for (const failure of failuresOf(error)) this.findings.add("error", failure);
    }
  }

  /** Checks one run of one rondo. */
  async add(outline: Outline): Promise<void> {
    for (const fault of outline.faults) this.findings.add("error", fault);
    for (const [server, calls] of Map.groupBy(outline.calls, (call) => call.server)) {
      const catalog = await this.#readCatalog(outline, server, calls);
      if (!catalog) continue;
      const checker = new CallChecker(catalog, this.findings);
      const identity = this.rondos.live.identity(outline, server);
      for (const call of calls) {
        await checker.check(call);
        if (listOf(call) && call.name !== undefined) this.checkedCalls++;
        this.options.coverage?.add(identity, server, catalog, call.dormant ? undefined : itemOf(call, catalog));
      }
      this.unknownArguments += checker.unknownArguments;
    }
  }
}
