import assert from "node:assert/strict";
import type { ServerResponse } from "node:http";
import { serveQuirks, type Visit } from "../../fixtures/quirks/http.ts";
import { ECHO, play } from "./support.ts";

const resumptions = (visits: Visit[]) => visits.flatMap(({ headers }) => headers["last-event-id"] ?? []);

Deno.test("comments, a priming event, other event types, CRLF and data over several lines are read as SSE", async () => {
  await using server = await serveQuirks({
    intercept: ({ tool, stream, handle }) =>
      tool && handle((frame) => {
        const lines = JSON.stringify(JSON.parse(frame), null, 1).split("\n").map((line) => `data:${line}\r\n`).join(
          ": c\n",
        );
        // The stream stays open after the reply.
        stream().write(`\ufeff: hello\n\nid: 1\ndata:\n\nevent: beat\ndata: x\n\nevent: message\r\n${lines}\r\n`);
      }).then(() => true),
  });
  assert.equal((await play(0, { url: server.url }, [ECHO, ECHO])).stderr, "");
});

Deno.test("an event of 50 MB is read", async () => {
  await using server = await serveQuirks();
  await play(0, { url: server.url }, [{ tool: "big", args: { bytes: 50e6 }, expect: { contains: "xEND" } }]);
});

Deno.test("a stream that drops is resumed from its last event, after the time that it asked for", async () => {
  let reply = "", dropped = 0, waited = 0;
  await using server = await serveQuirks({
    async intercept({ tool, headers, stream, handle }) {
      if (tool) {
        await handle((frame) => reply = frame);
        dropped = performance.now();
        return stream().end("id: e1\nretry: 400\ndata:\n\n");
      }
      if (headers["last-event-id"] === "e2") return stream().end(`id: e3\ndata: ${reply}\n\n`);
      if (headers["last-event-id"] !== "e1") return;
      waited = performance.now() - dropped;
      return stream().end("id: e2\nretry: 1\n\nid: unfinished\ndata: {");
    },
  });
  await play(0, { url: server.url }, [{ tool: "write", expect: { equals: "written" } }]);
  assert.deepEqual(resumptions(server.visits), ["e1", "e2"]);
  assert.ok(waited >= 390);
  assert.equal(server.visits.filter(({ tool }) => tool).length, 1);
});

Deno.test("resuming ends where it brings nothing, and 2026-07-28 has none", async () => {
  for (
    const [protocol, fresh, tries] of [["2025-11-25", 0, 3], ["2025-11-25", 1, 100], ["2026-07-28", 0, 0]] as const
  ) {
    let id = 0;
    await using server = await serveQuirks({
      intercept: ({ tool, headers, stream }) =>
        (tool || headers["last-event-id"]) && stream().end(`id: ${id += fresh}\nretry: 1\ndata:\n\n`),
    });
    const { text } = await play(1, { url: server.url, protocol }, [{ tool: "write", timeout: "1h" }]);
    assert.match(text, /ended the stream before its reply/);
    assert.equal(resumptions(server.visits).length, tries);
  }
});

Deno.test("after a broken connection only a read-only or idempotent tool is called again, once", async () => {
  const seen: string[] = [];
  await using server = await serveQuirks({
    intercept({ tool, message, response }) {
      if (!tool) return;
      const first = !seen.includes(tool);
      seen.push(tool);
      return (first || message.params.arguments?.always) && response.socket!.destroy();
    },
  });
  const steps = [ECHO, { tool: "put" }, { tool: "write" }, { tool: "put", args: { always: true } }];
  assert.match((await play(1, { url: server.url }, steps)).text, /2 passed, 2 failed/);
  assert.deepEqual(seen, ["echo", "echo", "put", "put", "write", "put", "put"]);
});

Deno.test("a call after a pause does not cross the server's close of an idle connection", async () => {
  const used = new WeakSet();
  await using server = await serveQuirks({
    intercept({ tool, response: { socket } }) {
      return tool === "write" && used.has(socket!) ? socket!.destroy() : void used.add(socket!);
    },
  });
  await play(0, { url: server.url }, [ECHO, { sleep: "1s" }, { tool: "write" }]);
});

Deno.test("questions and replies that come on the GET stream are read", async () => {
  let events: ServerResponse;
  await using server = await serveQuirks({
    intercept({ method, tool, stream, handle, answer }) {
      if (method === "GET") return events = stream();
      return tool && (handle((frame) => events.write(`data: ${frame}\n\n`)), answer(202));
    },
  });
  await play(0, { url: server.url }, [{ tool: "asks", expect: { equals: [{}, { roots: [] }] } }]);
});

/** An HTTP+SSE server at /prefix/sse, which names `endpoint` for our messages. */
function serveSse(endpoint: string) {
  let events: ServerResponse;
  return serveQuirks({
    intercept({ method, path, tool, stream, handle, answer }) {
      if (method === "GET") return (events = stream()).write(`event: endpoint\ndata: ${endpoint}\n\n`), true;
      if (path !== "/prefix/messages?session=1") return answer(405);
      if (tool === "crash") events.end();
      else handle((frame) => events.write(`event: message\ndata: ${frame}\n\n`));
      return answer(202, "Accepted");
    },
  });
}

Deno.test("HTTP+SSE under a path prefix is spoken when named, and as the fallback", async () => {
  for (const [endpoint, transport] of [["messages?session=1", "sse"], ["/prefix/messages?session=1", undefined]]) {
    await using server = await serveSse(endpoint!);
    await play(0, { url: `${server.origin}/prefix/sse`, transport }, [ECHO, { tool: "asks" }]);
    assert.equal(server.visits[0].method, transport ? "GET" : "POST");
  }
});

Deno.test("an HTTP+SSE endpoint on another origin gets nothing", async () => {
  await using other = await serveQuirks();
  await using server = await serveSse(other.url);
  for (const transport of ["sse", undefined]) {
    assert.match((await play(3, { url: `${server.origin}/prefix/sse`, transport }, [ECHO])).text, /another origin/);
  }
  assert.equal(other.visits.length, 0);
});

Deno.test("an HTTP+SSE stream that closes fails its step, and the next step connects again", async () => {
  await using server = await serveSse("messages?session=1");
  const { text } = await play(1, { url: `${server.origin}/prefix/sse` }, [{ tool: "crash", timeout: "1h" }, ECHO]);
  assert.match(text, /closed its event stream/);
  assert.match(text, /1 passed, 1 failed/);
});

Deno.test("a URL with no server of either transport shows the status of our POST", async () => {
  await using server = await serveQuirks({ intercept: ({ method, answer }) => answer(404, `Cannot ${method} /mcp`) });
  const { text } = await play(3, { url: server.url }, [ECHO]);
  assert.match(text, /HTTP 404[^]*Cannot POST \/mcp/);
  assert.doesNotMatch(text, /\| +then /);
});
