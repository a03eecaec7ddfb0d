import assert from "node:assert/strict";
import type { Json } from "../base/json.ts";
import { sampleArguments } from "./sample.ts";
import { findViolations } from "./validate.ts";

const requiring = (properties: Record<string, Json>, more = {}) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  ...more,
});

Deno.test("samples are plausible, and have only the required arguments", () => {
  const text = { type: "string" };
  const schema = requiring({
    a: { ...text, default: "given" },
    b: { examples: ["shown"] },
    c: { enum: [null, "x"] },
    d: { ...text, format: "date" },
    sourceTimezone: text,
    n: { type: "integer" },
  });
  assert.deepEqual(sampleArguments({ ...schema, properties: { ...schema.properties, optional: text } }), {
    a: "given",
    b: "shown",
    c: "x",
    d: "2025-01-01",
    sourceTimezone: "UTC",
    n: 1,
  });
  for (const empty of [undefined, true, {}]) assert.deepEqual(sampleArguments(empty), {});
});

Deno.test("samples match their schemas", async () => {
  const patterns = [
    "^[A-Z]{3}-\\d{2,4}$",
    "^(?:foo|bar)_[a-f0-9]+(\\.json)?$",
    "^\\S+@\\S+\\.\\w+$",
    "^[^/]+/[^/]+$",
    "^#[0-9a-f]{6}$",
  ];
  const schemas: Json[] = [
    ...[
      { minimum: 10 },
      { maximum: -3 },
      { exclusiveMinimum: 1 },
      { exclusiveMaximum: 1 },
      { minimum: 7, multipleOf: 5 },
      { minimum: 2.5 },
      { maximum: 0 },
    ].map((limits) => ({ type: "integer", ...limits })),
    { type: "number", exclusiveMinimum: 0, exclusiveMaximum: 1 },
    { type: "number", minimum: 0.25, maximum: 0.35, multipleOf: 0.1 },
    ...[
      { minLength: 20 },
      { maxLength: 2 },
      { pattern: "^[0-9]+$", minLength: 5 },
      ...patterns.map((pattern) => ({ pattern })),
    ].map((limits) => ({ type: "string", ...limits })),
    ...[{ type: "string" }, { type: "integer" }, { enum: ["a", "b", "c"] }].map((items) => ({
      type: "array",
      minItems: 3,
      uniqueItems: true,
      items,
    })),
    { type: "array", maxItems: 0 },
    { type: "array", prefixItems: [{ type: "boolean" }, { type: "null" }], items: false },
    { type: "object", minProperties: 1, additionalProperties: { type: "integer" } },
    { type: "integer", default: "ten" },
    { anyOf: [{ type: "null" }, { type: "integer", minimum: 5 }] },
    { oneOf: [requiring({ kind: { const: "box" }, size: { type: "number" } }), requiring({ kind: { const: "dot" } })] },
    { allOf: [requiring({ a: { type: "boolean" } }), requiring({ b: { type: "integer" } })] },
    requiring({ next: { anyOf: [{ $ref: "#" }, { type: "null" }] } }),
    requiring({ kids: { type: "array", items: { $ref: "#" } } }),
  ];
  for (const each of schemas) {
    const schema = requiring({ value: each });
    assert.deepEqual(await findViolations(schema, sampleArguments(schema)), [], JSON.stringify(each));
  }
});

Deno.test("a schema that no value matches still gives a small sample", () => {
  const endless = requiring(Object.fromEntries([..."abcdefgh"].map((name) => [name, { $ref: "#" }])));
  const huge = requiring({
    list: { type: "array", minItems: 1e9, items: { type: "array", minItems: 1e9 } },
    text: { minLength: 1e9 },
  });
  for (const schema of [endless, huge]) assert.ok(JSON.stringify(sampleArguments(schema)).length < 100_000);
});
