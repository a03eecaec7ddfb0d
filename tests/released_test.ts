/**
 * What a released Ocarina wrote still opens. The files in fixtures/released are as it wrote them: never write them
 * again, and add a new format version's files beside them.
 */
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { Redactor } from "../src/secrets/redactor.ts";
import { TokenFile } from "../src/mcp/oauth/token_file.ts";
import { lab } from "./support/lab.ts";
import { assertExit, OCARINA, ROOT } from "./support/ocarina.ts";
import { testStatuses } from "./support/tracker.ts";

const RELEASED = join(ROOT, "fixtures/released");
const MOCK = ["--server", [...OCARINA, "mock", "session.yaml"].map((word) => JSON.stringify(word)).join(" ")];

function released() {
  const dir = lab();
  cpSync(RELEASED, dir.path, { recursive: true });
  return dir;
}

Deno.test("version 1 baselines are compared, and an update leaves them as they are", async () => {
  using dir = released();
  const play = (flag: string) => dir.ocarina(["play", "suite.yaml", "--data", "rows.csv", flag]);
  const snap = dir.read("suite.yaml.snap");
  assertExit(await play("--snapshot"), 0);
  assertExit(await play("--update"), 0);
  assert.equal(dir.read("suite.yaml.snap"), snap);
  dir.write("suite.yaml.snap", snap.replace("tea for two", "tea for three"));
  assertExit(await play("--snapshot"), 1);
});

Deno.test("a version 2 rondo with tests matches its baselines, and an update leaves them as they are", async () => {
  using dir = released();
  const files = () => [dir.read("tests.yaml"), dir.read("tests.yaml.snap")];
  const before = files();
  const result = await dir.ocarina(["play", "tests.yaml", "--snapshot", "--output", "json"]);
  assertExit(result, 0);
  const statuses = ["ok once", "ok orders tea", "ok orders café", "ok alone", "known broken", "skipped later"];
  assert.deepEqual(testStatuses(result), statuses);
  assert.deepEqual(JSON.parse(result.stdout).remarks, []);
  assertExit(await dir.ocarina(["play", "tests.yaml", "--update"]), 0);
  assert.deepEqual(files(), before);
});

Deno.test("each kind of baseline of that rondo is compared", async () => {
  const edits = [
    ["tests.yaml", '{"open":2}', "once"],
    ["tests.yaml", "2 are open", "once"],
    ["tests.yaml", "sha256:", "once"],
    ["tests.yaml.snap", '"cups":1,"drink":"tea"}\'', "orders tea"],
    ["tests.yaml.snap", "café is on its way", "orders café"],
  ];
  for (const [file, text, test] of edits) {
    using dir = released();
    dir.write(file, dir.read(file).replace(text, `9${text}`));
    const result = await dir.ocarina(["play", "tests.yaml", "--snapshot", "--output", "json"]);
    assert.deepEqual(testStatuses(result).filter((each) => each.startsWith("failed")), [`failed ${test}`], text);
    assert.match(JSON.parse(result.stdout).failures[0], /differs from its baseline/);
  }
});

Deno.test("a version 1 recording is mocked, and a version 1 lock checks against it", async () => {
  using dir = released();
  assertExit(await dir.ocarina(["play", "session.yaml", "--snapshot", ...MOCK]), 0);
  assertExit(await dir.ocarina(["lock", "--check", "session.yaml", ...MOCK]), 0);
  dir.write("session.yaml.lock", dir.read("session.yaml.lock").replace('"say"', '"said"'));
  assertExit(await dir.ocarina(["lock", "--check", "session.yaml", ...MOCK]), 1);
});

Deno.test("a version 2 lock of a config checks exactly, and is written again as it is", async () => {
  using dir = released();
  const env = { DENO: Deno.execPath(), CATALOG_SERVER: join(ROOT, "fixtures/contract/server.ts") };
  const lock = (...flags: string[]) => dir.ocarina(["lock", "--config", "shop.json", ...flags], { env });
  const written = dir.read("shop.json.lock");
  assertExit(await lock("--check", "--exact"), 0);
  assertExit(await lock(), 0);
  assert.equal(dir.read("shop.json.lock"), written);
  for (const text of ["Look an item up", "ui://shop/item", "sha256:"]) {
    dir.write("shop.json.lock", written.replace(text, `9${text}`));
    assertExit(await lock("--check", "--exact"), 1);
  }
});

Deno.test("version 1 shard reports merge", async () => {
  using dir = released();
  for (const [command, field, count] of [["play", "passed", 6], ["load", "calls", 12]] as const) {
    const merged = await dir.ocarina(["merge", `${command}-1.json`, `${command}-2.json`, "--output", "json"]);
    assertExit(merged, 0);
    assert.equal(JSON.parse(merged.stdout)[field], count);
  }
});

Deno.test("a format 1 token file is found and read", () => {
  const host = { env: { XDG_CONFIG_HOME: RELEASED }, redactor: new Redactor() };
  const { login } = new TokenFile("https://mcp.example.com/mcp", host).read();
  assert.deepEqual([login?.access_token, login?.refresh_token], ["made-up-access", "made-up-refresh"]);
});
