/** How many rows of `--data` the iterations that count have taken. */
import { plural } from "../../base/text.ts";
import { dealt, type Profile, scheduleOf, shareOf } from "./profile.ts";

/** The number of a shard's first iteration that counts, among those of all shards that do. */
export function firstCounted(profile: Profile): number {
  const warming = profile.rate ? scheduleOf(profile.rate, profile).first : 0;
  return dealt(shareOf(warming, profile.shard), profile.shard) - warming;
}

/** A remark where rows were left over. `shards` are all those of the run; one that ran longer may have started over. */
export function rowRemarks(rows: number, shards: readonly { first: number; iterations: number }[]): string[] {
  const taken = new Set<number>();
  for (const { first, iterations } of shards) {
    for (let nth = 0; nth < Math.min(iterations, rows); nth++) taken.add((first + nth * shards.length) % rows);
  }
  return taken.size < rows ? [`${taken.size} of ${plural(rows, "row")} used; each iteration takes one`] : [];
}
