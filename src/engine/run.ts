/** What a run takes and what it tells. The engine prints nothing, reads no flags and knows no reporter. */
import type { Failure } from "../base/errors.ts";
import type { Host } from "../process/host.ts";
import type { JsonObject } from "../base/json.ts";
import type { Reply, Revision, ServerSpec, Sessions } from "../mcp/protocol/types.ts";
import type { BaselineBlock, Call, CallSettings, RootPlan, SnapshotRules, Step } from "../language/plan.ts";
import type { TagFilter } from "../language/analyze/walk.ts";
import type { CaseResult } from "../results/result.ts";
import type { Scope } from "./scope.ts";

/** What became of one step, or of one item of its loop. */
export interface StepResult extends CaseResult {
  step: Step;
  /** A call's last request and its reply. */
  exchange?: { params?: JsonObject; reply?: Reply };
  /** For a call that was made: whether anything but the absence of an error was checked. */
  checked?: boolean;
  /** Neither `rescue` nor `ignore_errors` can recover it. */
  final?: boolean;
}

/** What the engine tells as it goes. A step that `rescue` may still recover is told once that is known. */
export type RunEvent = { type: "step"; result: StepResult } | { type: "warning"; message: string };

/** A call's output, to be held against its baseline. */
export interface Snapshot {
  step: Step;
  call: Call;
  rules: Exclude<SnapshotRules, false>;
  /** The motif steps and loop items that lead to this call. */
  trail: readonly (Step | string)[];
  output: string;
  /** The blocks that the output was joined from. */
  blocks: readonly Required<BaselineBlock>[];
  /** Whether all its other checks held. */
  passed: boolean;
}

/** The baselines of one run of a rondo. */
export interface RowBaselines {
  judge(snapshot: Snapshot): Failure[];
  /** A run is `complete` where no step failed or was left out. */
  end(complete: boolean): void;
}

/** How to run. */
export interface Policy extends TagFilter {
  safe?: boolean;
  dryRun?: boolean;
  /** Stops at the first failure that counts. `always` still runs. */
  bail?: boolean;
  /** Goes over each server's own `protocol`. */
  protocol?: Revision;
  /** Makes requests carry a `traceparent` of this trace. */
  traceId?: string;
  /** Judges each call's snapshot. Without it, baselines are not looked at. */
  baselines?: RowBaselines["judge"];
}

/** What a run starts from. */
export interface RunScope {
  /** Data that goes over the rondo's `keys`. It is never expanded. */
  variables: Pick<ReadonlyMap<string, string>, "get" | "keys">;
  /** Gives `{{tmp_dir}}`. Whoever made the folder removes it. */
  tmpDir(): string;
}

/** Everything that `runPlan` needs. */
export interface RunOptions {
  host: Host;
  sessions: Sessions;
  scope: RunScope;
  policy: Policy;
  /** Stops the run. `always` then has a minute of its own. */
  signal: AbortSignal;
  emit(event: RunEvent): void;
}

/** How a run ended. */
export interface RunOutcome {
  /** Whether no failure counts. */
  ok: boolean;
  /** A variable as the run left it. Throws where it is a key whose template cannot be expanded. */
  variable(name: string): string | undefined;
}

/** One run's state. */
export interface Run extends Omit<RunOptions, "scope"> {
  plan: RootPlan;
  root: Scope;
  /** Each server's block is expanded once, at its first step. */
  specs: Map<string, ServerSpec>;
  /** Whether a step has told that the run was stopped. */
  toldOfStop: boolean;
  /** Whether the motifs that are running have met the limit on their depth. */
  tooDeep?: boolean;
}

/** What a step is handed down. */
export interface Frame {
  run: Run;
  scope: Scope;
  /** The `defaults` that apply, innermost first, each with the variables of its own file. */
  defaults: readonly { settings: CallSettings; scope: Scope }[];
  server?: string;
  tags: readonly string[];
  filter: TagFilter;
  trail: readonly (Step | string)[];
  /** The names that the blocks and motif steps above were given. */
  path?: readonly string[];
  motifDepth: number;
  /** Whether a failure ends the list of steps. */
  stopsAtFailure: boolean;
  /** Whether `bail` applies: not to failures that may be recovered, nor to `always`. */
  bails: boolean;
  signal: AbortSignal;
  report(result: StepResult): void;
}
