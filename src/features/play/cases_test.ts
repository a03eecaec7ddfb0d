import assert from "node:assert/strict";
import { Redactor } from "../../secrets/redactor.ts";
import { caseOf } from "./cases.ts";

Deno.test("a long output is masked before it is cut", () => {
  const redactor = new Redactor(), output = `${"x".repeat(19_990)}planted-secret-value`;
  redactor.add("planted-secret-value", "a secret");
  assert.match(caseOf({ output }, true, redactor).output!, /x\*{3}$/);
});
