/** A request whose `Host` header is not the URL's. Not every runtime's `fetch` will send one. */
import { request as httpRequest } from "node:http";
import type { Endpoint, HttpRequest } from "../../mcp/transport/http/endpoint.ts";

/** Sends a request to a plain HTTP endpoint's own address, and gives the response without its body. */
export function fetchUnderHost(endpoint: Endpoint, { method, headers, body, signal }: HttpRequest): Promise<Response> {
  const authorization = endpoint.credentials?.authorization();
  const all = { ...endpoint.spec.headers, ...authorization && { authorization }, ...headers };
  const url = new URL(endpoint.url), { username, password } = new URL(endpoint.spec.url);
  Object.assign(url, { username, password });
  return new Promise((resolve, reject) => {
    const request = httpRequest(url, { method, headers: all, signal }, (response) => {
      const { statusCode = 0, headers: { "mcp-session-id": session } } = response;
      response.on("error", () => {}).destroy();
      const status = Math.min(Math.max(statusCode, 200), 599);
      resolve(new Response(null, { status, headers: session ? { "mcp-session-id": String(session) } : {} }));
    });
    request.on("error", (error) => reject(endpoint.networkError(error))).end(body);
  });
}
