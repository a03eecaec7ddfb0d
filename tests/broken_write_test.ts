import assert from "node:assert/strict";
import { lab } from "./support/lab.ts";
import { assertExit, OCARINA, run } from "./support/ocarina.ts";

/** Runs a command whose writing breaks off where a file reaches 8 blocks. */
const brokenOff = (args: string[], cwd: string) =>
  run(["sh", "-c", 'ulimit -c 0; ulimit -f 8; exec "$@"', "sh", ...OCARINA, ...args], { cwd });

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
