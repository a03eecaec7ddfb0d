import assert from "node:assert/strict";
import { assertExit, folder, freePort, npmServer, serverBlock } from "../support/ocarina.ts";

const TRACE = "0af7651916cd43dd8448eb211c80319c";
const PARENT = "b7ad6b7169203331";
const GREEN = { "a.yaml": `rondo: [{assert: "true"}]` };

/** A collector on loopback that keeps what it is sent. */
function receiver(answer: (request: Request) => Response | Promise<Response> = () => Response.json({})) {
  const requests = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    requests.push({ path: new URL(request.url).pathname, headers: request.headers, text: await request.text() });
    return await answer(request);
  });
  const resources = () => requests.flatMap(({ text }) => JSON.parse(text).resourceSpans);
  return {
    url: `http://127.0.0.1:${server.addr.port}`,
    requests,
    resources,
    spans: () => resources().flatMap((resource) => resource.scopeSpans[0].spans),
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

/** Plays with a collector that should answer. It has two seconds, which a busy machine may not give this process. */
async function playInto(collector, dir, args: string[], env) {
  for (let tries = 1;; tries++) {
    collector.requests.length = 0;
    const result = await dir.ocarina(["play", ...args], { env });
    if (tries === 3 || !result.stderr.includes("no answer in time")) return result;
  }
}

const valuesOf = ({ attributes }) => Object.fromEntries(attributes.map((a) => [a.key, Object.values(a.value)[0]]));

Deno.test("a run is a root span with a span per step, whose id the server was given", async () => {
  await using collector = receiver();
  using dir = folder({
    "a.yaml": `server: ${serverBlock(npmServer("everything"))}
rondo:
  - {name: greets, tool: echo, args: {message: hi}, expect: {contains: hi}}
  - {name: "tells {{env.API_TOKEN}}", tool: echo, args: {message: hi}, expect: {contains: "{{env.API_TOKEN}}"}}
`,
  });
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `${collector.url}/otlp/`,
    OTEL_EXPORTER_OTLP_HEADERS: "authorization=Basic%20YQ==, x-team=qa",
    OTEL_RESOURCE_ATTRIBUTES: "service.name=other,deployment.environment.name=a%2Cb",
    OTEL_SERVICE_NAME: "nightly",
    TRACEPARENT: `00-${TRACE}-${PARENT}-01`,
    API_TOKEN: "planted-value",
  };
  const before = BigInt(Date.now() - 1000) * 1_000_000n;
  const result = await playInto(collector, dir, ["a.yaml", "--trace"], env);
  assertExit(result, 1);
  const [{ path, headers, text }] = collector.requests;
  assert.deepEqual(
    [path, ...["content-type", "authorization", "x-team"].map((name) => headers.get(name))],
    ["/otlp/v1/traces", "application/json", "Basic YQ==", "qa"],
  );
  assert.doesNotMatch(text, /planted/);
  assert.deepEqual(valuesOf(collector.resources()[0].resource), {
    "service.name": "nightly",
    "deployment.environment.name": "a,b",
  });
  const [root, ...steps] = collector.spans();
  assert.deepEqual([root, ...steps].map((span) => [span.name, span.traceId, span.parentSpanId, span.status.code]), [
    ["run a.yaml", TRACE, PARENT, 2],
    ["greets", TRACE, root.spanId, 1],
    ["tells ***", TRACE, root.spanId, 2],
  ]);
  const values = valuesOf(steps[0]);
  assert.deepEqual(
    ["mcp.tool", "mcp.server", "ocarina.status", "mcp.method.name", "gen_ai.tool.name"].map((key) => values[key]),
    ["echo", "default", "ok", "tools/call", "echo"],
  );
  for (const span of steps) {
    assert.ok(result.stderr.includes(`00-${TRACE}-${span.spanId}-01`));
    const times = [root.startTimeUnixNano, span.startTimeUnixNano, span.endTimeUnixNano, root.endTimeUnixNano];
    assert.ok(times.map(BigInt).every((time, index, all) => time >= (all[index - 1] ?? before)));
  }
});

Deno.test("a long run goes out in batches, to the traces endpoint as it is given", async () => {
  await using collector = receiver();
  using dir = folder({ "a.yaml": `rondo: [{assert: "true", loop: [${Array(2500).fill(1)}]}]` });
  const env = { OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${collector.url}/spans`, TRACEPARENT: "no parent" };
  assertExit(await playInto(collector, dir, ["a.yaml"], env), 0);
  assert.deepEqual(collector.requests.map(({ path }) => path), ["/spans", "/spans", "/spans"]);
  assert.equal(new Set(collector.spans().map((span) => span.spanId)).size, 2501);
  assert.equal(collector.spans()[0].parentSpanId, undefined);
  assert.match(collector.spans()[0].traceId, /^[\da-f]{32}$/);
});

Deno.test("a collector that is dead, silent or refusing costs one warning", async () => {
  const released = Promise.withResolvers<Response>();
  await using silent = receiver(() => released.promise);
  await using refusing = receiver(() => new Response("over quota", { status: 429 }));
  await using partial = receiver(() => Response.json({ partialSuccess: { rejectedSpans: "2" } }));
  await using elsewhere = receiver();
  await using redirecting = receiver(() => Response.redirect(elsewhere.url, 307));
  using dir = folder(GREEN);
  try {
    for (
      const [url, message] of [
        [`http://user:planted@127.0.0.1:${freePort()}`, /127.0.0.1/],
        [silent.url, /no answer in time/],
        [refusing.url, /HTTP 429 over quota/],
        [partial.url, /rejected 2 spans/],
        [redirecting.url, /HTTP 307/],
        ["127.0.0.1:4318", /is not an http or https URL/],
      ] as const
    ) {
      const result = await dir.ocarina(["play", "a.yaml"], { env: { OTEL_EXPORTER_OTLP_ENDPOINT: url } });
      assertExit(result, 0);
      assert.match(result.stderr, /^warning: cannot send traces: .*\n$/);
      assert.match(result.stderr, message);
      assert.doesNotMatch(result.stderr, /planted/);
    }
  } finally {
    released.resolve(new Response());
  }
  assert.equal(elsewhere.requests.length, 0);
});

Deno.test("a collector that echoes our credentials does not get them shown, and a dry run sends nothing", async () => {
  await using collector = receiver(({ headers }) => new Response(`bad key ${headers.get("api-key")}`, { status: 401 }));
  using dir = folder(GREEN);
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_EXPORTER_OTLP_HEADERS: "api-key=planted" };
  assert.match((await dir.ocarina(["play", "a.yaml"], { env })).stderr, /bad key \*{3}$/m);
  assertExit(await dir.ocarina(["play", "a.yaml", "--dry-run"], { env }), 0);
  assert.equal(collector.requests.length, 1);
});
