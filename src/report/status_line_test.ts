import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { memoryHost } from "../../tests/support/results.ts";
import { statusLine } from "./status_line.ts";

/** What a terminal would show. */
const screenOf = (text: string) => text.replace(/[^\n]*\r\x1b\[K/g, "").replace(/\x1b\[\?7[lh]/g, "");

Deno.test("the line stays under whatever is written, and leaves nothing behind", async () => {
  const { host, written } = memoryHost({ terminal: true });
  assert.equal(statusLine(host), statusLine(host));
  statusLine(host).progress(1, 4, "1/4 rondos");
  while (written.screen === "") await sleep(10);
  host.stdout.write("PASS  one\n");
  host.stderr.print("warning: mind");
  assert.match(screenOf(written.screen), /^PASS {2}one\nwarning: mind\n. ━{5}─{15} 1\/4 rondos$/);
  host.stdout.write("half ");
  await sleep(150);
  host.stdout.write("a line\n");
  statusLine(host).clear();
  assert.equal(screenOf(written.screen), "PASS  one\nwarning: mind\nhalf a line\n");
  assert.equal(written.stdout, "PASS  one\nhalf a line\n");
});

Deno.test("there is no line without a terminal", async () => {
  const { host, written } = memoryHost();
  statusLine(host).spin("starting");
  await sleep(150);
  statusLine(host).clear();
  assert.equal(written.screen, "");
});
