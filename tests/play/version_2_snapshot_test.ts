import assert from "node:assert/strict";
import { assertExit, folder } from "../support/ocarina.ts";
import { onTracker, testStatuses } from "../support/tracker.ts";

const SNAPSHOT = ["play", "r.yaml", "--snapshot"];
const UPDATE = ["play", "r.yaml", "--update"];

Deno.test("version 2 also compares the text beside structured content, and binary content", async () => {
  for (
    const step of ["{tool: summary}", "{tool: picture}", "{tool: summary, loop: [1]}", "{tool: picture, loop: [1]}"]
  ) {
    using dir = folder({ "r.yaml": onTracker(`rondo: [${step}]\n`).replace("version: 2", "version: 1") });
    const changed = { env: { FLAVOR: "spicy" } };
    assertExit(await dir.ocarina(UPDATE), 0);
    assertExit(await dir.ocarina(SNAPSHOT, changed), 0);
    dir.write("r.yaml", dir.read("r.yaml").replace("version: 1", "version: 2"));
    const lacking = await dir.ocarina(SNAPSHOT);
    assertExit(lacking, 1);
    assert.match(lacking.stdout, /content beside the output differs[^]*--update; leave out what always varies/);
    assertExit(await dir.ocarina(UPDATE), 0);
    assertExit(await dir.ocarina(SNAPSHOT), 0);
    assertExit(await dir.ocarina(SNAPSHOT, changed), 1);
  }
});

Deno.test("baselines belong to their test, whatever is selected, and a known bug gets none", async () => {
  const create = (title) => `{tool: create_issue, args: {title: ${title}}, snapshot: {ignore: id}}`;
  using dir = folder({
    "r.yaml": onTracker(`
setup: [${create("shared")}]
before_each: [${create("each")}]
tests:
  - {name: one, loop: [x], steps: [${create("a")}]}
  - {name: two, loop: [x], isolate: true, steps: [${create("a")}]}
  - {name: inline, steps: [${create("b")}]}
  - {name: bug, known_bug: x, steps: [{tool: summary}, {tool: summary, expect: {json: {open: "{{open}}"}}}]}
keys: {open: 1}
`),
  });
  assertExit(await dir.ocarina(UPDATE), 0);
  const snap = dir.read("r.yaml.snap");
  const calls = snap.match(/(?<=call: .).*(?= > tool)/g);
  assert.deepEqual(calls, [
    "inline > before_each",
    "one > [x]",
    "one > before_each > [x]",
    "two > [x]",
    "two > before_each > [x]",
    "two > setup",
  ]);
  assert.equal(dir.read("r.yaml").match(/result:/g).length, 2);
  assert.doesNotMatch(dir.read("r.yaml") + snap, /type: content|content:/);
  for (const selection of [[], ["-k", "two"], ["-k", "inline"]]) {
    assertExit(await dir.ocarina([...SNAPSHOT, ...selection]), 0);
  }
  assertExit(await dir.ocarina([...UPDATE, "-k", "one"]), 0);
  assert.equal(dir.read("r.yaml.snap"), snap);
  // The missing baseline must not keep a fixed bug known.
  const fixed = await dir.ocarina([...SNAPSHOT, "-k", "bug", "-e", "open=0", "--output", "json"]);
  assert.deepEqual(testStatuses(fixed), ["failed bug"]);
});

Deno.test("a loop that lost an item fails, also beside a skipped test, whose own baselines stay", async () => {
  const looped = (name, more) => `  - {name: ${name}, ${more}, steps: [{tool: count_issues}]}\n`;
  using dir = folder({ "r.yaml": onTracker(`tests:\n${looped("a", "loop: [1, 2]")}${looped("b", "loop: [1]")}`) });
  assertExit(await dir.ocarina(UPDATE), 0);
  dir.write("r.yaml", onTracker(`tests:\n${looped("a", "loop: [1]")}${looped("b", "loop: [1], skip: later")}`));
  const lost = await dir.ocarina(SNAPSHOT);
  assertExit(lost, 1);
  assert.match(lost.stdout, /no longer makes 1 call[^]*a > \[2\]/);
  assertExit(await dir.ocarina(UPDATE), 0);
  assert.deepEqual(dir.read("r.yaml.snap").match(/\w > \[\d\]/g), ["a > [1]", "b > [1]"]);
});

Deno.test("a skipped test or a known bug keeps its own baselines, and hides no lost item of another test", async () => {
  const step = (items: string) =>
    `{tool: create_issue, loop: ${items}, args: {title: "{{item}}"}, snapshot: {ignore: id}}`;
  const suite = (items: string, other: string) =>
    onTracker(`tests:\n  - {name: titles, steps: [${step(items)}]}\n  - {name: other, ${other}}\n`);
  const leftOut = [
    `skip: later, steps: [${step("[z]")}]`,
    `known_bug: x, steps: [{assert: "false"}, ${step("[z]")}]`,
    `steps: [{assert: "true"}, {when: "false", block: [${step("[z]")}]}]`,
  ];
  for (const other of leftOut) {
    using dir = folder({ "r.yaml": suite("[a, b]", `steps: [${step("[z]")}]`) });
    assertExit(await dir.ocarina(UPDATE), 0);
    dir.write("r.yaml", suite("[a]", other));
    const lost = await dir.ocarina(SNAPSHOT);
    assertExit(lost, 1);
    assert.match(lost.stdout, /a loop no longer makes 1 call[^]*titles > \[b\]/);
    assertExit(await dir.ocarina(UPDATE), 0);
    assert.deepEqual(dir.read("r.yaml.snap").match(/\w+ > \[\w\]/g), ["other > [z]", "titles > [a]"]);
    assertExit(await dir.ocarina(SNAPSHOT), 0);
  }
});

Deno.test("the baselines of setup stay while every test that shares it is skipped", async () => {
  const suite = (mark: string) =>
    onTracker(`setup: [{tool: count_issues, loop: [1]}]
tests:
  - {name: shared, ${mark} steps: [{assert: "true"}]}
  - {name: alone, isolate: true, steps: [{assert: "true"}]}
`);
  using dir = folder({ "r.yaml": suite("") });
  assertExit(await dir.ocarina(UPDATE), 0);
  const snap = dir.read("r.yaml.snap");
  dir.write("r.yaml", suite("skip: later,"));
  assertExit(await dir.ocarina(SNAPSHOT), 0);
  assertExit(await dir.ocarina(UPDATE), 0);
  assert.equal(dir.read("r.yaml.snap"), snap);
});
