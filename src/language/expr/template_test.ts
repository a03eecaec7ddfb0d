import assert from "node:assert/strict";
import * as fc from "fast-check";
import { fuzz } from "../../../tests/support/fuzz.ts";
import { usageError } from "../../base/errors.ts";
import { Value } from "../value.ts";
import { constantOf, expand, parseTemplate } from "./template.ts";

const span = { source: { path: "", text: "" }, start: 0, end: 0 };
const variables = (values: Record<string, string>) => ({
  env: { TOKEN: "leaked" },
  get: (name: string) => Object.hasOwn(values, name) ? Value.fromText(values[name], "given") : undefined,
  undefinedError: (name: string) => new Error(name),
});
const made = (...pieces: string[]) => fc.array(fc.constantFrom(...pieces)).map((each) => each.join(""));
const data = made("{{", "}}", "{", "}", "a", "b", "env.TOKEN", "{{env.TOKEN}}", "{{b}}", "$&", " ", ":-");

Deno.test("data is never expanded, alone or together with its neighbour", async () => {
  await fc.assert(
    fc.property(data, data, made("x", " ", "}", "\n"), (a, b, text) => {
      const template = parseTemplate(`${text}{{a}}{{b}}${text}{{user.name}}`, span);
      assert.equal(expand(template, variables({ a, b, user: JSON.stringify({ name: a }) })), text + a + b + text + a);
    }),
    fuzz(500),
  );
});

Deno.test("in a check, a path into an undefined variable is an error, and other braces stay", () => {
  const strict = (text: string) => expand(parseTemplate(text, span, "strict"), variables({}));
  for (const text of ["{{ a }}", "{{a-b[0]}}", '{{a.#(b == "c").d}}', "{{a.@keys}}", "{{a.b|@flatten}}"]) {
    assert.throws(() => strict(text), text);
  }
  for (const text of ["{{#if a}}", "{{a.b | upper}}", '{{"a": 1}}']) assert.equal(strict(text), text);
});

Deno.test("any template gives a text or a failure with its place", async () => {
  const texts = made("{{", "}}", "{{a", "{{a.", "{{env.", ..."ab.[]0#@| (){}:-", "@keys", "constructor", "__proto__");
  const property = fc.property(texts, fc.constantFrom("loose", "usual", "strict"), (text, strictness) => {
    const given = { ...variables({ a: '{"b": [1]}', b: "text" }), undefinedError: () => usageError("undefined") };
    try {
      assert.equal(typeof expand(parseTemplate(text, span, strictness), given), "string");
    } catch (error) {
      assert.ok(error.failures.every(({ at, message }) => at && !message.includes("internal error")), error.message);
    }
  });
  await fc.assert(property, fuzz(1000));
});

Deno.test("parsing loses no character", async () => {
  await fc.assert(
    fc.property(data, (text) => {
      const template = parseTemplate(text, span);
      assert.equal(
        constantOf(template) ?? template.parts.map((part) => typeof part === "string" ? part : part.written).join(""),
        text,
      );
    }),
    fuzz(1000),
  );
});
