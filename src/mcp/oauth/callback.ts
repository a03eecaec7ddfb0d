/** The loopback address that a browser comes back to. */
import { randomBytes } from "node:crypto";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { usageError } from "../../base/errors.ts";
import { oauthFailure } from "./oauth_fetch.ts";

/** A listener for one login. */
export interface Callback {
  url: string;
  state: string;
  /** The query of the first request that has our `state`. */
  answer: Promise<URLSearchParams>;
  close(): void;
}

/** Reads a redirect URI that the user gave. */
function parseRedirect(text: string): URL {
  const url = URL.parse(text);
  if (url?.protocol === "http:" && ["127.0.0.1", "localhost", "[::1]"].includes(url.hostname)) return url;
  throw usageError(`the redirect URI "${text}" is not an http URL on loopback`, {
    hint: "write it like http://127.0.0.1:8765/callback",
  });
}

/** Listens at `given`, or on a free port. The pages are fixed text: nothing of a request is shown. */
export async function listenForCallback(given?: string): Promise<Callback> {
  const url = parseRedirect(given ?? "http://127.0.0.1:0/callback"), state = randomBytes(24).toString("base64url");
  const { promise: answer, resolve } = Promise.withResolvers<URLSearchParams>();
  const server = createServer((request, response) => {
    const asked = URL.parse(request.url ?? "", url.href);
    const isOurs = asked?.pathname === url.pathname && asked.searchParams.get("state") === state;
    response.writeHead(isOurs ? 200 : 400, { "content-type": "text/plain", "cache-control": "no-store" });
    if (!isOurs) return void response.end("This is not the login that Ocarina is waiting for.\n");
    response.end("Ocarina has the answer. Close this page, and see the terminal for the result.\n", () => {
      resolve(asked.searchParams);
    });
  });
  await new Promise<void>((listening, reject) => {
    server.on("error", ({ code }: { code?: string }) => {
      const why = code === "EADDRINUSE" ? "another program listens there" : code;
      reject(oauthFailure(`cannot listen on ${url.host} for the browser: ${why}`));
    });
    server.listen(Number(url.port || 80), url.hostname === "[::1]" ? "::1" : "127.0.0.1", listening);
  });
  const isFixed = url.port !== "0";
  url.port = String((server.address() as AddressInfo).port);
  return {
    // Issuers compare it letter for letter.
    url: isFixed ? given! : url.href,
    state,
    answer,
    close(): void {
      server.close();
      server.closeAllConnections();
    },
  };
}
