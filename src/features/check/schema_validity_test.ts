import assert from "node:assert/strict";
import { schemaValidity } from "./schema_validity.ts";

const tuple = { type: "object", properties: { pair: { items: [{}, {}] } } };

Deno.test("a schema is judged in its own dialect, or its revision's default", () => {
  assert.match(schemaValidity(tuple, "2025-11-25").fault!, /2020-12: \/properties\/pair\/items must be/);
  assert.deepEqual(schemaValidity(tuple, "2025-06-18"), {});
  assert.ok(schemaValidity({ type: "int" }, "2025-06-18").fault);
  assert.ok(schemaValidity({ ...tuple, $schema: "https://json-schema.org/draft/2020-12/schema" }, "2025-06-18").fault);
  assert.deepEqual(schemaValidity({ ...tuple, $schema: "http://json-schema.org/draft-07/schema#" }, "2025-11-25"), {});
  assert.deepEqual(
    schemaValidity({ ...tuple, $schema: "https://json-schema.org/draft/2019-09/schema" }, "2026-07-28"),
    {},
  );
});

Deno.test("what is legal is no fault, and what cannot be judged is a doubt", () => {
  const odd = {
    properties: { $ref: { pattern: "(?P<x>a)", format: "mine", "x-more": { type: 1 } }, a: { $ref: "#" } },
  };
  assert.deepEqual(schemaValidity(odd, "2025-11-25"), {});
  for (
    const schema of [{ $schema: "http://json-schema.org/draft-04/schema#" }, { $ref: "https://example.com/s" }, {
      pattern: "(",
    }]
  ) {
    assert.deepEqual(Object.keys(schemaValidity(schema, "2025-11-25")), ["doubt"]);
  }
  assert.ok(schemaValidity({ allOf: [{ $ref: "https://example.com/s" }, { $ref: "#/no" }] }, "2025-11-25").fault);
});
