/** `deno task compile` holds the program as Deno runs it. The release workflow runs all of tests/ that way. */
import assert from "node:assert/strict";
import { assertExit, ROOT, run } from "../../support/ocarina.ts";

const FILES = ["golden_test.ts", "play/npm_servers_test.ts", "mcp/revisions_test.ts"].map((name) => `tests/${name}`);

Deno.test("the binary's tests also pass with the program run by Deno from source", async () => {
  const test = [Deno.execPath(), "test", "-A", "--no-check", "--parallel", ...FILES];
  const result = await run(test, { cwd: ROOT, env: { OCARINA_BINARY: "source", NO_COLOR: "1" }, timeoutMs: 600_000 });
  assertExit(result, 0);
  assert.match(result.stdout, /\d\d passed.* 0 failed/);
});
