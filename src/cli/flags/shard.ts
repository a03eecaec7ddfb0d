/** `--shard`. */
import { usageError } from "../../base/errors.ts";
import type { RunResult, Shard } from "../../results/result.ts";
import type { RootPlan } from "../../language/plan.ts";
import type { DataRows } from "../../language/data/rows.ts";
import type { Args } from "./args.ts";
import type { Flag } from "../command.ts";

/** The flag. */
export const SHARD_FLAG: Flag = { name: "shard", value: "I/N", help: "Run share I of N, counted from 1" };

/** The share that the command line asks for. */
export function shardOf(args: Args): Shard | undefined {
  const text = args.get("shard");
  if (text === undefined) return undefined;
  const [index, count] = (/^(\d{1,6})\/(\d{1,6})$/.exec(text) ?? []).slice(1).map(Number);
  if (index >= 1 && index <= count) return { index, count };
  throw usageError(`--shard takes I/N with I from 1 to N, not "${text}"`, { hint: "like --shard 1/4" });
}

/** A shard with the fingerprint of what is shared out: the rondos, the rows and the `flags` that shape the run. */
export async function identifyShard(
  shard: Shard,
  plans: readonly RootPlan[],
  rows: DataRows | undefined,
  args: Args,
  flags: string[],
): Promise<RunResult["shard"]> {
  const hash = (await import("node:crypto")).createHash("sha256");
  const texts = plans.flatMap((plan) => [plan, ...plan.motifs]).map(({ source }) =>
    source.text.replaceAll("\r\n", "\n")
  );
  hash.update(JSON.stringify([texts, flags.map((flag) => args.has(flag) && args.all(flag))]));
  for (let index = 0; index < (rows?.length ?? 0); index++) hash.update(JSON.stringify([...rows!.at(index)]));
  return { ...shard, run: hash.digest("hex").slice(0, 16) };
}
