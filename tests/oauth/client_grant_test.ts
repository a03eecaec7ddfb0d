/** The client-credentials grant, against a real authorization server. */
import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { machineClient } from "../../fixtures/oauth/authorization_server.ts";
import { calls, scripted } from "../eval/scripted_model.ts";
import { assertExit } from "../support/ocarina.ts";
import { assertSays, startOAuthSetup } from "./support.ts";

Deno.test("a client secret gets one token at each revision, which is masked and not kept", async () => {
  await using setup = await startOAuthSetup();
  const rondo = setup.rondo(setup.ci, [{ tool: "whoami", expect: { equals: "you are ci" } }, { tool: "blab" }]);
  const eras = ["--protocol", "2025-11-25", "--protocol", "2026-07-28"];
  const run = await setup.ocarina(["play", rondo, "--trace", ...eras, "--report", "json=out.json"]);
  assertSays(run, 0, "your token is ***", "4 passed");
  assert.doesNotMatch(run.stderr, /warning/);
  assert.deepEqual(setup.authority.grants, ["client_credentials"]);
  assert.ok(!setup.home.read("out.json").includes(setup.authority.secrets[0]));
  assert.ok(!existsSync(join(setup.home.path, "config")));
  for (const command of ["validate", "lock", "diff"]) assertExit(await setup.ocarina([command, rondo]), 0);
});

Deno.test("a private key signs for the client, whatever its kind and format", async () => {
  const keys = {
    rsa: [generateKeyPairSync("rsa", { modulusLength: 2048 }), "pkcs1"],
    ec: [generateKeyPairSync("ec", { namedCurve: "P-256" }), "sec1"],
    ed: [generateKeyPairSync("ed25519"), "pkcs8"],
  };
  const clients = Object.entries(keys).map(([id, [{ publicKey }]]) =>
    machineClient(id, {
      token_endpoint_auth_method: "private_key_jwt",
      jwks: { keys: [publicKey.export({ format: "jwk" })] },
    })
  );
  await using setup = await startOAuthSetup({ clients });
  const pem = (id: string) => keys[id][0].privateKey.export({ format: "pem", type: keys[id][1] });
  const play = (client_id: string, private_key: string, algorithm?: string) =>
    setup.ocarina(["play", setup.rondo({ client_id, private_key, algorithm, issuer: setup.issuer })]);
  assertSays(await play("rsa", pem("rsa"), "PS256"), 0, "you are rsa");
  assertSays(await play("ec", pem("ec").replaceAll("\n", "\\n")), 0, "you are ec");
  assertSays(await play("ed", pem("ed")), 0, "you are ed");
  assertSays(await play("rsa", pem("ec")), 3, "invalid_client");
  assertSays(await play("ec", pem("ec"), "RS256"), 2, "RS256 does not fit the P-256 key");
  assertSays(await play("ec", "keys/ci.pem"), 2, "not a private key in PEM");
});

Deno.test("a pinned issuer keeps the secret from any other, and none gets a warning", async () => {
  await using setup = await startOAuthSetup();
  await using other = await startOAuthSetup();
  const play = (issuer?: string) => setup.ocarina(["play", setup.rondo({ ...setup.ci, issuer })]);
  assertSays(await play(other.issuer), 3, `names the authorization server ${setup.issuer}`, `must be ${other.issuer}`);
  assert.deepEqual([setup.authority.requests, other.authority.requests], [[], []]);
  assertSays(await play(), 0, "warning: no issuer is pinned", `issuer: ${setup.issuer}`);
  setup.server.metadata.authorization_servers.unshift(other.issuer);
  assertExit(await play(`${setup.issuer}/`), 0);
  assert.deepEqual(other.authority.requests, []);
});

Deno.test("neither a secret nor a token follows a redirect to another origin", async () => {
  await using setup = await startOAuthSetup();
  await using other = await startOAuthSetup();
  const rondo = setup.rondo(setup.ci, undefined, { headers: { "x-gateway": "ours" } });
  setup.authority.intercept = (path, response) => {
    assert.equal(response.req.headers["x-gateway"], undefined);
    if (path === "/token") response.writeHead(307, { location: `${other.issuer}/token` }).end();
  };
  assertSays(await setup.ocarina(["play", rondo]), 3, "another origin; nothing was sent there");
  setup.authority.intercept = undefined;
  setup.server.intercept = ({ headers }) => headers.has("authorization") && Response.redirect(other.issuer, 307);
  assertSays(await setup.ocarina(["play", rondo]), 3, "another origin; nothing was sent there");
  assert.deepEqual(other.authority.requests, []);
});

Deno.test("more scope is asked for where the rondo sets none", async () => {
  await using setup = await startOAuthSetup();
  const play = (scope?: string) =>
    setup.ocarina(["play", setup.rondo({ ...setup.ci, scope }, [{ tool: "save" }, { tool: "whoami" }])]);
  assertSays(await play(), 0, "saved");
  assert.equal(setup.authority.grants.length, 2);
  assertSays(await play("read"), 3, "HTTP 403", 'set the scope under auth to "read write"');
});

Deno.test("a token is renewed before it expires, and when it is refused", async () => {
  await using setup = await startOAuthSetup({ life: 3 });
  const steps = [{ tool: "whoami" }, { sleep: "3s" }, { tool: "whoami" }];
  assertExit(await setup.ocarina(["play", setup.rondo(setup.ci, steps)]), 0);
  assert.ok(setup.authority.grants.length >= 2);
  await using refusing = await startOAuthSetup();
  refusing.server.intercept = () =>
    refusing.server.accepted === 4 && refusing.server.refusals === 1 && refusing.server.revokeTokens();
  assertExit(await refusing.ocarina(["play", refusing.rondo(refusing.ci, Array(4).fill({ tool: "whoami" }))]), 0);
  assert.equal(refusing.authority.grants.length, 2);
});

