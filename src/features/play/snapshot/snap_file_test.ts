import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { fuzz } from "../../../../tests/support/fuzz.ts";
import { folder } from "../../../../tests/support/ocarina.ts";
import { OcarinaError } from "../../../base/errors.ts";
import { keyOf, readSnapFile, type SnapEntry, writeSnapFile } from "./snap_file.ts";

const MARKS = [..."\n\r\t :-#&*!|>'\"[]{},~?\\\0\ud800\ufeff", "null", "---", "{{a}}", "<<", "1.10", "  - ", "text"];
const text = fc.array(fc.oneof(fc.constantFrom(...MARKS), fc.string({ unit: "binary", maxLength: 3 })), {
  maxLength: 6,
}).map((parts) => parts.join(""));
const keyed = (all: SnapEntry[]) => new Map(all.map((entry) => [keyOf(entry), { ...entry }]));

Deno.test("a snap file gives back what was written, whatever the text and however many", async () => {
  using dir = folder();
  const path = join(dir.path, "r.yaml.snap");
  const many = Array.from({ length: 3001 }, (_, index) => ({ row: `${index}`, call: "c", text: "a\nb\n" }));
  await fc.assert(
    fc.property(fc.array(fc.record({ row: text, call: text, text }), { maxLength: 20, size: "max" }), (all) => {
      writeSnapFile(path, keyed(all));
      assert.deepEqual(readSnapFile(path), keyed(all));
    }),
    { ...fuzz(30), examples: [[[]], [many]] },
  );
});

Deno.test("a repeated or misshapen entry is an error at its own line, however long the file", () => {
  using dir = folder();
  const entries = Array.from({ length: 5000 }, (_, index) => `  - {call: c${index}, text: t}\n`).join("");
  for (const last of ["{call: c0, text: u}", "{call: [c], text: t}", "{call: c}", "{row: {}, call: c, text: t}"]) {
    dir.write("r.snap", `version: 1\nbaselines:\n${entries}  - ${last}\n`);
    assert.throws(() => readSnapFile(join(dir.path, "r.snap")), ({ failures }) => failures[0].at.line === 5003);
  }
  dir.write("r.snap", "version: 1\nbaselines: none\n");
  assert.throws(() => readSnapFile(join(dir.path, "r.snap")), /is damaged/);
});

Deno.test("a damaged snap file gives baselines or a located error", async () => {
  using dir = folder();
  const path = join(dir.path, "r.yaml.snap");
  writeSnapFile(path, keyed([{ row: "", call: "a", text: "x\ny" }, { row: '{"n":"1"}', call: "a #2", text: "" }]));
  const sample = dir.read("r.yaml.snap");
  await fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(), text), { minLength: 1, maxLength: 3 }), (edits) => {
      const words = sample.match(/\w+|[^]/g)!;
      for (const [at, put] of edits) words[at % words.length] = put;
      dir.write("r.yaml.snap", words.join(""));
      try {
        for (const entry of readSnapFile(path).values()) assert.equal(typeof entry.text, "string");
      } catch (error) {
        assert.ok(
          error instanceof OcarinaError && error.failures.every(({ exit, at }) => exit === 2 && at),
          `${error}`,
        );
      }
    }),
    fuzz(300),
  );
});
