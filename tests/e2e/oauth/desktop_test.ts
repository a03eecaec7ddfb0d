/** One rondo against a protected server: in CI with a secret, and on a desktop after a login in Chromium. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { CLIENT_SECRET, PASSWORD } from "../../../fixtures/oauth/authorization_server.ts";
import { assertSays, startOAuthSetup } from "../../oauth/support.ts";
import { ROOT, until } from "../../support/ocarina.ts";
import { launchChromium } from "../support/chromium.ts";

const LIFE_S = 4;

Deno.test("the same rondo plays with a client secret, and after one login that outlives its token", async () => {
  await using browser = await launchChromium();
  await using at = await startOAuthSetup({ life: LIFE_S });
  const play = (env = {}) =>
    at.ocarina(["play", join(ROOT, "examples/oauth/protected.yaml")], { MCP_URL: at.url, ISSUER: at.issuer, ...env });
  assertSays(await play({ CLIENT_SECRET }), 0, "you are ci");
  assertSays(await play(), 3, "client_secret under auth is empty", `ocarina login ${at.url}`);

  // As a desktop's opener does, BROWSER hands the link to a browser that is running already.
  const BROWSER = `sh -c 'printf %b "$0" > link.tmp && mv link.tmp link'`;
  const login = at.begin(["login", at.url, "--timeout", "3m"], { BROWSER });
  await until(() => existsSync(join(at.home.path, "link")));
  const page = await browser.newPage();
  await page.goto(at.home.read("link"));
  await page.getByLabel("Name").fill("alice");
  await page.getByLabel("Password").fill(PASSWORD);
  await page.getByRole("button", { name: "Allow" }).click();
  await page.getByText("Close this page").waitFor();
  assertSays(await login.done, 0, "Logged in");
  assertSays(await play(), 0, "you are alice");

  for (let round = 0; round < 2; round++) {
    const before = at.authority.grants.length;
    await new Promise((resolve) => setTimeout(resolve, LIFE_S * 1000));
    assertSays(await play(), 0, "you are alice");
    assert.equal(at.authority.grants[before], "refresh_token");
  }
  assert.equal(at.authority.grants.filter((grant) => grant === "authorization_code").length, 1);
});
