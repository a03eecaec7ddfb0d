import assert from "node:assert/strict";
import { assertExit, folder, npmServer, serverBlock } from "../support/ocarina.ts";

const RONDOS = {
  "suite/a.yaml": `rondo: [{name: a, assert: "true"}]`,
  "suite/b.yaml": `rondo: [{name: b, assert: "1 == 2", ignore_errors: true}]`,
  "suite/c.yaml": `rondo: [{name: c, assert: "1 == 2"}]`,
};

/** Plays each shard, and gives the reports' names. */
async function shards(dir: ReturnType<typeof folder>, args: string[], count: number, prefix = "s") {
  const names = Array.from({ length: count }, (_, index) => `${prefix}${index + 1}.json`);
  for (const [index, name] of names.entries()) {
    await dir.ocarina(["play", ...args, "--shard", `${index + 1}/${count}`, "--report", `json=${name}`]);
  }
  return names;
}

function withoutTimes(json: string) {
  const { steps, started_at: _start, duration_ms: _time, remarks: _remarks, ...rest } = JSON.parse(json);
  return { ...rest, steps: steps.map((step) => ({ ...step, duration_ms: 0 })) };
}

Deno.test("merged shards are the whole run, also where some have nothing to do", async () => {
  using dir = folder(RONDOS);
  const whole = await dir.ocarina(["play", "suite", "--output", "json"]);
  for (const count of [1, 2, 5]) {
    const merged = await dir.ocarina(["merge", ...(await shards(dir, ["suite"], count)).reverse(), "--output", "json"]);
    assertExit(merged, 1);
    assert.deepEqual(withoutTimes(merged.stdout), withoutTimes(whole.stdout));
  }
});

Deno.test("shards of data rows become one suite, with each row's diff, request and reply", async () => {
  using dir = folder({
    "rows.csv": "word,wanted\none,one\ntwo,2\nthree,three\n",
    "a.yaml": `server: ${serverBlock(npmServer("everything"))}
rondo: [{tool: echo, args: {message: "{{word}}"}, expect: {equals: "Echo: {{wanted}}"}}]`,
  });
  const names = await shards(dir, ["a.yaml", "--data", "rows.csv"], 2);
  const merged = await dir.ocarina(["merge", ...names, "--report", "junit=r.xml", "--report", "html=r.html"]);
  assertExit(merged, 1);
  assert.match(
    merged.stdout,
    /expected {2}Echo: 2\n.*actual {4}Echo: two\n[^]*\n2 passed, 1 failed, 0 skipped in \S+\n$/,
  );
  assert.equal(dir.read("r.xml").match(/<testsuite /g)!.length, 1);
  assert.deepEqual(dir.read("r.xml").match(/row \d/g), ["row 1", "row 2", "row 3"]);
  assert.equal(dir.read("r.html").match(/<h4>request<\/h4>/g)!.length, 3);
});

Deno.test("rows merge by their number, whatever the steps are named, and so do released shards, which have none", async () => {
  using dir = folder({ "rows.csv": "n\na\nb\nc\n", "a.yaml": `rondo: [{name: "x (row 9/9 y)", assert: n != ""}]` });
  const names = await shards(dir, ["a.yaml", "--data", "rows.csv"], 2);
  const mergedRows = async () => (await dir.ocarina(["merge", ...names])).stdout.match(/n=\w/g);
  assert.deepEqual(await mergedRows(), ["n=a", "n=b", "n=c"]);

  for (const name of names) {
    dir.write(
      name,
      dir.read(name).replace(/"(row|hasRowField)": \w+,/g, "").replace(/,\s*"hasRowField": true/, "").replaceAll(
        " (row 9/9 y)",
        "",
      ),
    );
    assert.doesNotMatch(dir.read(name), /"row"|hasRowField/);
  }
  assert.deepEqual(await mergedRows(), ["n=a", "n=b", "n=c"]);
});

Deno.test("a shard's exit status is the merged one", async () => {
  using dir = folder({ ...RONDOS, "suite/d.yaml": "server: {command: no-such-program-here}\nrondo: [{tool: t}]" });
  assertExit(await dir.ocarina(["merge", ...await shards(dir, ["suite"], 2)]), 3);
  assertExit(await dir.ocarina(["merge", ...await shards(dir, ["suite/a.yaml", "suite/b.yaml"], 2)]), 0);
});

Deno.test("a missing, repeated, foreign or damaged shard is exit 2, in the report too", async () => {
  using dir = folder(RONDOS);
  await shards(dir, ["suite"], 3);
  await shards(dir, ["suite"], 2, "half");
  await shards(dir, ["suite/a.yaml", "suite/b.yaml"], 2, "other");
  await dir.ocarina(["play", "suite", "--report", "json=whole.json"]);
  await dir.ocarina(["play", "absent.yaml", "--shard", "2/2", "--report", "json=broken.json"]);
  const text = dir.read("s3.json");
  dir.write("cut.json", text.slice(0, 200));
  dir.write("empty.json", "");
  dir.write("foreign.json", '{"ok": true, "steps": []}');
  dir.write("beyond.json", text.replace('"index": 3', '"index": 4'));
  dir.write("checked.json", text.replaceAll('"command": "play"', '"command": "check"'));
  dir.write("newer.json", text.replace('"format_version": 1', '"format_version": 2'));
  dir.write("typed.json", text.replaceAll('"status": "failed"', '"status": "red"'));
  dir.write("edited.json", text.replaceAll('"status": "failed"', '"status": "ok"'));
  dir.write("emptied.json", dir.read("s1.json").replace('"cases": [', '"cases": [], "lost": ['));
  const wrong: [string, RegExp][] = [
    ["emptied s2 s3", /its total and its steps disagree/],
    ["s1 s3", /shard 2\/3 is missing/],
    ["s2", /shards 1\/3, 3\/3 are missing/],
    ["s1 s2 s2 s3", /shard 2\/3 is given twice/],
    ["s1 half2", /half2.json is shard 2\/2, and s1.json is shard 1\/3/],
    ["half1 other2", /shards of different runs/],
    ["whole", /whole.json is not the report of a shard/],
    ["half1 broken", /broken.json is not the report of a shard\n.*absent.yaml/],
    ["s1 s2 cut", /cut.json is not JSON, or is cut short/],
    ["empty absent", /it is empty[^]*cannot read absent.json/],
    ["foreign", /not one of Ocarina's JSON reports/],
    ["beyond", /there is no shard 4\/3/],
    ["s1 s2 checked", /checked.json is from check, and s1.json is from play/],
    ["newer", /format version 2/],
    ["s1 s2 typed", /damaged at run\/suites\/0\/cases\/0\/status/],
    ["s1 s2 edited", /its exit and its steps disagree/],
    ["", /merge needs/],
  ];
  for (const [names, message] of wrong) {
    const result = await dir.ocarina(["merge", ...names.match(/\w+/g)?.map((n) => `${n}.json`) ?? [], "--output=json"]);
    assertExit(result, 2);
    assert.match(result.stderr, message);
    assert.equal(JSON.parse(result.stdout).failed, 1);
  }
});

Deno.test("a report that PowerShell saved as UTF-16 merges", async () => {
  using dir = folder(RONDOS);
  await shards(dir, ["suite/a.yaml"], 1);
  dir.write("s1.json", Buffer.from(`\ufeff${dir.read("s1.json").replaceAll("\n", "\r\n")}`, "utf16le"));
  assert.match((await dir.ocarina(["merge", "s1.json"])).stdout, /^1 passed, 0 failed/m);
});
