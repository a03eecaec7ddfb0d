import assert from "node:assert/strict";
import { serveQuirks, type Visit } from "../../fixtures/quirks/http.ts";
import { freePort } from "../support/ocarina.ts";
import { count, ECHO, play, speaks } from "./support.ts";

const STATELESS = ["--protocol", "2026-07-28"];
const calls = (visits: Visit[], tool: string) => visits.filter((visit) => visit.tool === tool);

Deno.test("a session's id and revision go with every later request, and it is ended with DELETE", async () => {
  await using server = await serveQuirks();
  await play(0, { url: server.url }, [ECHO, { tool: "asks", expect: { equals: [{}, { roots: [] }] } }]);
  const [first, ...later] = server.visits;
  assert.equal(first.headers["mcp-session-id"], undefined);
  assert.equal(later[0].message.method, "notifications/initialized");
  for (const { headers } of later) {
    assert.deepEqual([headers["mcp-session-id"], headers["mcp-protocol-version"]], ["session-1", "2025-11-25"]);
  }
  assert.equal(later.at(-1)!.method, "DELETE");
});

Deno.test("a redirect on the same origin is followed, and remembered", async () => {
  await using server = await serveQuirks({
    intercept: ({ path, answer }) => path === "/mcp" && answer(307, "", { location: "/mcp/" }),
  });
  await play(0, { url: server.url, headers: { Authorization: "Bearer abcdefgh" } }, [ECHO, ECHO]);
  assert.equal(server.visits.filter(({ path }) => path === "/mcp").length, 1);
  assert.ok(server.visits.every(({ headers }) => headers.authorization === "Bearer abcdefgh"));
});

Deno.test("a redirect to another origin gets nothing, and is shown; a loop of them ends", async () => {
  await using other = await serveQuirks();
  await using server = await serveQuirks({
    intercept: ({ path, answer }) => answer(307, "", { location: path === "/loop" ? path : other.url }),
  });
  const { text } = await play(3, { url: server.url, headers: { "X-Api-Key": "abcdefgh" } }, [ECHO]);
  assert.ok(text.includes(other.url));
  assert.equal(other.visits.length, 0);
  assert.match((await play(3, { url: `${server.origin}/loop` }, [ECHO])).text, /after 5 redirects/);
});

Deno.test("any 2xx to a notification, and any refusal of the GET stream, is taken in silence", async () => {
  for (const [notified, get] of [[200, 404], [204, 405], [200, 406], [202, 302]]) {
    await using server = await serveQuirks({
      intercept: ({ method, path, message, answer }) =>
        path === "/docs"
          ? answer(200, "<html>")
          : method === "GET"
          ? answer(get, "", { location: "/docs" })
          : message.method === "notifications/initialized" && answer(notified),
    });
    assert.equal((await play(0, { url: server.url }, [ECHO])).stderr, "");
  }
});

Deno.test("the user's headers go over ours in any case, and Accept keeps both types", async () => {
  await using server = await serveQuirks();
  await play(0, { url: server.url, headers: { "USER-AGENT": "mine", ACCEPT: "application/json", "X-Team": "a" } }, [
    ECHO,
  ]);
  const { headers } = calls(server.visits, "echo")[0];
  assert.deepEqual([headers["user-agent"], headers["x-team"]], ["mine", "a"]);
  assert.equal(headers.accept, "application/json, text/event-stream");
});

Deno.test("a password in the URL is sent as Basic, and never shown", async () => {
  await using server = await serveQuirks({ intercept: ({ headers, answer }) => answer(500, headers.authorization) });
  const url = server.url.replace("//", "//ann:{{env.PLANTED}}@");
  const { text } = await play(3, { url }, [ECHO], [], { env: { PLANTED: "p%40ss" } });
  assert.equal(server.visits[0].headers.authorization, `Basic ${btoa("ann:p@ss")}`);
  assert.match(text, /Basic \*\*\*/);
  assert.doesNotMatch(text, /p%40ss|p@ss/);
});

