/** A user with a config folder of their own, beside a protected server. */
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { type AuthorizationOptions, CLIENT_SECRET, PASSWORD } from "../../fixtures/oauth/authorization_server.ts";
import { protectedServer } from "../../fixtures/oauth/protected_server.ts";
import { assertExit, folder, OCARINA, start } from "../support/ocarina.ts";

/** The address that a login prints. */
export const LINK = /^ {2}(http\S+)\n/m;

/** Does what a person at a browser would, up to the last redirect, and gives where that leads. */
export async function signIn(link: string, choice = "allow") {
  const cookies = new Map<string, string>();
  let url = new URL(link), body: URLSearchParams | undefined;
  for (let hops = 0; url.origin === new URL(link).origin; hops++) {
    const headers = { cookie: [...cookies.values()].join("; ") };
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers, redirect: "manual" });
    const text = await response.text(), location = response.headers.get("location");
    assert.ok(response.status < 400 && hops < 10, text);
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    body = location ? undefined : new URLSearchParams({ name: "alice", password: PASSWORD, choice });
    url = new URL(location ?? url, url);
  }
  return url;
}

/** Opens an address, and gives its status. */
export async function visit(url: URL) {
  const response = await fetch(url);
  await response.text();
  return response.status;
}

/** Starts the servers and makes the folder, for `await using`. Every run is searched for secrets. */
export async function startOAuthSetup(options: AuthorizationOptions = {}) {
  const server = await protectedServer(options), home = folder(), { url, issuer, authority } = server;
  const tokens = join(home.path, "config/ocarina/tokens");
  function begin(args: string[], env = {}, stdin: string | null = "") {
    const running = start([...OCARINA, ...args], {
      cwd: home.path,
      stdin: stdin ?? undefined,
      env: { XDG_CONFIG_HOME: join(home.path, "config"), BROWSER: undefined, ...env },
    });
    const done = running.done.then((result) => {
      for (const secret of [CLIENT_SECRET, ...authority.secrets]) assert.ok(!result.text.includes(secret), result.text);
      return result;
    });
    return { ...running, done };
  }
  const beginLogin = (...flags: string[]) => begin(["login", url, "--timeout", "2m", ...flags], { BROWSER: "true" });
  return {
    server,
    authority,
    url,
    issuer,
    home,
    begin,
    beginLogin,
    ocarina: (args: string[], env = {}) => begin(args, env).done,
    /** The `auth` block of the client `ci`. */
    ci: { client_id: "ci", client_secret: CLIENT_SECRET, issuer },
    /** Writes a rondo, and gives its name. */
    rondo(auth?: object, steps: object[] = [{ tool: "whoami" }], more = {}) {
      home.write("rondo.yaml", JSON.stringify({ server: { url, auth, ...more }, rondo: steps }, null, 1));
      return "rondo.yaml";
    },
    async login(...flags: string[]) {
      const running = beginLogin(...flags), link = (await running.seen(LINK))[1];
      await visit(await signIn(link));
      const result = await running.done;
      assertExit(result, 0);
      return { ...result, asked: new URL(link).searchParams };
    },
    tokenFiles: () => readdirSync(tokens).map((name) => join(tokens, name)),
    async [Symbol.asyncDispose]() {
      home[Symbol.dispose]();
      await server[Symbol.asyncDispose]();
    },
  };
}

/** Fails unless a run ended with this status, and said each of these things. */
export function assertSays(result: { code: number; text: string }, code: number, ...texts: (string | RegExp)[]) {
  assertExit(result, code);
  for (const text of texts) {
    assert.ok(
      typeof text === "string" ? result.text.includes(text) : text.test(result.text),
      `${text}\n${result.text}`,
    );
  }
}
