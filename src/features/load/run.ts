/** Validates a load test, runs it, and makes its result. */
import { OcarinaError, usageError } from "../../base/errors.ts";
import { uncheckedBaselines } from "../../language/analyze/baselines.ts";
import { preflight, unmadeTmpDir } from "../../language/analyze/preflight.ts";
import { allSteps } from "../../language/analyze/walk.ts";
import type { ConnectOptions } from "../../mcp/protocol/types.ts";
import type { Host } from "../../process/host.ts";
import type { RunResult } from "../../results/result.ts";
import { Connections } from "./connections.ts";
import { labelOf } from "./figures.ts";
import type { MarkedInputs } from "./input_marks.ts";
import { measure, type MeasureOptions } from "./measure.ts";
import { firstMeasuredIteration, rowRemarks } from "./profile.ts";
import { resultOf } from "./result.ts";
import { parseThreshold } from "./thresholds.ts";

export interface LoadTestOptions extends Omit<MeasureOptions, "host" | "connections" | "cpuMs"> {
  /** The rondo's path, as the user wrote it. */
  path: string;
  thresholds: readonly string[];
  /** The number of data rows that the iterations cycle through, or 0. */
  rowCount: number;
  trace?: ConnectOptions["trace"];
  /** If given, the result includes what `merge` needs, and with it a hash of each of these inputs. */
  shardInputs?: MarkedInputs;
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

export async function runLoadTest(options: LoadTestOptions, host: Host): Promise<RunResult> {
  const { path, plan, profile, variables, rowCount, shardInputs } = options;
  const steps = allSteps(plan);
  if (!steps.some(({ action }) => action.kind === "call")) throw usageError(`${path} makes no call`);
  const thresholds = options.thresholds.map((text) => parseThreshold(text, steps.map(labelOf)));
  const onDropped = thresholds.find(({ metric }) => metric === "dropped");
  if (onDropped && !profile.rate) {
    const hint = "add a rate, like --rate 100/s, or leave the threshold out";
    throw usageError(`--threshold "${onDropped.text}": without --rate no iteration can be dropped`, { hint });
  }
  const policy = { ...options.policy, allowExpired: true };
  const { failures } = preflight(plan, { variables: variables(0), tmpDir: unmadeTmpDir }, policy, host);
  if (failures.length > 0) throw new OcarinaError(failures);

  const connections = new Connections({ host, trace: options.trace });
  const measurement = await measure({ ...options, host, policy, connections, cpuMs });
  const { remarks, figures: { iterations } } = measurement;
  const isShard = profile.shard.count > 1;
  const first = firstMeasuredIteration(profile);
  remarks.push(...uncheckedBaselines([plan]));
  // One shard takes only its share of the rows, so `merge` counts them.
  const unusedRows = isShard ? [] : rowRemarks(rowCount, [{ first, iterations }]);
  const result = resultOf({ ...measurement, remarks: [...remarks, ...unusedRows] }, { path, thresholds, isShard });
  if (!shardInputs) return result;
  const { shardFigures } = await import("./shard_figures.ts");
  const { inputMarks } = await import("./input_marks.ts");
  const marks = inputMarks(shardInputs, host.redactor);
  const measured = shardFigures(measurement, thresholds, { rows: rowCount, first, marks });
  return { ...result, json: { ...result.json, measured } };
}
