/** Whatever a challenge, the metadata and the token endpoint say, there is a session or a clear failure. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { failuresOf } from "../../src/base/errors.ts";
import { connect } from "../../src/mcp/client/connect.ts";
import { damaged, damages, fakeNetwork } from "../support/damage.ts";
import { fuzz } from "../support/fuzz.ts";
import { memoryHost } from "../support/results.ts";

const [SERVER, ISSUER] = ["http://127.0.0.1:1", "http://127.0.0.1:2"], SECRET = "the-secret";
const WORDS = ["Bearer ", "Basic ", "scope", "error", "resource_metadata", "=", '"', "\\", ", ", "/m", "http://", "é"];
const SOUND = `Bearer resource_metadata="${SERVER}/m"`;

const DOCUMENTS = {
  resource: { resource: SERVER, authorization_servers: [ISSUER], scopes_supported: ["read"] },
  metadata: {
    issuer: ISSUER,
    authorization_endpoint: `${ISSUER}/authorize`,
    token_endpoint: `${ISSUER}/token`,
    response_types_supported: ["code"],
    token_endpoint_auth_methods_supported: ["client_secret_post"],
  },
  token: { access_token: "the-token", token_type: "Bearer", expires_in: 3600, scope: "read" },
};

Deno.test("a damaged challenge, metadata document or token", async () => {
  const challenges = fc.oneof(fc.constant(SOUND), fc.array(fc.constantFrom(...WORDS)).map((words) => words.join("")));
  const statuses = fc.constantFrom(200, 200, 200, 302, 400, 500);
  let count = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.record({ challenge: challenges, part: fc.constantFrom(...Object.keys(DOCUMENTS)), damages, statuses }),
      async ({ challenge, part, damages, statuses: status }) => {
        const strays: string[] = [];
        using _ = fakeNetwork((url, { method, headers, body }) => {
          if (String(body).includes(SECRET) && url.origin !== ISSUER) strays.push(url.href);
          if (url.pathname.startsWith("/mcp")) {
            if (new Headers(headers).get("authorization") !== "Bearer the-token") {
              return new Response(null, { status: 401, headers: { "www-authenticate": challenge } });
            }
            const { id } = JSON.parse(body as string ?? "{}");
            return Response.json({ jsonrpc: "2.0", id, result: { protocolVersion: "2025-11-25" } });
          }
          const name = url.origin !== ISSUER ? "resource" : method === "POST" ? "token" : "metadata";
          if (name !== part) return Response.json(DOCUMENTS[name]);
          return new Response(damaged(DOCUMENTS[name], damages), { status });
        });
        const auth = { clientId: "ci", clientSecret: SECRET, issuer: ISSUER }, url = `${SERVER}/mcp/${count++}`;
        await connect({ name: "s", transport: "http", url, auth }, memoryHost()).then(
          (session) => session.close(),
          (error) => {
            const [{ exit, message, code }] = failuresOf(error);
            assert.ok(exit === 3 && code !== "timeout" && !/internal error|\[object /.test(message), message);
            assert.ok(challenge !== SOUND || damages.length > 0 || status !== 200, message);
          },
        );
        assert.deepEqual(strays, []);
      },
    ),
    fuzz(300),
  );
});
