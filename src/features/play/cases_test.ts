import assert from "node:assert/strict";
import { Redactor } from "../../secrets/redactor.ts";
import { caseOf, caseWithDetails } from "./cases.ts";

Deno.test("a long output is masked before it is cut", () => {
  const redactor = new Redactor();
  const output = `${"x".repeat(19_990)}planted-secret-value`;
  redactor.add("planted-secret-value", "a secret");
  assert.match(caseWithDetails({ output }, redactor).output!, /x\*{3}$/);
});

Deno.test("a case keeps neither the output, the reply nor the engine's own fields", () => {
  const dropped = { output: "x", exchange: {}, id: 1, step: {}, skipReason: "dry_run", checked: true, fatal: false };
  const kept = { name: "a", status: "ok", path: ["b"], row: 2, spanId: "c" };
  assert.deepEqual(JSON.parse(JSON.stringify(caseOf({ ...kept, ...dropped }))), kept);
});
