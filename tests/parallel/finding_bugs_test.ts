/** Plays the rondos of docs/guides/bugs-between-calls.md for `parallel` and `paginate`, with and without each bug. */
import assert from "node:assert/strict";
import { rondoForBug } from "../support/manual.ts";
import { assertExit } from "../support/ocarina.ts";
import { board, playOn } from "./support.ts";

/** The section's rondo, without its version and its server. */
function stepsOf(heading: string) {
  const rondo = rondoForBug(heading);
  return rondo.slice(rondo.indexOf("rondo:"));
}

const BUGS = [
  ["Two calls that overwrite each other", "lost_vote", /votes/],
  ["A reply that belongs to another call", "mixed_replies", /output\.id == item/],
  ["An item that is lost between two pages", "skips_item", /size\(output\)/],
  ["An item that is lost between two pages", "ignores_cursor", /the pages never end/],
] as const;

for (const [heading, bug, message] of BUGS) {
  for (const way of ["stdio 2025-11-25", "http 2026-07-28"]) {
    Deno.test(`${heading}: ${bug}, ${way}`, async () => {
      const steps = stepsOf(heading);
      assertExit(await playOn(board(way), steps, "--strict"), 0);
      const red = await playOn(board(way, { BUG: bug }), steps);
      assertExit(red, 1);
      assert.match(red.stdout, message);
    });
  }
}
