import assert from "node:assert/strict";
import * as fc from "fast-check";
import { LineReader } from "./lines.ts";

const character = fc.oneof(
  fc.constantFrom("\n", "\r", "\u2028", "\u0085", "\ufeff", "😀"),
  fc.string({ unit: "binary" }),
);
const frame = fc.array(character).map((parts) => JSON.stringify({ text: parts.join("") }));

Deno.test("any split of the bytes gives the same lines", async () => {
  const ended = fc.array(fc.tuple(frame, fc.constantFrom("\n", "\r\n", "\n\n", "\n\r\n")));
  await fc.assert(
    fc.property(ended, fc.array(fc.nat(40), { minLength: 1 }), fc.boolean(), (frames, sizes, lastIsOpen) => {
      const text = frames.flat().slice(0, lastIsOpen ? -1 : undefined).join("");
      const bytes = new TextEncoder().encode(text), lines: string[] = [];
      const reader = new LineReader((line) => lines.push(line));
      for (let at = 0, turn = 0; at < bytes.length; turn++) {
        assert.ok(reader.push(bytes.slice(at, at += [...sizes, 1][turn % (sizes.length + 1)])));
      }
      reader.flush();
      assert.deepEqual(lines, frames.map(([line]) => line));
    }),
    { seed: 20260728, numRuns: 500 },
  );
});

Deno.test("a line at the limit is read; one over it ends the stream", () => {
  const lines: string[] = [];
  const reader = new LineReader((line) => lines.push(line), 4);
  assert.deepEqual(["12", "34\n123", "45\n", "1\n"].map((text) => reader.push(Buffer.from(text))), [
    true,
    true,
    false,
    false,
  ]);
  reader.flush();
  assert.deepEqual(lines, ["1234"]);
});
