/** What stays as it was when a command writes a file: a log behind stdout, the owner, and links. */
import assert from "node:assert/strict";
import { chmodSync, chownSync, lstatSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { bareClient } from "./support/clients.ts";
import { LAB, lab } from "./support/lab.ts";
import { assertExit, OCARINA, run } from "./support/ocarina.ts";

const FILES = { "r.yaml": "server: lab\nrondo:\n  - {tool: count}\n  - {loop: [a], tool: count}\n" };

/** Each command, with the path that it writes, and a pattern for what it writes there. */
const WRITERS: [args: (path: string) => string[], content: RegExp][] = [
  [(path) => ["play", "r.yaml", "--report", `junit=${path}`], /<testsuites[^]*<\/testsuites>/],
  [(path) => ["lock", "r.yaml", "--out", path], /"version": 2/],
  [(path) => ["docs", "--out", path, ...LAB], /### say/],
  [(path) => ["schema", "--out", path], /"\$schema"/],
];

const shell = (line: string, args: string[], cwd: string) =>
  run(["sh", "-c", line, "sh", ...OCARINA, ...args], { cwd });

/** Only root can give a file away. Any other user can still give it one of their own groups. */
async function otherOwner(): Promise<[uid: number, gid: number]> {
  const groups = (await run(["id", "-G"])).stdout.trim().split(" ").map(Number);
  return Deno.uid() === 0 ? [1234, 5678] : [Deno.uid()!, groups.at(-1)!];
}

Deno.test("a file that is named by its descriptor is appended to", async () => {
  using dir = lab(FILES);
  for (const [args, content] of WRITERS) {
    dir.write("log", "before\n");
    assertExit(await shell('{ "$@" && echo after; } >> log', args("/dev/stdout"), dir.path), 0);
    assert.match(dir.read("log"), new RegExp(`^before\n[^]*${content.source}[^]*after\n$`));
  }
  const [[report]] = WRITERS;
  symlinkSync("/dev/stdout", join(dir.path, "link"));
  for (const [path, redirect] of [["link", "> log"], ["/dev/stderr", "> log 2>&1"], ["/dev/fd/3", ">> log 3>> log"]]) {
    dir.write("log", "");
    assertExit(await shell(`{ echo before; "$@" && echo after; } ${redirect}`, report(path), dir.path), 0);
    assert.match(dir.read("log"), /^before\n[^]*2 passed[^]*<\/testsuites>\nafter\n$/, path);
  }
  assert.match((await dir.ocarina(report("/dev/stdout"))).stdout, /2 passed[^]*<testsuites/);
  const recorded = await shell('"$@" >> log', ["record", "link", ...LAB], dir.path);
  assertExit(recorded, 2);
  assert.match(recorded.stderr, /not a regular file/);
});

Deno.test("a dangling link is kept, and the file that it names is made", async () => {
  using dir = lab(FILES);
  mkdirSync(join(dir.path, "deep/er"), { recursive: true });
  symlinkSync("deep/er", join(dir.path, "short"));
  const init: typeof WRITERS[0] = [(path) => ["init", "--no-schema", "--out", path, ...LAB], /tests:/];
  for (const [index, [args, content]] of [...WRITERS, init].entries()) {
    const link = `short/link${index}`;
    symlinkSync(`../new/file${index}`, join(dir.path, link));
    assertExit(await dir.ocarina(args(link)), 0);
    assert.ok(lstatSync(join(dir.path, link)).isSymbolicLink());
    assert.match(dir.read(`deep/new/file${index}`), content);
  }
  symlinkSync("shared.snap", join(dir.path, "r.yaml.snap"));
  assertExit(await dir.ocarina(["play", "r.yaml", "--update"]), 0);
  assert.match(dir.read("shared.snap"), /call:/);
});

Deno.test("a report is refused where a link leads to an input, to another report or to itself", async () => {
  using dir = lab({ ...FILES, "rows.csv": "a\n1\n" });
  for (const [name, target] of Object.entries({ rows: "rows.csv", twin: "out", loop: "loop" })) {
    symlinkSync(target, join(dir.path, name));
    const reports = ["--report", "junit=out", "--report", `json=${name}`];
    assertExit(await dir.ocarina(["play", "r.yaml", "--data", "rows.csv", ...reports]), 2);
  }
  assert.equal(dir.read("rows.csv"), "a\n1\n");
});

Deno.test("a file that is replaced keeps its owner and its group", async () => {
  using dir = lab({ ...FILES, "r.yaml.snap": "version: 1\nbaselines: []\n", "r.yaml.lock": "", "out": "" });
  const owner = await otherOwner();
  const names = ["r.yaml", "r.yaml.snap", "r.yaml.lock", "out"];
  for (const name of names) chownSync(join(dir.path, name), ...owner);
  assertExit(await dir.ocarina(["play", "r.yaml", "--update", "--report", "junit=out"]), 0);
  assertExit(await dir.ocarina(["lock", "r.yaml"]), 0);
  for (const name of names) {
    const { uid, gid } = statSync(join(dir.path, name));
    assert.deepEqual([uid, gid], owner, name);
    assert.match(dir.read(name), /result:|call:|"version"|<testsuites/);
  }
});

Deno.test("a recording that replaces another keeps its owner and its permissions", async () => {
  using dir = lab({ "s.yaml": "rondo: []", "s.yaml.wire": "" });
  const owner = await otherOwner();
  for (const name of ["s.yaml", "s.yaml.wire"]) {
    chownSync(join(dir.path, name), ...owner);
    chmodSync(join(dir.path, name), 0o640);
  }
  {
    await using recorder = bareClient(["record", "s.yaml", ...LAB], { cwd: dir.path });
    await recorder.open();
    // A long step is not appended: it goes into a copy, which takes the file's place.
    for (const text of ["short", "long".repeat(2000)]) await recorder.call("say", { text });
  }
  for (const name of ["s.yaml", "s.yaml.wire", "s.yaml.bak", "s.yaml.bak.wire"]) {
    const { uid, gid, mode } = statSync(join(dir.path, name));
    assert.deepEqual([uid, gid, mode & 0o777], [...owner, 0o640], name);
  }
});
