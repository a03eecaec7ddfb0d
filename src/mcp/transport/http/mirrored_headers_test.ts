import assert from "node:assert/strict";
import { annotationProblem, encodeHeaderValue } from "./mirrored_headers.ts";

Deno.test("a value that a header cannot carry as it is goes in Base64", () => {
  for (const plain of ["eu-west", "two words", "a\tb", ""]) assert.equal(encodeHeaderValue(plain), plain);
  for (const text of ["olá", " a", "a\t", "a\r\nb", "\x7f", "=?base64?YQ==?="]) {
    assert.equal(encodeHeaderValue(text), `=?base64?${Buffer.from(text).toString("base64")}?=`);
  }
});

Deno.test("an annotation must be a unique token on a string, integer or boolean that only properties lead to", () => {
  const mark = (name: string, type: string | string[] = "string") => ({ type, "x-mcp-header": name });
  const fault = (properties: object) => annotationProblem({ inputSchema: { properties } } as never) ?? "none";
  assert.equal(
    fault({ a: { properties: { default: mark("A", ["integer", "null"]) } }, b: { default: mark("") } }),
    "none",
  );
  assert.equal(fault({ "x-mcp-header": { type: "string" } }), "none");
  for (const name of ["", "a b", "a:b", "é", "a\n"]) assert.match(fault({ a: mark(name) }), /no header name/);
  assert.match(fault({ a: mark("A"), b: mark("a") }), /used twice/);
  for (const type of ["number", "object", "array", "null"]) {
    assert.match(fault({ a: mark("A", type) }), /not on a string/);
  }
  for (const a of [{ items: mark("A") }, { anyOf: [mark("A")] }, { $defs: { b: mark("A") } }]) {
    assert.match(fault({ a }), /not on a plain property/);
  }
});
