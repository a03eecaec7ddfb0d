import assert from "node:assert/strict";
import { example, VERSIONS } from "./support/examples.ts";
import { assertExit, ocarina, ROOT } from "./support/ocarina.ts";

Deno.test("the README's example plays against the real server", async () => {
  const result = await ocarina(["play", "examples/hello.yaml"], { cwd: ROOT });
  assertExit(result, 0);
  assert.match(result.stdout, /^4 passed, 0 failed/m);
});

Deno.test("the README's example plays in version 1 too", async () => {
  const result = await ocarina(["play", example("hello.yaml", 1)]);
  assertExit(result, 0);
  assert.match(result.stdout, /^3 passed, 0 failed/m);
});

for (const version of VERSIONS) {
  Deno.test(`the data example plays once for each row, in version ${version}`, async () => {
    const result = await ocarina(["play", example("data/sums.yaml", version), "--data", example("data/sums.csv")]);
    assertExit(result, 0);
    assert.match(result.stdout, /^3 passed, 0 failed/m);
  });
}
