import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { fuzz } from "../../tests/support/fuzz.ts";
import { OcarinaError } from "../base/errors.ts";
import { compilePlan } from "./load.ts";
import { followVariables } from "./variable_flow.ts";

const GOLDEN = join(import.meta.dirname!, "../../tests/golden");
const samples = [...Deno.readDirSync(GOLDEN)].filter(({ name }) => name.endsWith(".yaml")).map(({ name }) => name)
  .sort()
  .map((name) => Deno.readTextFileSync(join(GOLDEN, name)));
const PIECES = [
  ..."{}[],:-#&*!|>'\"\n\t ?",
  "",
  "~",
  "{{",
  "}}",
  "[]",
  "{}",
  "<<: ",
  "!raw ",
  "&a ",
  "*a",
  "__proto__",
  "constructor",
  ".inf",
];

Deno.test("a damaged rondo gives a plan or located mistakes, and nothing else", async () => {
  const piece = fc.oneof(fc.constantFrom(...PIECES), fc.nat());
  const edits = fc.array(fc.tuple(fc.nat(), piece), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...samples), edits, async (sample, changes) => {
      // Each edit replaces one word or mark, by a piece of YAML or by another word of the file.
      const words = sample.match(/[\w.]+|[^]/g)!;
      for (const [at, put] of changes) {
        words[at % words.length] = typeof put === "string" ? put : words[put % words.length];
      }
      try {
        followVariables(await compilePlan({ path: join(GOLDEN, "fuzzed.yaml"), text: words.join("") }), {
          given: [],
          env: {},
        });
      } catch (error) {
        if (!(error instanceof OcarinaError)) throw error;
        assert.ok(error.failures.length > 0);
        for (const { exit, at, message } of error.failures) {
          assert.ok(exit === 2 && at && !/internal error/.test(message), message);
        }
      }
    }),
    fuzz(500),
  );
});
