import assert from "node:assert/strict";
import * as fc from "fast-check";
import { jobsOf } from "../../src/features/play/jobs.ts";
import { lab, statuses } from "../support/lab.ts";
import { assertExit, folder, OCARINA, start } from "../support/ocarina.ts";

const asserts = (name: string, value = true) => `rondo: [{name: ${name}, assert: ${value}}]`;
const JSON_OUT = ["--output", "json"];

Deno.test("a folder gives its rondos in order, without motifs and hidden folders", async () => {
  using dir = folder({
    "t/b.yml": asserts("b"),
    "t/a/deep.yaml": "rondo: [{motif: ../shared.yaml}]",
    "t/shared.yaml": asserts("shared"),
    "t/c.yaml": "rondo: [{name: c, assert: true}, {name: back, motif: d.yaml, when: false}]",
    "t/d.yaml": "rondo: [{name: d, assert: true}, {name: forth, motif: c.yaml, when: false}]",
    "t/notes.txt": "",
    ...Object.fromEntries([".git", "node_modules", "motifs"].map((name) => [`t/${name}/x.yaml`, asserts("x", false)])),
    "none/notes.txt": "",
  });
  const result = await dir.ocarina(["play", "t", "t/b.yml", ...JSON_OUT]);
  assert.deepEqual(statuses(result), ["ok shared", "ok b", "ok c", "skipped back", "ok d", "skipped forth"]);
  assertExit(await dir.ocarina(["play", "none"]), 2);
  dir.write("t/compose.yaml", "services: {}");
  const notRondo = await dir.ocarina(["play", "t"]);
  assertExit(notRondo, 2);
  assert.match(notRondo.stderr, /compose.yaml:1:1/);
});

Deno.test("--jobs plays rondos at once, and never interleaves them", async () => {
  const meets = (me: string, other: string) =>
    `rondo:
  - {name: ${me}1, run: [node, -e, "require('fs').writeFileSync('${me}', '')"]}
  - {name: ${me}2, run: [node, -e, "require('fs').statSync('${other}')"], retry: {retries: 300, delay: 50ms}}`;
  using dir = folder({ "a.yaml": meets("a", "b"), "b.yaml": meets("b", "a") });
  const result = await dir.ocarina(["play", ".", "--jobs", "2"]);
  assertExit(result, 0);
  assert.match(result.stdout.match(/\b[ab]\d\b/g)!.join(" "), /^(a1 a2 b1 b2|b1 b2 a1 a2)$/);
});

Deno.test("--bail starts no further rondo or row", async () => {
  using dir = folder({
    "a.yaml": "rondo: [{name: a, assert: n == '1'}]",
    "b.yaml": asserts("b"),
    "rows.csv": "n\n1\n2\n3\n",
  });
  const result = await dir.ocarina(["play", ".", "--data", "rows.csv", "--bail", ...JSON_OUT]);
  assert.deepEqual(statuses(result), ["ok a (row 1/3 n=1)", "failed a (row 2/3 n=2)"]);
});

Deno.test("rows share connections and have fresh variables; a row that names another server gets it", async () => {
  using dir = lab({
    "rows.csv": "n,text,where\n1,{{env.HOME}},lab\n2,007,lab\n1,x,other\n",
    "r.yaml": `server: "{{where}}"
keys: {seen: "no", text: key, over: key}
rondo:
  - {assert: seen == "no" && over == "flag" && text != "key" && !text.contains("/")}
  - {tool: count, echo: seen, expect: {equals: "{{n}}"}}`,
  });
  const result = await dir.ocarina(["play", "r.yaml", "--data", "rows.csv", "-e", "over=flag"]);
  assertExit(result, 0);
  assert.match(result.stdout, /^6 passed/m);
});

Deno.test("shards add up to the whole, with nothing twice", async () => {
  const count = (max: number) => fc.integer({ min: 1, max });
  await fc.assert(
    fc.property(count(5), count(9), count(12), fc.boolean(), (rondos, rows, shards, twice) => {
      const plans = Array.from({ length: rondos }, (_, index) => ({ source: { path: `${index}` } }));
      const units = (shard?) =>
        jobsOf(plans, twice ? ["2024-11-05", "2025-11-25"] : [], rows, shard).flatMap((job) =>
          job.rows.map((row) => `${job.name} ${row}`)
        );
      const shares = Array.from({ length: shards }, (_, index) => units({ index: index + 1, count: shards }));
      assert.deepEqual(shares.flat().sort(), units().sort());
      assert.ok(shares[0].length - shares.at(-1)!.length <= 1);
    }),
    { seed: 1 },
  );
  using dir = folder({ "a.yaml": asserts("a") });
  for (const shard of ["0/2", "3/2", "2", "1/0"]) {
    assertExit(await dir.ocarina(["play", "a.yaml", "--shard", shard]), 2);
  }
});

Deno.test("--watch plays again when a motif, the data or the folder changes, and outlives an error", async () => {
  using dir = folder({
    "t/a.yaml": "rondo: [{motif: ../m.yaml}, {name: 'row {{n}}', assert: true}]",
    "m.yaml": asserts("first"),
    "rows.csv": "n\n1\n",
  });
  const watching = start([...OCARINA, "play", "t", "--watch", "--data", "rows.csv"], { cwd: dir.path });
  await watching.seen(/watching/);
  for (
    const [path, text, shown] of [
      ["m.yaml", "rondo: [{asert: true}]", /did you mean "assert"/],
      ["m.yaml", asserts("second"), /second/],
      ["rows.csv", "n\n22\n", /row 22/],
      ["t/b.yaml", asserts("third"), /third/],
    ] as const
  ) {
    dir.write(path, text);
    await watching.seen(shown);
  }
  watching.child.kill("SIGINT");
  assertExit(await watching.done, 130);
});
