/** `diff`: checks the calls of rondos against the live servers, and finds what no step uses. */
import { createFailure, EXIT } from "../../base/errors.ts";
import { Coverage, type CoverageSummary } from "./coverage.ts";
import { Inspection, type LoadedRondos } from "./inspection.ts";

export async function diffRondos(
  rondos: LoadedRondos,
  { strict, minCoverage = 0 }: { strict: boolean; minCoverage?: number },
): Promise<{ inspection: Inspection; coverage: CoverageSummary }> {
  const collected = new Coverage();
  const inspection = new Inspection(rondos, { strict, coverage: collected });
  for (const plan of rondos.plans) {
    for (const outline of rondos.outlines(plan)) await inspection.add(outline);
  }
  const coverage = collected.summary();
  // With nothing to cover, a gate has seen nothing and must not pass.
  if (coverage.used * 100 < minCoverage * Math.max(coverage.total, 1)) {
    const message = `coverage is ${coverage.percent}%, below --min-coverage ${minCoverage}%`;
    inspection.findings.add("error", createFailure(EXIT.failed, message));
  }
  return { inspection, coverage };
}
