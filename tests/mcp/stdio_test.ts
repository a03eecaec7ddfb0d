import assert from "node:assert/strict";
import { assertExit, folder, OCARINA, start } from "../support/ocarina.ts";
import { assertGone, count, ECHO, play, rondo, stdio } from "./support.ts";

Deno.test("a banner and log lines on stdout are skipped, with one warning", async () => {
  const { stderr } = await play(0, stdio("banner"), [ECHO, ECHO]);
  assert.equal(count(stderr, /not JSON-RPC/), 1);
});

Deno.test("skipped lines are shown when a call times out, and the session goes on", async () => {
  const { text } = await play(1, stdio("banner"), [{ tool: "hang", timeout: "200ms" }, ECHO]);
  assert.match(text, /timed out after 200ms/);
  assert.match(text, /Welcome to quirks!/);
  assert.match(text, /1 passed, 1 failed/);
});

Deno.test("CRLF, a byte at a time, U+2028 and U+0085 leave a message whole", async () => {
  const text = "é世😀 a\u2028b\u0085c\u2029d";
  await play(0, stdio("crlf", "bytewise"), [{ tool: "echo", args: { text }, expect: { equals: text } }]);
});

Deno.test("a line of 50 MB is read, and not printed whole", async () => {
  const { text } = await play(0, stdio(), [{ tool: "big", args: { bytes: 50e6 }, expect: { contains: "xEND" } }]);
  assert.ok(text.length < 10_000);
});

Deno.test("a line without end is refused at 256 MiB", async () => {
  const server = { command: "head", args: ["-c", "300000000", "/dev/zero"] };
  assert.match((await play(3, server, [ECHO])).text, /larger than the limit of 256 MiB/);
});

Deno.test("no_secrets sees what came on stderr with the reply, also after a flood", async () => {
  const server = { ...stdio(), env: { API_TOKEN: "last words" } };
  assert.match((await play(1, server, [{ tool: "flood", expect: { no_secrets: true } }])).text, /API_TOKEN/);
  await play(0, server, [{ tool: "echo", expect: { no_secrets: true } }]);
});

Deno.test("a flood on stderr blocks nothing, and only its end is shown", async () => {
  const { text } = await play(1, stdio(), [{ tool: "flood", expect: { equals: "done" } }, { tool: "crash" }]);
  assert.match(text, /1 passed, 1 failed/);
  assert.match(text, /the last words/);
  assert.ok(text.length < 10_000);
});

Deno.test("a server that exits at start is exit 3 with its status and stderr, and is started once", async () => {
  const { command, args } = stdio("dies");
  const server = { command: "sh", args: ["-c", 'echo >> starts; exec "$@"', "sh", command, ...args] };
  using dir = folder({ "r.yaml": rondo({ ...server, startup_timeout: "1h" }, [ECHO, ECHO, ECHO]) });
  const result = await dir.ocarina(["play", "r.yaml"]);
  assertExit(result, 3);
  assert.match(result.text, /exited with status 5/);
  assert.match(result.text, /DATABASE_URL is not set/);
  assert.equal(dir.read("starts"), "\n");
});

Deno.test("a crash fails its step, even one that expects an error, and the next step starts the server again", async () => {
  const { text } = await play(1, stdio(), [{ tool: "crash", timeout: "1h", expect: { error: true } }, ECHO]);
  assert.match(text, /exited with status 7/);
  assert.match(text, /out of cheese/);
  assert.match(text, /warning: .*starting it again/);
  assert.match(text, /1 passed, 1 failed/);
});

Deno.test("a crash is seen also while a grandchild holds the pipes", async () => {
  using dir = folder({ "r.yaml": rondo(stdio("grandchild"), [{ tool: "crash", timeout: "1h" }]) });
  const result = await dir.ocarina(["play", "r.yaml"], { timeoutMs: 60_000 });
  assertExit(result, 1);
  assert.match(result.text, /exited with status 7/);
  await assertGone(dir.read("pids").split(" "));
});

Deno.test("a server that ignores the end of input and SIGTERM is ended, with its children", async () => {
  using dir = folder({ "r.yaml": rondo(stdio("stubborn", "grandchild"), [ECHO]) });
  assertExit(await dir.ocarina(["play", "r.yaml"], { timeoutMs: 60_000 }), 0);
  await assertGone(dir.read("pids").split(" "));
});

for (const [signal, exit] of [["SIGINT", 130], ["SIGTERM", 143], ["SIGKILL", -1]] as const) {
  Deno.test(`no process outlives us after ${signal}`, async () => {
    using dir = folder({
      "r.yaml": rondo(stdio("stubborn", "grandchild"), [{ tool: "wait", args: { ms: 200 } }, { tool: "hang" }]),
    });
    const running = start([...OCARINA, "play", "r.yaml", "--trace"], { cwd: dir.path });
    await running.seen(/"name":"hang"(?!,"input)/);
    Deno.kill(running.child.pid!, signal);
    assertExit(await running.done, exit);
    await assertGone(dir.read("pids").split(" "));
  });
}

Deno.test("a server that asks before it is spoken to is answered", async () => {
  const server = { command: "sh", args: ["-c", `echo '{"jsonrpc":"2.0","id":"a","method":"ping"}'; head -n 2 >&2`] };
  assert.match((await play(3, server, [ECHO])).text, /"id":"a","result":\{\}/);
});

Deno.test("a server that cannot be started is exit 3, and the cause is named", async () => {
  using dir = folder({ plain: "not a program", "no-interpreter": "#!/no/such/python\n" });
  Deno.chmodSync(`${dir.path}/no-interpreter`, 0o755);
  const cases = [
    [{ command: "no-such-server" }, /cannot start no-such-server: no such command/],
    [{ command: "node server.js" }, /give its arguments apart/],
    [{ command: `${dir.path}/plain` }, /permission denied/],
    [{ command: `${dir.path}/no-interpreter` }, /interpreter/],
    [{ command: "sh", cwd: `${dir.path}/nowhere` }, /working folder .*nowhere does not exist/],
  ] as const;
  for (const [server, why] of cases) assert.match((await play(3, server, [ECHO])).text, why);
});

Deno.test("a server that never answers is exit 3 at its startup_timeout", async () => {
  const { text } = await play(3, { ...stdio("mute"), startup_timeout: "300ms" }, [ECHO]);
  assert.match(text, /timed out after 300ms.*initialize/);
  assert.match(text, /startup_timeout/);
});
