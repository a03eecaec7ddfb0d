/** The flags that `serve` and `mock` share, and hosting a service as they say. */
import { EXIT, usageError } from "../../base/errors.ts";
import { readSource } from "../../base/files.ts";
import { abortFailure, type Host } from "../../process/host.ts";
import { isLoopback, parseAddress, parseOrigin } from "../../mcp/server/address.ts";
import type { HttpOptions } from "../../mcp/server/http_host.ts";
import type { Service, Trace } from "../../mcp/server/service.ts";
import { hostOnStdio } from "../../mcp/server/stdio_host.ts";
import type { Args, Flag } from "./args.ts";
import { traceOf } from "./server.ts";

export const HOSTING_FLAGS: Flag[] = [
  { name: "http", value: "ADDR", help: "Listen at this address, such as :8080, in place of stdio" },
  { name: "token", value: "TOKEN", help: "Require this bearer token over HTTP (or set OCARINA_TOKEN)" },
  { name: "tls-cert", value: "FILE", help: "A certificate in PEM, for HTTPS" },
  { name: "tls-key", value: "FILE", help: "Its private key" },
  { name: "allow-origin", value: "ORIGIN", repeat: true, help: "Let web pages from this origin call" },
];

function httpOptions(args: Args, host: Host): Omit<HttpOptions, "onListen"> | undefined {
  const token = args.get("token") ?? host.env.OCARINA_TOKEN?.trim();
  if (token) host.redactor.add(token, "the bearer token");
  if (!args.has("http")) {
    for (const { name } of HOSTING_FLAGS) if (args.has(name)) host.warn(`--${name} does nothing without --http`);
    return undefined;
  }
  const hint = "give it a token, or unset it to serve without one";
  if (token === "" && !args.has("token")) throw usageError("OCARINA_TOKEN is set and empty", { hint });
  const isValid = token === undefined || /^[!-~]([ -~]*[!-~])?$/.test(token);
  if (!isValid) throw usageError(token ? "the token must be printable ASCII, as a header is" : "--token is empty");
  const cert = args.get("tls-cert");
  const key = args.get("tls-key");
  if ((cert === undefined) !== (key === undefined)) throw usageError("--tls-cert and --tls-key go together");
  const address = parseAddress(args.get("http")!, token !== undefined);
  const isExposed = !token && !isLoopback(address.hostname);
  if (isExposed) host.warn(`anyone who can reach ${address.hostname} can call: set --token`);
  const tls = cert === undefined ? undefined : { cert: readSource(cert).text, key: readSource(key!).text };
  return { address, token, tls, allowedOrigins: args.all("allow-origin").map(parseOrigin) };
}

/** `summary` is like `serving 2 tools`. `conceal` hides secrets in a client's frame that are not known yet. */
type Hosted = { service: Service; summary: string; conceal?(frame: string): string };

/** Hosts a service until its client leaves or a signal comes, and returns the exit status. */
export async function hostService(hosted: Hosted, args: Args, host: Host): Promise<number> {
  const { service, summary, conceal = (frame) => frame } = hosted;
  const http = httpOptions(args, host);
  const writeTrace = traceOf(args, host);
  const announce = (where: string): void => host.stderr.print(`${summary} ${where}`);
  const trace: Trace | undefined = writeTrace &&
    ((direction, frame) => writeTrace("client", direction, direction === "received" ? conceal(frame) : frame));
  if (http) {
    const { hostOnHttp } = await import("../../mcp/server/http_host.ts");
    const access = http.token ? "with a token required" : "with no token required";
    await hostOnHttp(service, host.signal, { ...http, trace, onListen: (url) => announce(`${access} at ${url}`) });
  } else {
    announce("over stdio");
    await hostOnStdio(service, host.signal, trace);
  }
  return host.signal.aborted ? abortFailure(host.signal).exit : EXIT.ok;
}
