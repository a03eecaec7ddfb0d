import assert from "node:assert/strict";
import { memoryHost } from "../../tests/support/results.ts";
import { createFailure } from "../base/errors.ts";
import { writeErrors } from "./failure_text.ts";

function error(text: string, place: string, details = {}) {
  const { host, written } = memoryHost();
  host.redactor.add("hunter2-hunter2", "a password");
  host.redactor.add("swordfish", "a password");
  const start = text.indexOf(place);
  const span = { source: { path: "a.yaml", text }, start, end: start + place.length };
  writeErrors([createFailure(2, "wrong", { span, ...details })], host);
  return written.stderr.split("\n");
}

Deno.test("an error has its place, its source line, its notes and its hint", () => {
  const notes = [{ label: "stderr", text: "one\ntwo\n" }, { label: "zone", text: "UTC" }];
  assert.deepEqual(error("rondo:\n  - tol: x\n", "tol", { notes, hint: "did you mean tool?" }), [
    "error: wrong",
    "  --> a.yaml:2:5",
    "   |",
    " 2 |   - tol: x",
    "   |     ^^^",
    "   |  stderr:",
    "   |    one",
    "   |    two",
    "   |  zone      UTC",
    "   = did you mean tool?",
    "",
  ]);
});

Deno.test("carets stay under their place after secrets, tabs and wide characters", () => {
  assert.deepEqual(error("k: hunter2-hunter2 here", "here").slice(3, 5), [" 1 | k: *** here", "   |        ^^^^"]);
  assert.deepEqual(error("k: hunter2-hunter2", "2-h").slice(3, 5), [" 1 | k: ***", "   |    ^"]);
  assert.deepEqual(error("\t東京 here", "here").slice(3, 5), [" 1 |     東京 here", "   |          ^^^^"]);
});

Deno.test("a very long source line shows the part around the place", () => {
  const [source, carets] = error(`${"a".repeat(1e6)} here ${"b".repeat(1e6)}`, "here").slice(3, 5);
  assert.ok(source.length < 125);
  assert.equal(carets.indexOf("^^^^"), source.indexOf("here"));
});

Deno.test("texts that differ only in a secret say so", () => {
  assert.deepEqual(error("x", "x", { expected: "swordfish", actual: "hunter2-hunter2" }).slice(5, 8), [
    "   |  expected  ***",
    "   |  actual    ***",
    "   |  they differ in a secret",
  ]);
});
