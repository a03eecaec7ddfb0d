import assert from "node:assert/strict";
import { findSchemaDefect } from "./schema_validity.ts";

const tuple = { type: "object", properties: { pair: { items: [{}, {}] } } };

Deno.test("a schema is validated in its own dialect, or its revision's default", () => {
  assert.ok(findSchemaDefect(tuple, "2025-11-25")?.certain);
  assert.match(findSchemaDefect(tuple, "2025-11-25")!.text, /2020-12: \/properties\/pair\/items must be/);
  assert.deepEqual(findSchemaDefect(tuple, "2025-06-18"), undefined);
  assert.ok(findSchemaDefect({ type: "int" }, "2025-06-18")?.certain);
  assert.ok(
    findSchemaDefect({ ...tuple, $schema: "https://json-schema.org/draft/2020-12/schema" }, "2025-06-18")?.certain,
  );
  assert.deepEqual(
    findSchemaDefect({ ...tuple, $schema: "http://json-schema.org/draft-07/schema#" }, "2025-11-25"),
    undefined,
  );
  assert.deepEqual(
    findSchemaDefect({ ...tuple, $schema: "https://json-schema.org/draft/2019-09/schema" }, "2026-07-28"),
    undefined,
  );
});

Deno.test("a legal schema has no defect, and one that cannot be checked has an uncertain one", () => {
  const unusual = {
    properties: { $ref: { pattern: "(?P<x>a)", format: "mine", "x-more": { type: 1 } }, a: { $ref: "#" } },
  };
  assert.deepEqual(findSchemaDefect(unusual, "2025-11-25"), undefined);
  for (
    const schema of [{ $schema: "http://json-schema.org/draft-04/schema#" }, { $ref: "https://example.com/s" }, {
      pattern: "(",
    }]
  ) {
    assert.deepEqual(Object.keys(findSchemaDefect(schema, "2025-11-25")!), ["text"]);
  }
  assert.ok(findSchemaDefect({ allOf: [{ $ref: "https://example.com/s" }, { $ref: "#/no" }] }, "2025-11-25")?.certain);
});
