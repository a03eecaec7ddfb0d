/** Hosts a service over Streamable HTTP. */
import type { IncomingMessage, Server, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf, usageError } from "../../base/errors.ts";
import { unlessAborted, within } from "../../base/waiting.ts";
import { type Address, isLoopback } from "./address.ts";
import { HttpEndpoint } from "./http_endpoint.ts";
import { checkOrigin, checkToken, readBody, Refusal } from "./http_guard.ts";
import { HttpReply } from "./http_reply.ts";
import { Pending } from "./pending.ts";
import { errorReply, FAULT, readFrame, type Service, type Trace } from "./service.ts";

/** How long a stop waits for clients that are slow to read their last replies. */
const FLUSH_MS = 5000;

const LISTEN_FAULTS: Record<string, string> = {
  EADDRINUSE: "the port is in use",
  EACCES: "permission denied",
  EADDRNOTAVAIL: "this machine has no such address",
};

/** How to listen, and whom to let in. */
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
  const reading = <T>(flag: string, read: () => T): T => {
    try {
      return read();
    } catch {
      throw usageError(
        `--tls-${flag} is not a ${flag === "key" ? "private key without a passphrase" : "certificate"} in PEM`,
      );
    }
  };
  const certificate = reading("cert", () => new X509Certificate(tls.cert));
  const key = reading("key", () => createPrivateKey(tls.key));
  if (!certificate.checkPrivateKey(key)) throw usageError("--tls-key is not the key of --tls-cert");
  return (await import("node:https")).createServer(tls);
}

function listen(server: Server, { address: { hostname, port }, tls }: HttpOptions): Promise<string> {
  const shown = hostname?.includes(":") ? `[${hostname}]` : hostname;
  return new Promise((resolve, reject) => {
    server.on("error", (error: Error & { code?: string }) => {
      reject(
        usageError(`cannot listen on ${shown ?? ""}:${port}: ${LISTEN_FAULTS[error.code ?? ""] ?? error.message}`),
      );
    });
    server.listen({ host: hostname, port }, () => {
      resolve(`${tls ? "https" : "http"}://${shown ?? "0.0.0.0"}:${(server.address() as AddressInfo).port}/mcp`);
    });
  });
}

/** Lets an allowed web page read our responses. */
function allowPage({ headers }: IncomingMessage, response: ServerResponse): void {
  response.setHeader("access-control-allow-origin", headers.origin!);
  response.setHeader("access-control-allow-methods", "POST, DELETE");
  response.setHeader("access-control-allow-headers", headers["access-control-request-headers"] ?? "*");
  response.setHeader("access-control-expose-headers", "mcp-session-id, www-authenticate");
  response.setHeader("vary", "origin");
}

/** Answers until `signal` aborts, and then sees the running requests through. */
export async function hostOnHttp(service: Service, signal: AbortSignal, options: HttpOptions): Promise<void> {
  const { token, allowedOrigins, trace } = options, onLoopback = isLoopback(options.address.hostname);
  const [endpoint, running, unsent] = [new HttpEndpoint(service), new Pending(), new Pending()];
  const refuseIfStopping = (): void => {
    if (signal.aborted) throw new Refusal(503, "The server is stopping", { connection: "close" });
  };

  async function route(request: IncomingMessage, reply: HttpReply): Promise<void> {
    const { method, headers, url = "" } = request, { response } = reply, path = url.split("?")[0];
    checkOrigin(request, allowedOrigins, onLoopback);
    if (allowedOrigins.includes(headers.origin!)) allowPage(request, response);
    if (path === "/healthz") {
      refuseIfStopping();
      return void response.writeHead(200, { "content-type": "text/plain" }).end("ok\n");
    }
    if (!/^\/(mcp\/?)?$/.test(path)) throw new Refusal(404, "The endpoint is at /mcp");
    if (method === "OPTIONS") return void response.writeHead(204).end();
    if (token) checkToken(request, token);
    if (method === "DELETE" && headers["mcp-session-id"]) {
      endpoint.delete(headers);
      return void response.writeHead(204).end();
    }
    if (method !== "POST") throw new Refusal(405, "Send messages with POST", { allow: "POST, DELETE" });
    const body = await readBody(request);
    refuseIfStopping();
    const { value, refusal } = readFrame(body);
    if (refusal) return reply.finish(400, refusal);
    trace?.("received", body);
    response.once("close", unsent.begin());
    await endpoint.post(headers, value, reply).finally(running.begin());
  }

  const server = await createServer(options);
  server.on("request", (request: IncomingMessage, response: ServerResponse) => {
    const reply = new HttpReply(response.on("error", () => {}), request.headers.accept ?? "*/*", trace);
    route(request, reply).catch((error) => {
      const { status, message, headers } = error instanceof Refusal ? error : new Refusal(500, messageOf(error));
      for (const name in headers) response.setHeader(name, headers[name]);
      reply.finish(status, errorReply(null, { code: status === 500 ? FAULT.internal : FAULT.invalidRequest, message }));
    });
  });
  options.onListen(await listen(server, options));
  await unlessAborted(new Promise(() => {}), signal).catch(() => {});
  server.close();
  endpoint.end();
  await running.none();
  await within(unsent.none(), FLUSH_MS);
}
