import assert from "node:assert/strict";
import * as fc from "fast-check";
import { EVENT_ID, getScalarValue, parseEvents } from "js-yaml";
import { fuzz } from "../../../tests/support/fuzz.ts";
import { attempt } from "../../base/errors.ts";
import { scalarValue } from "./scalar_value.ts";

const LONG = "x".repeat(5000);
const pieces = (...all: string[]) => fc.array(fc.constantFrom(...all), { maxLength: 8 }).map((each) => each.join(""));

Deno.test("a long scalar has the text that js-yaml gives it", async () => {
  const lines = pieces(
    "\n",
    "\r\n",
    "\r",
    "\n ",
    "\n  ",
    "\n    ",
    "\r\n  a",
    "\n  b",
    "\n  \t",
    " ",
    "\u2028",
    "\xa0",
  );
  const block = fc.tuple(fc.constantFrom("|", "|-", "|+", "|2", "|1+", ">"), lines, lines)
    .map(([header, before, after]) => `a: ${header}\n${before}\n  ${LONG}${after}`);
  const quoted = pieces("\\n", '\\"', "\\\\", "\\/", "\\ud83d", "\\x41", "\\e", "\t", " ", "\n ", "é")
    .map((text) => `a: "${LONG}${text}"`);
  await fc.assert(
    fc.property(fc.oneof(block, quoted), (yaml) => {
      for (const event of attempt(() => parseEvents(yaml)) ?? []) {
        if (event.type === EVENT_ID.SCALAR) assert.equal(scalarValue(yaml, event), getScalarValue(yaml, event));
      }
    }),
    fuzz(1000),
  );
});
