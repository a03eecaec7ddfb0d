/** A limit on the size of files kills a process in the middle of a write, at a byte of our choice. */
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { hello } from "../support/clients.ts";
import { OCARINA, run } from "../support/ocarina.ts";
import { library, SERVER } from "./support.ts";

const UNLIMITED = ["sh", "-c", 'ulimit -S -f unlimited; exec "$@"', "sh", ...SERVER];

/** Runs Ocarina until a file passes 20 KiB. */
async function killed(cwd: string, args: string[], stdin = "") {
  const result = await run(["sh", "-c", 'ulimit -c 0; ulimit -S -f 40; exec "$@"', "sh", ...OCARINA, ...args], {
    cwd,
    stdin,
  });
  assert.notEqual(result.code, 0, result.text);
}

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
  for (const args of commands) await killed(dir.path, args);
  assert.deepEqual(["r.yaml.lock", "page.md", "schema.json"].map(dir.read), [lock, "old", "old"]);
  assert.deepEqual(["first.yaml", "rondo.schema.json"].filter((name) => existsSync(join(dir.path, name))), []);
  for (const args of [...commands, ["validate", "."]]) await dir.expect(0, args);
});

Deno.test("record leaves a rondo and a wire file of whole calls, and the next run clears up", async () => {
  using dir = library();
  const session = (count: number, text: string) =>
    [
      { method: "initialize", params: hello() },
      ...Array(count).fill({ method: "tools/call", params: { name: "lend_book", arguments: { id: 1, to: text } } }),
    ].map((each, id) => `${JSON.stringify({ jsonrpc: "2.0", id, ...each })}\n`).join("");
  // YAML spells DEL in more bytes than JSON does, so there it is the rondo that reaches the limit first.
  for (const text of ["é".repeat(700), "\x7f".repeat(400)]) {
    await killed(dir.path, ["record", "s.yaml", ...UNLIMITED], session(30, text));
    assert.match(dir.read("s.yaml.wire"), /\}\n$/);
    assert.match((await dir.expect(0, ["play", "s.yaml", "--snapshot"])).stdout, /^(\d\d|[89]) passed/m);
  }
  await dir.ocarina(["record", "s.yaml", ...SERVER], { stdin: session(1, "x") });
  assert.deepEqual(readdirSync(dir.path).filter((name) => name.startsWith(".")), []);
});
