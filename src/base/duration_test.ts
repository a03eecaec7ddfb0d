import assert from "node:assert/strict";
import * as fc from "fast-check";
import { failureOf } from "../../tests/support/failure_of.ts";
import { fuzz } from "../../tests/support/fuzz.ts";
import { formatDuration, MAX_TIMER_MS, parseDuration } from "./duration.ts";

Deno.test("durations are spelt as in Go", () => {
  const cases = {
    "0": 0,
    "250ms": 250,
    "+1.5s": 1500,
    "1h1m30s": 3_690_000,
    ".5s": 500,
    "500µs": 0.5,
    "9999h": MAX_TIMER_MS,
  };
  for (const [text, ms] of Object.entries(cases)) assert.equal(parseDuration(text), ms, text);
  assert.match(failureOf(() => parseDuration("1.5")), /^2 .*no unit; write 1\.5s or 1\.5ms/);
  for (const text of ["", "-1s", "1 s", "1d", "1m30", "s"]) {
    assert.match(failureOf(() => parseDuration(text)), /^2 .*not a duration/);
  }
  assert.deepEqual([1.234, 999.4, 999.5, 59_994, 59_995, 90_000].map(formatDuration), [
    "1.2ms",
    "999ms",
    "1s",
    "59.99s",
    "1m",
    "1m30s",
  ]);
});

Deno.test("any text is a mistake, or a wait that a timer can hold", async () => {
  const property = fc.property(fc.string({ unit: fc.constantFrom(..."019.+- smhnuµe", "ms", "1s") }), (text) => {
    let ms = 0;
    assert.match(failureOf(() => ms = parseDuration(text)), /^2 |^no failure/);
    assert.ok(ms >= 0 && ms <= MAX_TIMER_MS);
  });
  await fc.assert(property, fuzz(1000));
});

Deno.test("a time under 10 ms is shown to two digits, without zeros at the end", () => {
  const shown = [0, 0.00123, 0.05, 0.0996, 0.31, 0.999, 2, 9.94, 9.96].map(formatDuration);
  assert.deepEqual(shown, ["0ms", "0.0012ms", "0.05ms", "0.1ms", "0.31ms", "1ms", "2ms", "9.9ms", "10ms"]);
});
