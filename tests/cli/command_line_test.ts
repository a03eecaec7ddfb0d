import assert from "node:assert/strict";
import { COMMANDS } from "../../src/cli/commands.ts";
import { assertExit, folder, ocarina } from "../support/ocarina.ts";

Deno.test("the binary runs with no JavaScript runtime on PATH", async () => {
  const result = await ocarina(["--version"], { env: { PATH: "" } });
  assertExit(result, 0);
  assert.match(result.stdout, /^ocarina \d+\.\d+\.\d+\n$/);
});

Deno.test("a misspelled command gets a did-you-mean", async () => {
  const result = await ocarina(["paly"]);
  assertExit(result, 2);
  assert.match(result.stderr, /did you mean "play"/);
});

Deno.test("every command has help with an example, and refuses an unknown flag alike", async () => {
  for (const name of COMMANDS.keys()) {
    const [help, wrong] = await Promise.all([ocarina([name, "--help"]), ocarina([name, "--hlep"])]);
    assertExit(help, 0);
    assert.match(help.stdout, new RegExp(`^Examples?:\\n.*ocarina ${name}`, "m"));
    assertExit(wrong, 2);
    assert.equal(wrong.stdout, "");
    assert.match(wrong.stderr, /^error: unknown flag --hlep\n.*did you mean "--help"/);
  }
});

Deno.test("a wrong flag is a failure in the JSON of every command that writes some", async () => {
  for (const [name, { load }] of COMMANDS) {
    if (!(await load()).command.flags.some((flag) => flag.name === "output")) continue;
    const result = await ocarina([name, "--timout", "5s", "--output", "json", "x"]);
    assertExit(result, 2);
    assert.equal(JSON.parse(result.stdout).ok, false, name);
    assert.match(result.stdout, /unknown flag --timout/);
  }
});

Deno.test("a flag is not taken as the value of the flag before it", async () => {
  using dir = folder({ "r.yaml": 'rondo: [{assert: "true"}]' });
  const result = await dir.ocarina(["play", "r.yaml", "--skip-tags", "--snapshot"]);
  assertExit(result, 2);
  assert.match(result.stderr, /--skip-tags needs a value/);
});

Deno.test("asking hum for help behind a tool's name calls nothing", async () => {
  const result = await ocarina(["hum", "no-such-server", "--", "delete_all", "--help"]);
  assertExit(result, 2);
  assert.match(result.stderr, /--help is no argument of a tool/);
});

Deno.test("an address without its scheme gets the URL to write", async () => {
  for (const address of ["127.0.0.1:1/mcp", "localhost:1", "[::1]:1/mcp"]) {
    const result = await ocarina(["hum", address]);
    assertExit(result, 2);
    assert.ok(result.stderr.includes(`write http://${address}`));
  }
});

Deno.test("a gate behind a server's command is an error, and other flags there go to the server", async () => {
  using dir = folder();
  const server = ["sh", "-c", 'echo "$0" >seen'];
  const gate = await dir.ocarina(["check", "--report", "json=r.json", ...server, "--strict"]);
  assertExit(gate, 2);
  assert.match(gate.stderr, /--strict follows the server's command/);
  assert.equal(JSON.parse(dir.read("r.json")).ok, false);
  assert.match((await dir.ocarina(["hum", ...server, "--json"])).stderr, /^warning: --json follows/);
  assert.equal(dir.read("seen"), "--json\n");
  assertExit(await dir.ocarina(["check", "--", ...server, "--strict"]), 3);
  assert.equal(dir.read("seen"), "--strict\n");
});

Deno.test("the help groups the commands by job", async () => {
  const { stdout } = await ocarina(["--help"]);
  assert.match(stdout, /^Test a server:\n {2}init {8}Write a first rondo/m);
  assert.match(stdout, /\n\nFind bugs without writing tests:\n {2}fuzz .*\n {2}check .*\n\n/);
});