Deno.test("a header that HTTP cannot carry, or a URL that is none, is exit 2 and sends nothing", async () => {
  await using server = await serveQuirks();
  await play(2, { url: server.url, headers: { "X-A": "a\r\nX-B: b" } }, [ECHO]);
  await play(2, { url: server.url, headers: { "X A": "a" } }, [ECHO]);
  await play(2, { url: server.url.replace("http://", "") }, [ECHO]);
  assert.equal(server.visits.length, 0);
});

Deno.test("a JSON-RPC error under 400 or 404 is the reply, with or without its id", async () => {
  const error = { code: -32602, message: "no such thing" };
  await using server = await serveQuirks({
    intercept: ({ tool, message: { id, params }, answer }) =>
      tool && answer(params.arguments.status, { id: params.arguments.id ? id : null, error }),
  });
  const step = (status: number, id: boolean) => ({
    tool: "echo",
    args: { status, id },
    expect: { error: { code: -32602 } },
  });
  await play(0, { url: server.url }, [step(400, true), step(400, false)]);
  await play(0, { url: server.url }, [step(400, true), step(404, true), step(404, false)], STATELESS);
  assert.match((await play(1, { url: server.url }, [step(404, true)])).text, /does not know our session/);
});

Deno.test("a refusal of our headers under 400 is not the error that a step expects", async () => {
  const error = { code: -32000, message: "Bad Request: Unsupported protocol version" };
  await using server = await serveQuirks({ intercept: ({ tool, answer }) => tool && answer(400, { id: null, error }) });
  assert.match((await play(1, { url: server.url }, [{ tool: "echo", expect: { error: true } }])).text, /HTTP 400/);
});

Deno.test("a forgotten session is begun again, once, with a warning", async () => {
  await using server = await serveQuirks({
    intercept: ({ tool, headers, answer }) =>
      tool === "write" && headers["mcp-session-id"] === "session-1" && answer(404),
  });
  const { stderr } = await play(0, { url: server.url }, [ECHO, { tool: "write", expect: { equals: "written" } }, ECHO]);
  assert.equal(count(stderr, /state was lost/), 1);
  assert.deepEqual(calls(server.visits, "write").map(({ headers }) => headers["mcp-session-id"]), [
    "session-1",
    "session-2",
  ]);

  await using forgetful = await serveQuirks({ intercept: ({ tool, answer }) => tool && answer(404) });
  await play(1, { url: forgetful.url }, [{ tool: "write" }]);
  assert.equal(calls(forgetful.visits, "write").length, 2);
});

Deno.test("401, 429, 500 and an HTML page show the status and the start of the body, and are not sent again", async () => {
  const page = `<html><h1>Sorry</h1>${"<p>more</p>".repeat(5000)}`;
  for (const [status, exit] of [[401, 3], [429, 1], [500, 1], [200, 1]]) {
    await using server = await serveQuirks({
      intercept: ({ path, tool, answer }) =>
        (tool || path === "/") && answer(status, page, { "content-type": "text/html" }),
    });
    const during = await play(exit, { url: server.url }, [{ tool: "echo", expect: { error: true } }]);
    const atStart = await play(3, { url: server.origin }, [ECHO]);
    for (const { text } of [during, atStart]) {
      assert.match(text, new RegExp(`HTTP ${status}[^]*<h1>Sorry`));
      assert.ok(text.length < 5000);
      assert.equal(text.includes("ocarina login"), status === 401);
    }
    assert.equal(calls(server.visits, "echo").length, 1);
  }
});

Deno.test("a port where nothing listens is exit 3", async () => {
  const url = `http://127.0.0.1:${freePort()}/mcp`;
  assert.ok((await play(3, { url }, [ECHO])).text.includes(`cannot reach ${url}: connection refused`));
});

