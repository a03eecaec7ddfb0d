import assert from "node:assert/strict";
import * as fc from "fast-check";
import { fuzz } from "../../../tests/support/fuzz.ts";
import { attempt } from "../../base/errors.ts";
import { parseJsonc } from "./jsonc.ts";

const parse = (text: string) => parseJsonc({ path: "c.json", text });

Deno.test("comments and trailing commas are dropped, but not inside a string, and numbers keep their digits", () => {
  const text = '// a\r\n{"u": "http://h/*x*/,]", /* b\n */ "n": [1234567890123456789, 1.10, /**/], // c\n}';
  assert.equal(JSON.stringify(parse(text)), '{"u":"http://h/*x*/,]","n":[1234567890123456789,1.10]}');
  assert.deepEqual(parse(" // nothing yet\n"), {});
});

Deno.test("an error has the line and column of the first mistake, and quotes nothing", () => {
  const cases = {
    '{\n  /* two\n lines */ "a": 1\n  "hunter2": 2}':
      "4:3: this is not valid JSON: expected a comma or a closing bracket",
    '{"a": {},\r\n "b": [], hunter2: 1}': "2:11: this is not valid JSON: expected a name in double quotes",
    '{"a" "hunter2"}': "1:6: this is not valid JSON: expected a colon",
    '{"a": hunter2}': "1:7: this is not valid JSON: expected a value",
    '{"a": [1}': "1:9: this is not valid JSON: expected a comma or a closing bracket",
    '{"a": "hunter2\n}': "1:7: this is not valid JSON: a string is not closed on its line",
    '{"a": "C:\\Users"}': "1:7: this is not valid JSON: a string has an unknown escape or a control character",
    '{"a": {"b": 1}\n\n': "1:15: this is not valid JSON: the file ends before its brackets are closed",
    "{}\n{}": "2:1: this is not valid JSON: text follows the end of the JSON",
    "{\u00a0}": "1:2: this is not valid JSON: expected a name in double quotes",
  };
  for (const [text, message] of Object.entries(cases)) {
    assert.throws(() => parse(text), { message: `c.json:${message}` });
  }
});

Deno.test("a mistake is never found before the place where a valid text was changed", async () => {
  const noise = fc.constantFrom('"', ":", "}", "]", "{", "x", "\\", "'");
  await fc.assert(
    fc.property(fc.jsonValue(), fc.nat(), noise, (value, place, char) => {
      const lines = JSON.stringify(value, undefined, 1).split("\n");
      const index = place % lines.length;
      const text = lines.with(index, char + lines[index]).join("\n");
      if (attempt(() => parse(text)) !== undefined) return;
      assert.throws(() => parse(text), ({ message }) => Number(/^c\.json:(\d+):/.exec(message)![1]) > index);
    }),
    fuzz(200),
  );
});
