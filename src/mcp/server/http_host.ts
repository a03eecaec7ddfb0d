import { once } from "node:events";
import type { IncomingMessage, Server, ServerResponse } from "node:http";
import { attempt, messageOf, usageError } from "../../base/errors.ts";
import { settlesWithin } from "../../base/waiting.ts";
import { listen } from "../../process/ports.ts";
import { ERROR_CODE } from "../protocol/messages.ts";
import type { Address } from "./address.ts";
import { HttpEndpoint, HttpReply } from "./http_endpoint.ts";
import { checkBearerToken, checkOrigin, HttpError, readBody } from "./http_guard.ts";
import { Pending } from "./pending.ts";
import { errorReply, readFrame, type Service, type Trace } from "./service.ts";

/** How long a shutdown waits for clients that are slow to read their last replies. */
const FLUSH_MS = 5000;

const LISTEN_ERRORS: Record<string, string> = {
  EADDRINUSE: "the port is in use",
  EACCES: "permission denied",
  EADDRNOTAVAIL: "this machine has no such address",
};

export interface HttpOptions {
  address: Address;
  token?: string;
  tls?: { cert: string; key: string };
  allowedOrigins: readonly string[];
  trace?: Trace;
  /** Gets the endpoint's URL once it takes requests. */
  onListen(url: string): void;
}

async function createServer({ tls }: HttpOptions): Promise<Server> {
  if (!tls) return (await import("node:http")).createServer();
  const { createPrivateKey, X509Certificate } = await import("node:crypto");
  const certificate = attempt(() => new X509Certificate(tls.cert));
  if (!certificate) throw usageError("--tls-cert is not a certificate in PEM");
  const key = attempt(() => createPrivateKey(tls.key));
  if (!key) throw usageError("--tls-key is not a private key without a passphrase in PEM");
  if (!certificate.checkPrivateKey(key)) throw usageError("--tls-key is not the key of --tls-cert");
  return (await import("node:https")).createServer(tls);
}

function setCorsHeaders({ headers }: IncomingMessage, response: ServerResponse): void {
  response.setHeader("access-control-allow-origin", headers.origin!);
  response.setHeader("access-control-allow-methods", "POST, DELETE");
  response.setHeader("access-control-allow-headers", headers["access-control-request-headers"] ?? "*");
  response.setHeader("access-control-expose-headers", "mcp-session-id, www-authenticate");
  response.setHeader("vary", "origin");
}

/** Hosts a service over Streamable HTTP until `signal` aborts, and then finishes the running requests. */
export async function hostOnHttp(service: Service, signal: AbortSignal, options: HttpOptions): Promise<void> {
  const { address, token, allowedOrigins, trace } = options;
  const closing = new AbortController();
  const endpoint = new HttpEndpoint(service, closing.signal);
  const running = new Pending();
  const unsent = new Pending();

  function refuseIfStopping(): void {
    if (signal.aborted) throw new HttpError(503, "The server is stopping", { connection: "close" });
  }

  async function route(request: IncomingMessage, reply: HttpReply): Promise<void> {
    const { method, headers, url = "" } = request;
    const path = url.split("?")[0];
    checkOrigin(request, allowedOrigins, address.hostname);
    if (allowedOrigins.includes(headers.origin!)) setCorsHeaders(request, reply.response);
    if (path === "/healthz") {
      refuseIfStopping();
      return reply.respond(200, { "content-type": "text/plain" }, "ok\n");
    }
    if (!/^\/(mcp\/?)?$/.test(path)) throw new HttpError(404, "The endpoint is at /mcp");
    if (method === "OPTIONS") return reply.respond(204);
    if (token) checkBearerToken(request, token);
    if (method === "DELETE" && headers["mcp-session-id"]) return endpoint.delete(headers, reply);
    if (method !== "POST") throw new HttpError(405, "Send messages with POST", { allow: "POST, DELETE" });
    const body = await readBody(request);
    refuseIfStopping();
    const { value, rejection } = readFrame(body);
    if (rejection) return reply.finish(400, rejection);
    trace?.("received", body);
    reply.response.once("close", unsent.begin());
    await endpoint.post(headers, value, reply).finally(running.begin());
  }

  const server = await createServer(options);
  server.on("request", (request: IncomingMessage, response: ServerResponse) => {
    const reply = new HttpReply(response.on("error", () => {}), request.headers.accept ?? "*/*", trace);
    route(request, reply).catch((error) => {
      const { status, message, headers } = error instanceof HttpError ? error : new HttpError(500, messageOf(error));
      for (const name in headers) response.setHeader(name, headers[name]);
      reply.finish(
        status,
        errorReply(null, { code: status === 500 ? ERROR_CODE.internal : ERROR_CODE.invalidRequest, message }),
      );
    });
  });
  const host = address.hostname?.includes(":") ? `[${address.hostname}]` : address.hostname;
  const port = await listen(server, address.hostname, address.port).catch((error) => {
    throw usageError(`cannot listen on ${host ?? ""}:${address.port}: ${LISTEN_ERRORS[error.code] ?? error.message}`);
  });
  options.onListen(`${options.tls ? "https" : "http"}://${host ?? "0.0.0.0"}:${port}/mcp`);
  if (!signal.aborted) await once(signal, "abort");
  server.close();
  closing.abort(new Error("The connection is closing"));
  await running.idle();
  await settlesWithin(unsent.idle(), FLUSH_MS);
}
