import assert from "node:assert/strict";
import { REVISIONS } from "../../mcp/protocol/types.ts";
import { findMismatches, messageSchemas } from "./message_schemas.ts";

const schemas = REVISIONS.map((revision) => messageSchemas(revision).results);
const violations = (schema, value) => findMismatches(schema, value).map(({ text }) => text);

/** For each revision, oldest first, `+` where a result is valid and `-` where it is not. */
const verdicts = (method: string, result: unknown) =>
  schemas.map((each) => violations(each.get(method)!, result).length === 0 ? "+" : "-").join("");

const listing = (more: object) => ({ tools: [{ name: "t", inputSchema: { type: "object" }, ...more }] });

Deno.test("a result is validated against its own revision's schema", () => {
  assert.equal(verdicts("tools/call", { content: [] }), "+++++");
  assert.equal(verdicts("tools/call", {}), "-----");
  assert.equal(verdicts("tools/call", { content: [{ type: "audio", data: "AA==", mimeType: "audio/wav" }] }), "-++++");
  assert.equal(verdicts("tools/call", { content: [{ type: "resource_link", uri: "a:b", name: "b" }] }), "--+++");
  assert.equal(verdicts("tools/call", { content: [{ type: "image", data: "%", mimeType: "image/png" }] }), "-----");
  assert.equal(verdicts("tools/call", { content: [], structuredContent: [1] }), "++--+");
  assert.equal(verdicts("tools/list", listing({ unknown: null })), "+++++");
  assert.equal(verdicts("tools/list", listing({ title: 1 })), "++---");
  assert.equal(verdicts("tools/list", listing({ icons: 1 })), "+++--");
  assert.equal(verdicts("tools/list", listing({ outputSchema: { type: "array" } })), "++--+");
  assert.equal(verdicts("tools/list", listing({ inputSchema: { type: "object", properties: { a: true } } })), "----+");
  assert.equal(verdicts("tools/list", { tools: [], nextCursor: null }), "-----");
  assert.equal(verdicts("completion/complete", { completion: { values: Array(101).fill("a") } }), "-----");
});

Deno.test("a violation names its path, also inside a union", () => {
  const read = schemas[3].get("resources/read")!;
  assert.deepEqual(violations(read, { contents: [{ uri: "a:b", blob: "AA==", mimeType: null }] }), [
    "contents.0.mimeType: expected string, received null",
  ]);
  assert.deepEqual(violations(read, {}), ["contents: expected array, and it is missing"]);
});
