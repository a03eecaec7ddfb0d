import assert from "node:assert/strict";
import * as fc from "fast-check";
import { fuzz } from "../../../tests/support/fuzz.ts";
import { parseLoose } from "./loose_json.ts";

/** Spells a value as Python's `repr` does. */
function repr(value: unknown): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number") return String(value);
  if (Array.isArray(value)) return `[${value.map(repr).join(", ")}]`;
  if (typeof value !== "string") {
    return `{${Object.entries(value!).map(([key, item]) => `${repr(key)}: ${repr(item)}`).join(", ")}}`;
  }
  const quote = value.includes("'") && !value.includes('"') ? '"' : "'";
  const body = value.replaceAll("\\", "\\\\").replaceAll(quote, `\\${quote}`).replaceAll("\n", "\\n").replace(
    /\p{C}/gu,
    (char) => {
      const hex = char.codePointAt(0)!.toString(16);
      return hex.length <= 2
        ? `\\x${hex.padStart(2, "0")}`
        : hex.length <= 4
        ? `\\u${hex.padStart(4, "0")}`
        : `\\U${hex.padStart(8, "0")}`;
    },
  );
  return quote + body + quote;
}

Deno.test("Python literals are parsed, not patched", () => {
  const cases = {
    [`[{'n': "O'Brien", 'ok': True, 'note': 'None, "True"'}]`]: `[{"n":"O'Brien","ok":true,"note":"None, \\"True\\""}]`,
    "[(1, 2), (3,), (4), (), {5}, set(), {},]": "[[1,2],[3],4,[],[5],[],{}]",
    "{1: 'a', None: b'\\x00z', True: u'\\101\\d'}": '{"1":"a","null":"\\u0000z","true":"A\\\\d"}',
    "(9007199254740993, 6.0, -.5, 5., 1e-07)": "[9007199254740993,6.0,-0.5,5.0,1e-07]",
    " {'__proto__': None}\n": '{"__proto__":null}',
    '{"a": 1.10}': '{"a":1.10}',
  };
  for (const [text, expected] of Object.entries(cases)) assert.equal(JSON.stringify(parseLoose(text)), expected, text);
});

Deno.test("anything else is no value", () => {
  const texts = [
    "",
    "Error",
    "None found",
    "[1 2]",
    "[1,,]",
    "['a]",
    "{'a': 1, 2}",
    "{'a': true}",
    "[nan]",
    "007",
    "'\\x4'",
    "'\\U00110000'",
    "[datetime.date(2025, 1, 1)]",
    "[1] more",
    "(".repeat(100_000),
  ];
  for (const text of texts) assert.equal(parseLoose(text), undefined, text.slice(0, 30));
});

Deno.test("the repr of any value parses back to it, and no beginning of a list does", async () => {
  const unit = fc.oneof(
    fc.constantFrom("'", '"', "\\", "\n", "True", "None"),
    fc.string({ unit: "binary", maxLength: 1 }),
  );
  const property = fc.property(fc.array(fc.jsonValue({ stringUnit: unit, maxDepth: 3 })), fc.nat(), (value, cut) => {
    const text = repr(value);
    assert.equal(JSON.stringify(parseLoose(text)), JSON.stringify(value));
    assert.equal(parseLoose(text.slice(0, cut % text.length)), undefined);
  });
  await fc.assert(property, fuzz(300));
});
