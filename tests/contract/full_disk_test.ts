/** A limit on the size of files stops a write half-way, as a full disk does. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { assertExit, OCARINA, run } from "../support/ocarina.ts";
import { library, SERVER } from "./support.ts";

const UNLIMITED = ["sh", "-c", 'ulimit -S -f unlimited; exec "$@"', "sh", ...SERVER];

const LIMITED = ["sh", "-c", `trap '' XFSZ; ulimit -S -f 8; exec "$@"`, "sh", ...OCARINA];

Deno.test("lock, docs, schema and init leave the old file or none, and can be run again", async () => {
  using dir = library({ "page.md": "old", "schema.json": "old" });
  await dir.expect(0, ["lock", "r.yaml"]);
  const lock = dir.read("r.yaml.lock");
  dir.change(({ tools }) => tools[0].description = "Long. ".repeat(10_000));
  const commands = [
    ["lock", "r.yaml", "--server", UNLIMITED.map((word) => `'${word}'`).join(" ")],
    ["docs", "--out", "page.md", ...UNLIMITED],
    ["schema", "--out", "schema.json"],
    ["init", "--out", "first.yaml", ...UNLIMITED],
  ];
  for (const args of commands) {
    const result = await run([...LIMITED, ...args], { cwd: dir.path });
    assertExit(result, 2);
    assert.match(result.stderr, /cannot write/);
  }
  assert.deepEqual(["r.yaml.lock", "page.md", "schema.json"].map(dir.read), [lock, "old", "old"]);
  assert.deepEqual(["first.yaml", "rondo.schema.json"].filter((name) => existsSync(join(dir.path, name))), []);
  for (const args of [...commands, ["validate", "."]]) await dir.expect(0, args);
});
