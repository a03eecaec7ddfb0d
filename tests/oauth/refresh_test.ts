/** Keeping a login alive, where a refresh token is good only once. */
import assert from "node:assert/strict";
import { readFileSync, renameSync, utimes, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { assertExit, until } from "../support/ocarina.ts";
import { assertSays, startOAuthSetup } from "./support.ts";

Deno.test("runs that refresh at once take one new token, and lose none", async () => {
  await using setup = await startOAuthSetup();
  await setup.login();
  setup.server.revokeTokens();
  setup.authority.requests.length = 0;
  // The first refresh is delayed until every run has found the authorization server.
  const discoveries = () =>
    setup.authority.requests.filter((path) => path.endsWith("oauth-authorization-server")).length;
  setup.authority.intercept = (path) => path === "/token" && until(() => discoveries() >= 3);
  const hum = () => setup.ocarina(["hum", setup.url, "--", "whoami"]);
  for (const run of await Promise.all([hum(), hum(), hum()])) assertSays(run, 0, "you are alice");
  assert.deepEqual(setup.authority.grants, ["authorization_code", "refresh_token"]);
  setup.server.revokeTokens();
  assertExit(await hum(), 0);
  assert.equal(setup.tokenFiles().length, 1);
});

Deno.test("a token that is due is refreshed before it is sent", async () => {
  await using setup = await startOAuthSetup();
  await setup.login();
  const [file] = setup.tokenFiles(), kept = JSON.parse(readFileSync(file, "utf8")), refusals = setup.server.refusals;
  assert.ok(kept.renew_at > Date.now() && kept.renew_at < Date.now() + 3600_000);
  writeFileSync(file, JSON.stringify({ ...kept, renew_at: 1 }));
  assertExit(await setup.ocarina(["hum", setup.url]), 0);
  assert.deepEqual([setup.authority.grants.at(-1), setup.server.refusals], ["refresh_token", refusals]);
});

Deno.test("a run that is interrupted or killed during a refresh costs no login", async () => {
  await using setup = await startOAuthSetup();
  await setup.login();
  for (const signal of ["SIGINT", "SIGKILL"] as const) {
    setup.server.revokeTokens();
    const running = setup.begin(["hum", setup.url]);
    setup.authority.intercept = async (path, response) => {
      if (path !== "/token") return;
      running.child.kill(signal);
      if (signal === "SIGINT") return await new Promise((resolve) => setTimeout(resolve, 300));
      await running.done;
      response.writeHead(503).end();
    };
    assert.notEqual((await running.done).code, 0);
    setup.authority.intercept = undefined;
    assertExit(await setup.ocarina(["hum", setup.url]), 0);
  }
  const lock = `${setup.tokenFiles()[0]}.lock`;
  writeFileSync(lock, "1 another-machine");
  utimesSync(lock, 0, 0);
  setup.server.revokeTokens();
  assertExit(await setup.ocarina(["hum", setup.url]), 0);
});

Deno.test("what a kill during a write leaves behind blocks no run, and is removed with the tokens", async () => {
  await using setup = await startOAuthSetup();
  await setup.login();
  const [file] = setup.tokenFiles(), lock = `${file}.lock`, whole = readFileSync(file);
  const leftover = join(dirname(file), `.${basename(file)}.abc.tmp`);
  writeFileSync(leftover, whole);
  writeFileSync(lock, "");
  // The lock stays too young to count as abandoned, if it named an owner.
  const keeper = setInterval(() => {
    const then = new Date(Date.now() - 5000);
    utimes(lock, then, then, () => {});
  }, 10_000);
  setup.server.revokeTokens();
  assertExit(await setup.ocarina(["hum", setup.url]).finally(() => clearInterval(keeper)), 0);
  assert.deepEqual(setup.tokenFiles(), [file]);
  renameSync(file, leftover);
  assertSays(await setup.ocarina(["logout", setup.url]), 0, "Logged out");
  assert.deepEqual(setup.tokenFiles(), []);
});

Deno.test("an outage keeps the login, and one that has ended or moved says to log in again", async () => {
  await using setup = await startOAuthSetup();
  await using other = await startOAuthSetup();
  await setup.login();
  setup.server.revokeTokens();
  setup.authority.intercept = (path, response) => path === "/token" && response.writeHead(503).end("back soon");
  assertSays(await setup.ocarina(["hum", setup.url]), 3, "HTTP 503", "back soon");
  setup.authority.intercept = undefined;
  assertExit(await setup.ocarina(["hum", setup.url]), 0);
  setup.server.revokeTokens();
  await setup.authority.revokeLogins();
  assertSays(await setup.ocarina(["hum", setup.url]), 3, "invalid_grant", `log in again: ocarina login ${setup.url}`);
  setup.server.metadata.authorization_servers = [other.issuer];
  assertSays(await setup.ocarina(["hum", setup.url]), 3, `now names ${other.issuer}`, "log in again");
  assert.ok(!other.authority.requests.includes("/token"));
});

Deno.test("a damaged token file says to log in again, which replaces it", async () => {
  await using setup = await startOAuthSetup();
  await setup.login();
  const [file] = setup.tokenFiles(), whole = readFileSync(file, "utf8"), kept = JSON.parse(whole);
  const changed = (change: object) => JSON.stringify({ ...kept, ...change });
  const damaged = ["", whole.slice(0, -20), "[]", changed({ access_token: "a\nb" }), changed({ server: setup.issuer })];
  for (const text of damaged) {
    writeFileSync(file, text);
    assertSays(await setup.ocarina(["hum", setup.url]), 3, `${file} is damaged`, "log in again");
  }
  writeFileSync(file, changed({ format: 2 }));
  assertSays(await setup.ocarina(["hum", setup.url]), 3, "format 2, of a newer Ocarina");
  await setup.login();
  assertExit(await setup.ocarina(["hum", setup.url]), 0);
});
