import assert from "node:assert/strict";
import { assertExit, npmServer, ocarina } from "../support/ocarina.ts";
import { audit, auditIn, jsonFolder, serverOf, tool } from "./support.ts";

const TWO_HIDDEN = { tools: ["one", "two"].map((name) => tool(name, { description: "a\u202eb" })) };

for (const [name, ...args] of [["everything"], ["filesystem", "."], ["memory"]] as const) {
  Deno.test(`server-${name} is clean, and is only asked for its lists`, async () => {
    const result = await ocarina(["audit", "--strict", "--trace", ...npmServer(name, ...args)]);
    assertExit(result, 0);
    const methods = Array.from(result.stderr.matchAll(/--> .*?"method":"([^"]+)"/g), ([, method]) => method);
    assert.ok(methods.includes("tools/list"));
    assert.deepEqual(methods.filter((method) => !/\/list$|initialize|discover/.test(method)), []);
  });
}

Deno.test("a baseline excuses only the findings that it names, and says what now passes", async () => {
  const run = (known: string) => audit(TWO_HIDDEN, ["--baseline", "known.txt"], { "known.txt": known });
  const partly = await run("hidden-text:one");
  assertExit(partly, 1);
  assert.deepEqual(partly.findings.map(({ known }) => known), [true, undefined]);
  const all = await run("- hidden-text\n- secret:one\n- openai-hints");
  assertExit(all, 0);
  assert.deepEqual(all.report.now_passing, ["secret:one"]);
  assert.match(all.stdout, /secret:one is in the baseline, and now passes[^]*1 known failure/);
  const typo = await run("\nhiden-text");
  assertExit(typo, 2);
  assert.match(typo.stderr, /known\.txt:2[^]*did you mean "hidden-text"/);
});

Deno.test("every report has the findings, with nothing invisible in it", async () => {
  using dir = jsonFolder({ "a.json": TWO_HIDDEN });
  const formats = ["junit", "markdown", "html"];
  const flags = formats.flatMap((format) => ["--report", `${format}=${format}.out`]);
  const result = await auditIn(dir, [...flags, "--quiet", ...serverOf("a.json")], { GITHUB_ACTIONS: "true" });
  assertExit(result, 1);
  assert.match(result.stdout, /^::error title=hidden-text::/m);
  assert.doesNotMatch(result.stdout, /Tokens|PASS/);
  for (const text of formats.map((format) => dir.read(`${format}.out`))) {
    assert.match(text, /two.{1,6} has a direction override/);
    assert.doesNotMatch(text, /\u202e/);
  }
});

Deno.test("a list that cannot be read is no clean audit", async () => {
  assertExit(await audit({ tools: [tool("a")], exitsOn: "prompts/list" }), 1);
  assertExit(await audit({ tools: [{ description: "It has no name." }] }), 1);
  assertExit(await audit({ exitsOn: "initialize" }), 3);
});

Deno.test("resources that cannot be listed fail, hide no other finding, and can be in a baseline", async () => {
  const refuses = "resources/list";
  const poisoned = await audit({ tools: [tool("a", { title: "\u202e" })], refuses });
  assert.deepEqual(poisoned.found, ["hidden-text:a", "unlisted-resources:resources"]);
  assert.match(poisoned.stdout, /the database is down/);
  assertExit(await audit({ refuses }), 1);
  const withBaseline = (definitions: object) =>
    audit(definitions, ["--baseline", "known.txt"], { "known.txt": "unlisted-resources\nhidden-text:db://a" });
  const known = await withBaseline({ refuses });
  assertExit(known, 0);
  assert.deepEqual(known.report.now_passing, []);
  assert.deepEqual((await withBaseline({})).report.now_passing, ["unlisted-resources", "hidden-text:db://a"]);
  assertExit(await withBaseline({ refuses: "tools/list" }), 1);
  assertExit(await withBaseline({ exitsOn: "resources/list" }), 1);
});

Deno.test("a wrong command line is exit 2", async () => {
  using dir = jsonFolder({ "a.json": {} });
  const server = serverOf("a.json");
  const lines = [
    [],
    ["--profile", "acme", ...server],
    ["--max-tokens", "0", ...server],
    ["--manifest", "missing.json", ...server],
    ["--manifest", "a.json", "--report", "json=a.json", ...server],
    [...server, "--strict"],
    [...server, "--max-tokens", "1"],
  ];
  for (const words of lines) assertExit(await dir.ocarina(["audit", ...words]), 2);
});
