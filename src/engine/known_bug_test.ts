import assert from "node:assert/strict";
import { createFailure, EXIT, failuresOf } from "../base/errors.ts";
import { mayBeKnownBug } from "./known_bug.ts";
import type { StepResult } from "./run.ts";

const afterReply = (failures: StepResult["failures"]) =>
  ({ failures, exchange: { reply: {} }, step: { action: { kind: "tool" } } }) as StepResult;

Deno.test("a path that finds nothing in a reply may be the known bug, and an error of our own may not", () => {
  assert.ok(mayBeKnownBug(afterReply([createFailure(EXIT.failed, "the path matches nothing")]), new Set()));
  assert.ok(!mayBeKnownBug(afterReply(failuresOf(new TypeError("x is not a function"))), new Set()));
});
