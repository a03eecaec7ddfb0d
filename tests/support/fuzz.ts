/** What the fuzzers share. */

/** fast-check's parameters: seeded and quick, or as FUZZ_SEED and FUZZ_RUNS say. */
export function fuzz(runs: number) {
  return { seed: Number(Deno.env.get("FUZZ_SEED") ?? 1), numRuns: Number(Deno.env.get("FUZZ_RUNS") ?? runs) };
}
