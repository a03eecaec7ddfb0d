import assert from "node:assert/strict";
import { MIB } from "../../base/files.ts";
import { type LogReader, MessageLog } from "./message_log.ts";

function append(log: MessageLog, count: number, size = 1): void {
  for (let index = 0; index < count; index++) log.append({ kind: "invalid", text: "x" }, size);
}

function read(reader: LogReader): { first?: number; count: number; dropped: number } {
  const { entries, dropped } = reader.read();
  return { first: entries[0]?.sequence, count: entries.length, dropped };
}

Deno.test("without a reader a log keeps only its last entries, and a late reader learns how many it lost", () => {
  const log = new MessageLog();
  append(log, 100);
  assert.deepEqual(read(log.openReader(0)), { first: 68, count: 32, dropped: 68 });
  append(log, 1, MIB);
  assert.deepEqual(read(log.openReader(100)), { first: 100, count: 1, dropped: 0 }, "the first reader still needs it");
});

Deno.test("each reader gets every entry from its position once, and the slowest decides what is kept", () => {
  const log = new MessageLog();
  const slow = log.openReader();
  append(log, 500);
  const fast = log.openReader();
  append(log, 500);
  assert.deepEqual(read(fast), { first: 500, count: 500, dropped: 0 });
  assert.deepEqual(read(fast), { first: undefined, count: 0, dropped: 0 });
  assert.deepEqual(read(slow), { first: 0, count: 1000, dropped: 0 });
  append(log, 100);
  slow.close();
  fast.close();
  assert.equal(log.openReader(1000).read().dropped, 68);
});

Deno.test("a reader that is more than 256 MiB behind loses the oldest entries", () => {
  const log = new MessageLog();
  const reader = log.openReader();
  append(log, 300, MIB);
  assert.deepEqual(read(reader), { first: 44, count: 256, dropped: 44 });
});

Deno.test("a wait ends with the next entry, an abort, or the end of the log", async () => {
  const log = new MessageLog();
  const reader = log.openReader();
  await assert.rejects(reader.wait(AbortSignal.timeout(5)), { name: "TimeoutError" });
  const waiting = reader.wait();
  log.append({ kind: "end", end: {} }, 0);
  await waiting;
  append(log, 1);
  assert.deepEqual(reader.read().entries.map(({ event }) => event.kind), ["end"]);
  await reader.wait();
  assert.deepEqual(log.end, {});
});
