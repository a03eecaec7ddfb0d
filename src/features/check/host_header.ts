import { request as httpRequest } from "node:http";
import type { Endpoint, HttpRequest } from "../../mcp/transport/http/endpoint.ts";

/**
 * Sends a request to a plain HTTP endpoint with a `Host` header that is not the URL's, which not every runtime's
 * `fetch` will do. The response has no body.
 */
export function fetchWithHostHeader(endpoint: Endpoint, { method, headers, body, signal }: HttpRequest) {
  const authorization = endpoint.credentials?.authorization();
  const allHeaders = { ...endpoint.spec.headers, ...authorization && { authorization }, ...headers };
  const { username, password } = new URL(endpoint.spec.url);
  const url = Object.assign(new URL(endpoint.url), { username, password });
  return new Promise<Response>((resolve, reject) => {
    const request = httpRequest(url, { method, headers: allHeaders, signal }, (response) => {
      const session = response.headers["mcp-session-id"];
      const status = Math.min(Math.max(response.statusCode ?? 0, 200), 599);
      response.on("error", () => {}).destroy();
      resolve(new Response(null, { status, headers: session ? { "mcp-session-id": String(session) } : {} }));
    });
    request.on("error", (error) => reject(endpoint.networkError(error))).end(body);
  });
}
