import assert from "node:assert/strict";
import { memoryHost } from "../../tests/support/results.ts";
import { withOwnSecrets } from "./host.ts";

Deno.test("the streams mask a text before they escape or cut it", () => {
  const secret = "hunter2\\n\x1b!";
  const { host, written } = memoryHost({ env: { API_TOKEN: secret } });
  host.stdout.write(`a ${secret}\n`);
  host.stdout.print(`b\x07 ${secret}`);
  host.warn(`${"x".repeat(1995)}${secret}`);
  assert.equal(written.stdout, "a ***\nb\\x07 ***\n");
  assert.match(written.stderr, /^warning: x{1995}\*{3}\n$/);
});

Deno.test("JSON stays valid where a number is secret", () => {
  const { host, written } = memoryHost();
  host.redactor.add("1", "a PIN");
  host.stdout.printJson({ pin: 1, other: 2 });
  assert.deepEqual(JSON.parse(written.stdout), { pin: "***", other: 2 });
});

Deno.test("a host with its own secrets masks them and its parent's, and the parent never learns them", () => {
  const { host, written } = memoryHost({ env: { API_TOKEN: "parent-secret" } });
  const child = withOwnSecrets(host);
  child.redactor.add("secret", "a caller's secret");
  child.stderr.print("parent-secret secret");
  host.stderr.print("parent-secret secret");
  assert.equal(written.stderr, "*** ***\n*** secret\n");
});
