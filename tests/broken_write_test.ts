import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { KETTLE, scripted, SHOP } from "./eval/scripted_model.ts";
import { LAB, lab } from "./support/lab.ts";
import { assertExit, OCARINA, run } from "./support/ocarina.ts";

/** Runs a command whose writing breaks off where a file reaches 8 blocks. */
const brokenOff = (args: string[], cwd: string) =>
  run(["sh", "-c", 'ulimit -c 0; ulimit -S -f 8; exec "$@"', "sh", ...OCARINA, ...args], { cwd });

/** Goes before a server's command, which would inherit that limit. */
const UNLIMITED = ["sh", "-c", 'ulimit -S -f unlimited; exec "$@"', "sh"];

const ITEMS = JSON.stringify([...Array(60).keys()]);
const FILES = {
  "t/inline.yaml": 'server: lab\nrondo: [{tool: say, args: {text: "{{text}}"}}]\n',
  "t/loop.yaml": `server: lab\nrondo: [{loop: ${ITEMS}, name: "{{text}}", tool: say, args: {text: "{{text}}"}}]\n`,
};

for (
  const [file, words] of [
    ["t/inline.yaml", "play t/inline.yaml --update"],
    ["t/loop.yaml.snap", "play t/loop.yaml --update"],
    ["r.xml", "play t/loop.yaml --report junit=r.xml"],
    ["r.html", "load t/loop.yaml --iterations 1 --report html=r.html"],
  ]
) {
  Deno.test(`${words}, broken off as it writes, leaves the old file and troubles no later run`, async () => {
    using dir = lab(FILES);
    const saying = (text: string) => [...words.split(" "), "-e", `text=${text}`];
    assertExit(await dir.ocarina(saying("old")), 0);
    const old = dir.read(file), long = "new".repeat(4000);
    assert.notEqual((await brokenOff(saying(long), dir.path)).code, 0);
    assert.equal(dir.read(file), old);
    // What a kill at that moment leaves behind.
    dir.write(file.replace(/[^/]+$/, ".$&.abc123.tmp"), old.slice(0, 20));
    assertExit(await dir.ocarina(["play", "t", "-e", "text=x"]), 0);
    assertExit(await dir.ocarina(saying(long)), 0);
    assert.notEqual(dir.read(file), old);
  });
}

const LONG = "word ".repeat(2000);

/** The files in a folder, but for the hidden ones that a broken write may leave. */
const visibleFiles = (folder: string) => readdirSync(folder).filter((name) => !name.startsWith("."));

Deno.test("hum --save, broken off as it writes, leaves the rondo, and the next call is added", async () => {
  using dir = lab();
  const save = (text: string) => ["hum", "--save", "r.yaml", "lab", "--", "say", `text=${text}`];
  assertExit(await dir.ocarina(save("old")), 0);
  const old = dir.read("r.yaml");
  assert.notEqual((await brokenOff(save(LONG), dir.path)).code, 0);
  assert.equal(dir.read("r.yaml"), old);
  assertExit(await dir.ocarina(save("new")), 0);
  assert.match((await dir.ocarina(["play", "r.yaml"])).stdout, /2 passed/);
});

Deno.test("fuzz --save, broken off as it writes, leaves the earlier findings", async () => {
  using dir = lab();
  // A finding has the server's command line, so a long word in it makes a long file.
  const flags = "fuzz --save found --allow crash --tool crash --calls 10 --seed 1".split(" ");
  const fuzz = (word: string) => [...flags, ...UNLIMITED, ...LAB, word];
  const findings = () => visibleFiles(join(dir.path, "found")).map((name) => dir.read(`found/${name}`));
  assertExit(await dir.ocarina(fuzz("short")), 1);
  const old = findings();
  assert.ok(old.length > 0);
  await brokenOff(fuzz(LONG), dir.path);
  assert.deepEqual(findings(), old);
  assertExit(await dir.ocarina(fuzz(LONG)), 1);
  assert.deepEqual(findings().map((text) => text.length > LONG.length), old.map(() => true));
});

for (const flag of ["--artifacts", "--freeze"]) {
  Deno.test(`eval ${flag}, broken off as it writes, leaves no part of a file`, async () => {
    const turns = [KETTLE, "48.75"];
    await using model = scripted([...turns, ...turns]);
    const server = [...UNLIMITED, ...SHOP, LONG];
    const args = ["eval", "--model", "m", "--base-url", model.url, flag, "out", "questions.yaml", ...server];
    assert.notEqual((await brokenOff(args, model.path)).code, 0);
    assert.equal(model.requests.length, turns.length);
    assert.deepEqual(visibleFiles(join(model.path, "out")), []);
    assertExit(await model.ocarina(args), 0);
    assert.equal(visibleFiles(join(model.path, "out")).length, 1);
  });
}
