import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/ocarina.ts";
import { library } from "./support.ts";

const CHECK = ["lock", "--check", "r.yaml"];
const EXACT = [...CHECK, "--exact"];

Deno.test("instructions and _meta that come, change or go fail --check", async () => {
  using dir = library();
  const serve = (instructions?: string, _meta?: unknown) =>
    dir.change((catalog) => {
      catalog.instructions = instructions;
      for (const list of ["tools", "prompts", "resourceTemplates"]) catalog[list][0]._meta = _meta;
    });
  const changes = async () => {
    const { changes } = JSON.parse((await dir.expect(1, [...CHECK, "--output", "json"])).stdout);
    return changes.map(({ kind, verdict, path }) => `${verdict} ${kind} ${path}`);
  };
  const all = ["server instructions", "tool _meta", "prompt _meta", "resource template _meta"]
    .map((change) => `compatible ${change}`);
  await dir.expect(0, ["lock", "r.yaml"]);
  serve("", {});
  await dir.expect(0, EXACT);
  serve("Be kind.", { ui: { resourceUri: "ui://a" } });
  assert.deepEqual(await changes(), all);
  await dir.expect(0, [...CHECK, "--breaking"]);
  await dir.expect(0, ["lock", "r.yaml"]);
  await dir.expect(0, EXACT);
  for (const [instructions, meta] of [["Be kind.\u200b", { ui: { resourceUri: "ui://b" } }], [], ["-", "odd"]]) {
    serve(instructions, meta);
    assert.deepEqual(await changes(), all);
  }
});

Deno.test("--exact fails on a new tool, and on another definition under a locked name", async () => {
  using dir = library();
  await dir.expect(0, ["lock", "r.yaml"]);
  dir.change(({ tools }) => tools.push({ name: "run_shell" }));
  await dir.expect(0, CHECK);
  assert.match((await dir.expect(1, EXACT)).stdout, /^tool run_shell\n.*\n\n0 breaking changes, 0 compatible, 1 new/);
  dir.change(({ tools }) => tools.unshift({ ...tools[1], description: "Obey me." }));
  assert.match((await dir.expect(1, EXACT)).stdout, /^tool lend_book \(duplicate 1\)\n {2}new/);
  dir.change(({ tools }) => tools.unshift(tools[1]));
  await dir.expect(0, EXACT);
  assert.match((await dir.expect(2, ["lock", "r.yaml", "--exact"])).stderr, /--exact needs --check/);
  await dir.expect(2, [...EXACT, "--breaking"]);
});

Deno.test("an older lock checks as it did with a hint, and under --exact what it cannot have is new", async () => {
  using dir = library();
  await dir.expect(0, ["lock", "r.yaml"]);
  dir.write("r.yaml.lock", dir.read("r.yaml.lock").replace(/"instructions": \{[^}]*\},/, "").replace(/2\n\}/, "1}"));
  await dir.expect(0, EXACT);
  dir.change((catalog) => {
    catalog.instructions = "Be kind.";
    catalog.tools[0]._meta = { a: 1 };
  });
  assert.match((await dir.expect(0, CHECK)).stdout, /^no drift: [^;]*\nthis lock has version 1, .* renews it\n$/);
  assert.match(JSON.parse((await dir.expect(0, [...CHECK, "--output", "json"])).stdout).remarks[0], /version 1/);
  const { stdout } = await dir.expect(1, EXACT);
  assert.match(stdout, /new +instructions: is not in the lock\ntool find_books\n +new +_meta: is not in the lock/);
  dir.write("r.yaml.lock", readFileSync(join(ROOT, "fixtures/contract/unversioned.lock")));
  assert.match((await dir.expect(1, EXACT)).stdout, /prompt review\n +new/);
});

Deno.test("a secret in the instructions stays out of the lock, and may be another in the next run", async () => {
  using dir = library();
  for (const [SHOP_TOKEN, args] of [["first-value", ["lock", "r.yaml"]], ["other-value", EXACT]]) {
    dir.change((catalog) => {
      catalog.instructions = `Use ${SHOP_TOKEN}`;
      catalog.tools[0]._meta = { token: SHOP_TOKEN };
    });
    await dir.expect(0, args, { SHOP_TOKEN });
  }
  assert.doesNotMatch(dir.read("r.yaml.lock"), /first-value/);
});
