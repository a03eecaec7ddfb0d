import assert from "node:assert/strict";
import { viewOf } from "../../schema/view.ts";
import { findPatternProblems } from "./preflight.ts";

const SCHEMA = {
  type: "object",
  required: ["text"],
  properties: {
    text: { type: "string" },
    ratio: { anyOf: [{ type: "number" }, { type: "null" }] },
    mode: { enum: ["preview", "apply"] },
    rows: { type: "array", items: { $ref: "#/$defs/row" } },
    free: { type: "object" },
    labels: { type: "object", properties: {}, additionalProperties: { type: "string" } },
  },
  $defs: { row: { type: "object", properties: { id: { type: "integer" } } } },
};
const problems = (args) => findPatternProblems(args, viewOf(SCHEMA)).map(({ message }) => message).join("\n");

Deno.test("a pattern may contain any part of a valid call", () => {
  assert.equal(problems({ ratio: 1, mode: "apply", rows: [{ id: 1 }, {}], free: { a: [1] }, labels: { a: "b" } }), "");
  assert.equal(problems({ ratio: null }), "");
});

Deno.test("a name, a type or a value that no valid call has is found at any depth", () => {
  assert.equal(problems({ txet: "hi" }), 'the schema does not name the argument "txet"');
  assert.equal(problems({ text: 7 }), 'the argument "text" must be string, not integer');
  assert.equal(problems({ mode: "aply" }), 'the argument "mode" must be one of "preview", "apply"');
  assert.match(problems({ rows: [{ ib: 1 }, { id: "1" }] }), /not name .*"rows.0.ib"\n.*"rows.1.id" must be integer/);
  assert.match(problems({ labels: { a: true } }), /"labels.a" must be string/);
});
