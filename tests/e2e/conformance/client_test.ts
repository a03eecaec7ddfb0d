/** The official runner, with the binary as its client. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { assertExit, folder } from "../../support/ocarina.ts";
import { officialRunner } from "../support/official_runner.ts";

/** How many scenarios each revision requires. docs/reference/oauth.md gives these counts. */
const REQUIRED = { "2025-11-25": 18, "2026-07-28": 32 };

/** What the runner also tries, and does not score. */
const UNSCORED = 7;

const baseline = readFileSync(join(import.meta.dirname!, "baselines/client.txt"), "utf8").match(/^auth\/\S+/gm)!;

for (const [revision, required] of Object.entries(REQUIRED)) {
  Deno.test(`as a client, Ocarina passes every scenario that ${revision} requires`, async () => {
    using turns = folder();
    const adapter = [join(import.meta.dirname!, "client_adapter.ts"), join(turns.path, "lock")];
    const command = [Deno.execPath(), "run", "-A", "--quiet", "--no-config", "--no-lock", ...adapter]
      .map((word) => `'${word}'`).join(" ");
    const run = await officialRunner([
      "client",
      "--command",
      command,
      "--requirements",
      revision,
      "--timeout",
      "500000",
    ]);
    const faults = run.checks.filter(({ status }) => status === "FAILURE" || status === "WARNING");
    assert.deepEqual(faults.filter(({ scenario }) => !baseline.includes(scenario)), []);
    assertExit(run, 0);
    const scenarios = (mark: string) => [...run.text.matchAll(RegExp(`^${mark} (\\S+): \\d+ passed`, "gm"))];
    assert.deepEqual(scenarios("✗").map(([, name]) => name).sort(), baseline.toSorted());
    assert.equal(scenarios("✓").length, required + UNSCORED - baseline.length);
  });
}