Deno.test("the users of a load share one token and one renewal", async () => {
  await using setup = await startOAuthSetup();
  setup.server.intercept = () =>
    setup.server.accepted >= 80 && setup.authority.grants.length === 1 && setup.server.revokeTokens();
  const run = await setup.ocarina([
    "load",
    setup.rondo(setup.ci),
    "--vus",
    "8",
    "--iterations",
    "120",
    "--output",
    "json",
  ]);
  assertExit(run, 0);
  assert.deepEqual([JSON.parse(run.stdout).calls, JSON.parse(run.stdout).errors], [120, 0]);
  assert.equal(setup.authority.grants.length, 2);
});

Deno.test("each failure of an authorization server is exit 3, in its own words", async () => {
  await using setup = await startOAuthSetup();
  const play = (more = {}) => setup.ocarina(["play", setup.rondo({ ...setup.ci, ...more })]);
  assertSays(await play({ client_secret: "not-the-secret" }), 3, "invalid_client (client authentication failed)");
  const answers: [string, number, string, string][] = [
    ["/token", 503, "<h1>down</h1>", "<h1>down</h1>"],
    ["/token", 500, "x".repeat(390) + setup.ci.client_secret, "x***"],
    ["/token", 200, "access_token=in-a-form", "without a JSON object"],
    ["/token", 200, '{"token_type":"Bearer"}', "access_token"],
    ["/token", 200, '{"access_token":"two\\nlines","token_type":"Bearer"}', "no HTTP header can carry"],
    ["/token", 200, '{"access_token":"bound","token_type":"DPoP"}', "only Bearer tokens"],
    ["/token", 200, '{"access_token":"made-up-token","token_type":"Bearer"}', "refuses a token that was just issued"],
    ["/.well-known", 404, "", "has no metadata"],
  ];
  for (const [prefix, status, body, message] of answers) {
    setup.authority.intercept = (path, response) => path.startsWith(prefix) && response.writeHead(status).end(body);
    const run = await play();
    assertSays(run, 3, message);
    assert.doesNotMatch(run.text, /in-a-form|made-up-token|internal error/);
  }
  setup.server.metadata.resource = `${setup.issuer}/elsewhere`;
  assertSays(await play(), 3, "is for another resource");
});

Deno.test("a secret goes in the body where the client may not use Basic", async () => {
  await using setup = await startOAuthSetup();
  setup.authority.intercept = (_, response) =>
    response.req.headers.authorization && response.writeHead(401).end('{"error":"invalid_client"}');
  assertSays(await setup.ocarina(["play", setup.rondo(setup.ci)]), 0, "you are ci");
});

Deno.test("an auth block that contradicts itself is exit 2, and nothing is sent", async () => {
  await using setup = await startOAuthSetup();
  const play = (auth: object, more = {}) =>
    setup.ocarina(["play", setup.rondo({ ...setup.ci, ...auth }, undefined, more)]);
  assertSays(await play({ client_id: undefined }), 2, "needs a client id");
  assertSays(await play({ private_key: "a private key" }), 2, "not both");
  assertSays(await play({ issuer: "id.example.com" }), 2, "not an http or https URL");
  assertSays(await play({}, { headers: { Authorization: "Bearer fixed-token" } }), 2, "cannot use OAuth");
  assert.equal(setup.server.refusals, 0);
});

Deno.test("a configured server's client secret works in the commands that take no rondo", async () => {
  await using setup = await startOAuthSetup();
  const auth = { ...setup.ci, client_secret: "${GIVEN}" };
  setup.home.write(".mcp.json", JSON.stringify({ mcpServers: { shop: { url: setup.url, auth } } }));
  const env = { GIVEN: setup.ci.client_secret };
  assertSays(await setup.ocarina(["hum", "--trace", "shop", "--", "whoami"], env), 0, "you are ci");
  assertSays(await setup.ocarina(["docs", "shop"], env), 0, "Names the caller.");
  assertExit(await setup.ocarina(["init", "shop"], env), 0);
  assertExit(await setup.ocarina(["play", "rondo.yaml"], env), 0);
  const { checks } = JSON.parse((await setup.ocarina(["check", "--output", "json", "shop"], env)).stdout);
  assert.ok(checks.some(({ id, status }) => id === "tools-list" && status === "pass"));

  await using model = scripted([calls(["whoami"]), "ci"], {
    questions: [{ answer: "ci" }],
    files: { ".mcp.json": setup.home.read(".mcp.json") },
  });
  assertExit(await model.eval([], { server: ["shop"], env }), 0);

  const recording = setup.begin(["record", "out.yaml", "shop"], env, null);
  const send = (frame: object) => recording.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`);
  send({
    id: 1,
    method: "initialize",
    params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "c", version: "1" } },
  });
  await recording.seen(/"id":1/);
  send({ method: "notifications/initialized" });
  send({ id: 2, method: "tools/call", params: { name: "whoami" } });
  await recording.seen(/you are ci/);
  recording.child.stdin.end();
  assertExit(await recording.done, 0);
  assert.ok(!setup.home.read("out.yaml").includes(env.GIVEN));
  assertExit(await setup.ocarina(["play", "out.yaml", "--snapshot"], env), 0);
});
