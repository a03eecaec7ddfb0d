/** Runs the example of docs/reference/oauth.md on a protected server. */
import { blocksOf, readersFolder } from "../support/manual.ts";
import { assertExit } from "../support/ocarina.ts";
import { startOAuthSetup } from "./support.ts";

const PAGE = "docs/reference/oauth.md";

Deno.test("the manual's rondo plays with a client secret, and not without one", async () => {
  await using setup = await startOAuthSetup();
  using dir = readersFolder(PAGE);
  const [{ text }] = blocksOf(PAGE, "sh");
  const env = { MCP_URL: setup.url, ISSUER: setup.issuer, XDG_CONFIG_HOME: dir.path };
  assertExit(await dir.shell(text, { env: { ...env, CLIENT_SECRET: setup.ci.client_secret } }), 0);
  assertExit(await dir.shell(text, { env: { ...env, CLIENT_SECRET: undefined } }), 3);
});
