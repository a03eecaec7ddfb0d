import assert from "node:assert/strict";
import { assertExit, ocarina } from "./support/ocarina.ts";

Deno.test("the binary runs with no JavaScript runtime on PATH", async () => {
  const result = await ocarina(["--version"], { env: { PATH: "" } });
  assertExit(result, 0);
  assert.match(result.stdout, /^ocarina \d+\.\d+\.\d+\n$/);
});

Deno.test("a misspelt command gets a did-you-mean", async () => {
  const result = await ocarina(["paly"]);
  assertExit(result, 2);
  assert.match(result.stderr, /did you mean "play"/);
});
