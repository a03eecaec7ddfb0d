import assert from "node:assert/strict";
import * as fc from "fast-check";
import { expand, parseTemplate } from "./template.ts";

const span = { source: { path: "", text: "" }, start: 0, end: 0 };
const variables = (values: Record<string, string>) => ({
  env: { TOKEN: "leaked" },
  get: (name: string) => Object.hasOwn(values, name) ? values[name] : undefined,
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
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("parsing loses no character", async () => {
  await fc.assert(
    fc.property(data, (text) => {
      assert.equal(
        parseTemplate(text, span).parts.map((part) => typeof part === "string" ? part : part.written).join(""),
        text,
      );
    }),
    { seed: 1, numRuns: 1000 },
  );
});
