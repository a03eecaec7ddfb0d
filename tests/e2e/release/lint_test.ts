import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "js-yaml";
import { blocksOf } from "../../support/manual.ts";
import { assertExit, folder, ocarina, ROOT, run } from "../../support/ocarina.ts";
import { apt, conda, must } from "../support/install.ts";

await apt("shellcheck", "git");
const actionlint = join(await conda("actionlint", "actionlint"), "actionlint");
const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
const WORKFLOWS = readdirSync(join(ROOT, ".github/workflows")).map((name) => `.github/workflows/${name}`);

Deno.test("shellcheck passes every shell script, and bash's completion", async () => {
  const scripts = (await must(["git", "ls-files", "*.sh", ".ci/run"], { cwd: ROOT })).trim().split("\n");
  assert.ok(scripts.includes("install.sh"));
  assertExit(await run(["shellcheck", ...scripts], { cwd: ROOT }), 0);
  assertExit(
    await run(["shellcheck", "--shell=bash", "-"], { stdin: (await ocarina(["completion", "bash"])).stdout }),
    0,
  );
});

Deno.test("actionlint passes the workflows, and the manual's against action.yml", async () => {
  assertExit(await run([actionlint, ...WORKFLOWS], { cwd: ROOT }), 0);
  const blocks = ["docs/guides/ci.md", "docs/guides/vet.md"].flatMap((page) => blocksOf(page, "yaml"));
  const recipes = blocks.map(({ text }) => text).filter((text) => text.startsWith("# .github/workflows/"));
  assert.ok(recipes.length >= 2);
  using files = folder({ "action.yml": read("action.yml"), ".git/HEAD": "" });
  recipes.forEach((text, index) =>
    files.write(`.github/workflows/${index}.yml`, text.replaceAll(/OWNER\/REPO@\S+/g, "./"))
  );
  assertExit(await run([actionlint], { cwd: files.path }), 0);
});

Deno.test("the workflows run every lane, and only the jobs that publish may write", () => {
  const lanes = readdirSync(join(ROOT, "tests/e2e")).filter((name) => name !== "support").sort();
  assert.deepEqual(load(read(".github/workflows/e2e.yml")).jobs.lane.strategy.matrix.lane.toSorted(), lanes);
  const raised = WORKFLOWS.flatMap((path) => {
    const { permissions, jobs } = load(read(path));
    assert.deepEqual(permissions, { contents: "read" });
    return Object.entries(jobs).filter(([, job]) => job.permissions).map(([name, job]) => [name, job.permissions]);
  });
  assert.deepEqual(raised, [["publish", { contents: "write" }], ["npm", { "id-token": "write" }], ["pypi", {
    "id-token": "write",
  }]]);
});
