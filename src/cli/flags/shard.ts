/** `--shard`. */
import { usageError } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import type { Shard } from "../../results/result.ts";
import type { Args, Flag } from "./args.ts";

export const SHARD_FLAG: Flag = { name: "shard", value: "I/N", help: "Run share I of N, counted from 1" };

export function shardOf(args: Args): Shard | undefined {
  const text = args.get("shard");
  if (text === undefined) return undefined;
  const [, index, count] = /^(\d{1,6})\/(\d{1,6})$/.exec(text)?.map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw usageError(`--shard takes I/N with I from 1 to N, not "${text}"`, { hint: "like --shard 1/4" });
}

/** The values of the flags that all shards of a run must have in common, for its fingerprint. */
export function shardSettings(args: Args, flags: readonly string[]): Json {
  return flags.map((flag) => args.has(flag) && args.all(flag));
}
