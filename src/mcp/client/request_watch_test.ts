import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { ActiveCall } from "./call.ts";
import { RequestWatch } from "./request_watch.ts";

function watching() {
  const open = new Set();
  const ended = [];
  let wake = () => {};
  const end = (how) => (request) => {
    open.delete(request);
    ended.push(`${request.name} ${how}`);
    wake();
  };
  const watch = new RequestWatch({ open: () => [...open], onTimeout: end("timed out"), onAbort: end("aborted") });
  function send(name, options) {
    const request = { name, call: new ActiveCall(options) };
    open.add(request);
    watch.add(request);
    return request;
  }
  async function until(count) {
    while (ended.length < count) await new Promise((resolve) => wake = resolve);
  }
  return { watch, open, ended, send, until };
}

Deno.test("each request times out by its own deadline, also after the one that set the timer was answered", async () => {
  const { watch, open, ended, send, until } = watching();
  const patient = send("patient", { timeoutMs: 600_000 });
  open.delete(send("answered", { timeoutMs: 1 }));
  const late = send("late", { timeoutMs: 30 });
  await until(1);
  assert.deepEqual(ended, ["late timed out"]);
  assert.ok(performance.now() >= late.call.deadline);
  open.delete(patient);
  watch.close();
});

Deno.test("an abort ends only the requests with that signal, and no listener is left behind", () => {
  const { watch, open, ended, send } = watching();
  const [earlier, aborted, other] = [new AbortController(), new AbortController(), new AbortController()];
  open.delete(send("answered", { signal: earlier.signal }));
  send("first", { signal: aborted.signal });
  send("second", { signal: aborted.signal });
  const kept = send("kept", { signal: other.signal });
  assert.equal(getEventListeners(earlier.signal, "abort").length, 0);
  aborted.abort();
  assert.deepEqual(ended, ["first aborted", "second aborted"]);
  assert.equal(getEventListeners(other.signal, "abort").length, 1);
  open.delete(kept);
  watch.close();
  assert.equal(getEventListeners(other.signal, "abort").length, 0);
});
