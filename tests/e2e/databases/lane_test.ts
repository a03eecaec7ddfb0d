import assert from "node:assert/strict";
import { chmodSync, existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { assertExit, folder, freePort, ROOT, start } from "../../support/ocarina.ts";
import { SETTINGS } from "../support/settings.ts";

const LISTENING = /listening on (\d+) in (\S+)/;

/** Starts the doomed lane, with its temporary files and its logs in `work`. */
function doomed(work: string, env = {}, ...args: string[]) {
  chmodSync(work, 0o755);
  mkdirSync(join(work, "tmp"));
  chmodSync(join(work, "tmp"), 0o1777);
  const test = [Deno.execPath(), "test", "-A", "--no-check", join(import.meta.dirname!, "doomed_lane.ts")];
  const places = { TMPDIR: join(work, "tmp"), E2E_LOGS: join(work, "logs"), NO_COLOR: "1" };
  return start([...test, "--", ...args], { cwd: ROOT, env: { ...places, ...env }, stdin: "" });
}

const assertClosed = (port: number) => assert.rejects(Deno.connect({ hostname: "127.0.0.1", port }), /refused/);

Deno.test("a failed lane keeps redacted logs, and no process or data; the environment overrides its settings", async () => {
  using work = folder();
  const port = freePort();
  const result = await doomed(work.path, { E2E_POSTGRES_PORT: `${port}` }).done;
  assertExit(result, 1);
  assert.equal(LISTENING.exec(result.text)![1], `${port}`);
  const log = work.read("logs/doomed/1-postgres.log");
  assert.match(log, /STATEMENT: +SELEC '\*\*\*'/);
  assert.ok(!log.includes(SETTINGS.DB_PASSWORD));
  assert.deepEqual(readdirSync(join(work.path, "tmp")), []);
  await assertClosed(port);
});

Deno.test("a killed lane leaves no database or data", async () => {
  using work = folder();
  const lane = doomed(work.path, {}, "wait");
  const [, port, data] = await lane.seen(LISTENING);
  lane.child.kill("SIGKILL");
  await lane.done;
  for (let tries = 0; tries < 600 && existsSync(data); tries++) await sleep(100);
  assert.ok(!existsSync(data));
  await assertClosed(Number(port));
});

Deno.test("a missing database fails the lane by name", async () => {
  using work = folder();
  const result = await doomed(work.path, { E2E_POSTGRES_BIN: join(work.path, "nowhere") }).done;
  assertExit(result, 1);
  assert.match(result.text, /nowhere\/initdb/);
  assert.deepEqual(readdirSync(join(work.path, "tmp")), []);
});
