/** `ocarina login`. */
import { EXIT, usageError } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import { printable } from "../../base/text.ts";
import { connect } from "../../mcp/client/connect.ts";
import { discard, Endpoint } from "../../mcp/transport/http/endpoint.ts";
import { type Challenge, challengeOf } from "../../mcp/oauth/challenge.ts";
import { TokenFile } from "../../mcp/oauth/token_file.ts";
import { registerSecrets } from "../../mcp/transport/transport.ts";
import type { HttpSpec } from "../../mcp/protocol/types.ts";
import type { Args } from "../flags/args.ts";
import type { Command } from "../command.ts";
import { SERVER_FLAGS, serverFromArgs, traceOf } from "../flags/server.ts";

const PROBE_MS = 30_000;

/** The server that `login` or `logout` is given. */
export function protectedServer(args: Args, host: Host): HttpSpec {
  const hint = "give the server's URL, or its configured name";
  if (args.positionals.length !== 1) {
    throw usageError(`this takes one server, not ${args.positionals.length}`, { hint });
  }
  const spec = serverFromArgs(args, host, args.positionals);
  if (spec.transport === "stdio") throw usageError(`"${args.positionals[0]}" is not a server at a URL`, { hint });
  return spec;
}

/** What the server asks of a request without a token. A ping leaves no session behind. */
async function challengeFrom(endpoint: Endpoint): Promise<Challenge> {
  const { host, spec } = endpoint, signal = AbortSignal.any([host.signal, AbortSignal.timeout(PROBE_MS)]);
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" });
  const ask = async (method: "GET" | "POST"): Promise<Response> => {
    const response = await endpoint.fetch({ method, headers, signal, ...method === "POST" && { body } })
      .finally(() => host.signal.throwIfAborted());
    discard(response);
    return response;
  };
  let response = await ask(spec.transport === "sse" ? "GET" : "POST");
  if (response.status === 404 || response.status === 405) response = await ask("GET");
  return challengeOf(response.headers.get("www-authenticate"));
}

async function run(args: Args, host: Host): Promise<number> {
  const spec = protectedServer(args, host), clientId = args.get("client-id");
  const auth = {
    clientId,
    clientSecret: args.get("client-secret") ?? (clientId && host.env.OCARINA_CLIENT_SECRET),
    clientMetadataUrl: args.get("client-metadata-url"),
    issuer: args.get("issuer"),
    interactive: true,
  };
  const options = { ...auth, redirectUri: args.get("redirect-uri"), timeoutMs: args.timeout("timeout") };
  registerSecrets({ ...spec, auth }, host);
  const endpoint = new Endpoint({ ...spec, auth }, host);
  endpoint.credentials = undefined;
  const challenge = await challengeFrom(endpoint), scope = args.all("scope").join(" ") || challenge.scope;
  const { browserLogin } = await import("../../mcp/oauth/browser_login.ts");
  const login = await browserLogin(endpoint, options, { ...challenge, scope });
  // A token that the server turns down is no login.
  await (await connect(spec, { host, trace: traceOf(args, host) })).close();
  const lines = [
    `Logged in to ${endpoint.givenUrl} through ${login.issuer}${login.scope ? `, asking for ${login.scope}` : ""}.`,
    `The tokens are in ${new TokenFile(endpoint.givenUrl, host).path}`,
  ];
  host.stdout.write(`${printable(host.redactor.mask(lines.join("\n")))}\n`);
  if (!login.refresh_token && login.renew_at) host.warn("there is no refresh token: the login ends with its token");
  return EXIT.ok;
}

/** The command. */
export const command: Command = {
  usage: "URL",
  description: "Logs in to a server in the browser, and keeps the tokens for every other command.\n" +
    "BROWSER names the program to open. URL may also be the name of a configured server.",
  examples: [
    "ocarina login https://mcp.example.com/mcp",
    "ocarina login https://mcp.example.com/mcp --scope write",
    "ocarina login https://mcp.example.com/mcp --client-id desk --redirect-uri http://127.0.0.1:8765/callback",
  ],
  flags: [
    { name: "scope", value: "SCOPES", repeat: true, help: "Scopes to ask for, beside those of the login before" },
    { name: "issuer", value: "URL", help: "The only authorization server to log in at" },
    { name: "client-id", value: "ID", help: "A client that is registered already" },
    { name: "client-secret", value: "SECRET", help: "That client's secret (or OCARINA_CLIENT_SECRET)" },
    { name: "client-metadata-url", value: "URL", help: "A client ID metadata document" },
    { name: "redirect-uri", value: "URL", help: "The loopback address to come back to (a free port, at /callback)" },
    { name: "timeout", value: "DURATION", help: "How long to wait for the browser, also with no terminal (5m)" },
    ...SERVER_FLAGS,
  ],
  run,
};