Deno.test("where initialize gets 400, 2026-07-28 is spoken, with no GET and no session", async () => {
  const error = { code: -32022, message: "Unsupported", data: { supported: ["2026-07-28"] } };
  await using server = await serveQuirks({
    intercept: ({ message: { method, id }, answer }) => method === "initialize" && answer(400, { id, error }),
  });
  await play(0, { url: server.url }, [speaks("2026-07-28"), ECHO]);
  for (const { method, headers, message } of server.visits.slice(1)) {
    assert.deepEqual([method, headers["mcp-protocol-version"], headers["mcp-method"]], [
      "POST",
      "2026-07-28",
      message.method,
    ]);
  }
});

Deno.test("a server that drops our revision mid-run is spoken to in one that it offers, unless ours is pinned", async () => {
  const error = { code: -32022, message: "Unsupported", data: { supported: ["2026-07-28"] } };
  await using server = await serveQuirks({
    intercept: ({ tool, headers, message: { id }, answer }) =>
      tool && headers["mcp-session-id"] && answer(400, { id, error }),
  });
  assert.match(
    (await play(0, { url: server.url }, [ECHO, speaks("2026-07-28")])).stderr,
    /no longer speaks 2025-11-25/,
  );
  assert.match((await play(1, { url: server.url, protocol: "2025-11-25" }, [ECHO])).text, /refused tools\/call/);
});

Deno.test("x-mcp-header arguments are mirrored and encoded, and a tool with a bad mark is left out", async () => {
  await using server = await serveQuirks();
  const { stderr } = await play(0, { url: server.url }, [
    { request: "tools/call", args: { name: "routed", arguments: { region: "eu", unset: null } } },
    { tool: "routed", args: { region: "Hello, 世界", shard: -7, options: { dry: false } } },
    { list: "tools", expect: { contains: "routed", not_contains: "misrouted" } },
  ], STATELESS);
  const mirrored = ({ headers }: Visit) =>
    Object.fromEntries(Object.entries(headers).filter(([name]) => /^mcp-(name|param)/.test(name)));
  assert.deepEqual(calls(server.visits, "routed").map(mirrored), [{ "mcp-name": "routed", "mcp-param-region": "eu" }, {
    "mcp-name": "routed",
    "mcp-param-region": "=?base64?SGVsbG8sIOS4lueVjA==?=",
    "mcp-param-shard": "-7",
    "mcp-param-dry": "false",
  }]);
  assert.match(stderr, /"misrouted".* is left out/);
});

Deno.test("after a header mismatch the tools are listed again, and the call is sent once more", async () => {
  let lists = 0;
  const stale = { tools: [{ name: "routed", inputSchema: { type: "object" } }] };
  await using server = await serveQuirks({
    intercept: ({ message: { method, id }, tool, headers, answer }) =>
      method === "tools/list"
        ? ++lists === 1 && answer(200, { id, result: stale })
        : tool && !headers["mcp-param-region"] && answer(400, { id, error: { code: -32020, message: "mismatch" } }),
  });
  await play(0, { url: server.url }, [{ tool: "routed", args: { region: "eu" } }], STATELESS);
  assert.deepEqual([lists, calls(server.visits, "routed").length], [2, 2]);
});

Deno.test("a call that times out is cancelled as its revision says", async () => {
  for (const [protocol, notices] of [["2025-11-25", 1], ["2026-07-28", 0]] as const) {
    let hung: Promise<unknown> | undefined;
    await using server = await serveQuirks({
      async intercept({ tool, response }) {
        if (tool === "hang") hung = new Promise((resolve) => response.on("close", resolve));
        if (tool === "echo") await hung;
      },
    });
    const { text } = await play(1, { url: server.url, protocol }, [{ tool: "hang", timeout: "300ms" }, ECHO]);
    assert.match(text, /1 passed, 1 failed/);
    assert.equal(server.visits.filter(({ message }) => message.method === "notifications/cancelled").length, notices);
  }
});
