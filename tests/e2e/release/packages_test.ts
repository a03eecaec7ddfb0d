/** The real npm packages and wheel of this platform, installed outside the checkout and with no registry. */
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { OWN_TARGET } from "../../../scripts/release_targets.ts";
import { VERSION } from "../../../src/base/version.ts";
import { assertExit, folder, run, start } from "../../support/ocarina.ts";
import { must, uv } from "../support/install.ts";
import { assertPlaysGreenAndRed, COUNTER, currentRelease, lastingFolder, npmEnv } from "../support/release.ts";

const release = await currentRelease();
const LAUNCHER = join(release, `ocarina-mcp-${VERSION}.tgz`);
const BINARY = join(release, `ocarina-mcp-${OWN_TARGET}-${VERSION}.tgz`);
const WHEEL = join(release, readdirSync(release).find((name) => name.endsWith(".whl"))!);

/** Gives the path of the command. */
async function npmInstall(...packages: string[]) {
  const project = lastingFolder();
  const install = ["npm", "install", "--offline", "--ignore-scripts", "--prefix", project];
  await must([...install, ...packages], { cwd: project, env: npmEnv(project) });
  return join(project, "node_modules/.bin/ocarina");
}

const launcher = await npmInstall(LAUNCHER, BINARY);

Deno.test("the npm package plays a green and a red rondo, also through npx", async () => {
  await assertPlaysGreenAndRed([launcher]);
  const project = join(launcher, "../../..");
  const version = await must(["npx", "--offline", "ocarina-mcp", "--version"], { cwd: project, env: npmEnv(project) });
  assert.equal(version, `ocarina ${VERSION}\n`);
});

Deno.test("the launcher passes on stdin, a shell's <(…), and every exit status", async () => {
  const stdin = 'rondo: [{assert: "1 < 2"}]';
  assertExit(await run(["sh", "-c", 'cat | "$0" play /dev/stdin', launcher], { stdin }), 0);
  assertExit(await run(["bash", "-c", '"$0" play <(echo "$1")', launcher, stdin]), 0);
  assertExit(await run([launcher, "play", "--no-such-flag"]), 2);
  assertExit(await run([launcher, "hum", "no-such-program"]), 3);
});

Deno.test("the launcher passes on signals, and waits for the clean-up", async () => {
  const steps = "rondo: [{block: [{tool: hang}], always: [{run: [touch, cleaned]}]}]";
  for (const [signal, status] of [["SIGINT", 130], ["SIGTERM", 143], ["SIGHUP", 143]] as const) {
    using files = folder({ "r.yaml": `server: ${COUNTER}\n${steps}` });
    const playing = start([launcher, "play", "r.yaml", "--server-log"], { cwd: files.path });
    await playing.seen(/hanging/);
    playing.child.kill(signal);
    assertExit(await playing.done, status);
    assert.equal(files.read("cleaned"), "");
  }
});

Deno.test("the launcher dies of the signal that killed the binary", async () => {
  using files = folder({ "r.yaml": 'rondo: [{run: [sh, -c, "kill -KILL $PPID"]}]' });
  const { stdout } = await run(["sh", "-c", '"$0" play r.yaml; echo "status $?"', launcher], { cwd: files.path });
  assert.match(stdout, /status 137/);
});

Deno.test("without its platform's package, the launcher says what to install", async () => {
  const result = await run([await npmInstall(LAUNCHER), "--version"]);
  assertExit(result, 2);
  assert.ok(result.stderr.includes(`npm install ocarina-mcp-${OWN_TARGET}@${VERSION}`), result.stderr);
});

Deno.test("the wheel plays a green and a red rondo through uvx, and pip installs it", async () => {
  using files = folder();
  const { uvx, env } = await uv();
  const ownCache = { ...env, UV_CACHE_DIR: join(files.path, "cache") };
  await assertPlaysGreenAndRed([uvx, "--offline", "--from", WHEEL, "ocarina"], ownCache);
  const pip = [join(dirname(uvx), "python"), "-m", "pip", "install", "--no-index", "--find-links", release];
  await must([...pip, "--pre", "--prefix", files.path, "ocarina-mcp"]);
  assert.equal(await must([join(files.path, "bin/ocarina"), "--version"]), `ocarina ${VERSION}\n`);
});
