import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { fuzz } from "../../tests/support/fuzz.ts";
import { folder } from "../../tests/support/ocarina.ts";
import { memoryHost } from "../../tests/support/results.ts";
import { OcarinaError } from "../base/errors.ts";
import { evaluateStatically } from "./analyze/evaluator.ts";
import { loadRondos } from "./find_rondos.ts";
import { compilePlan } from "./load.ts";
import { Scope } from "./scope.ts";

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

const compile = (text: string) => compilePlan({ path: join(GOLDEN, "inline.yaml"), text });
const call = (fields: string) => compile(`rondo: [{run: [x], ${fields}}]`);

Deno.test("a check or a snapshot rule that would check nothing is refused or warned of", async () => {
  await assert.rejects(call('expect: {not_contains: [a, ""]}'), /an item of not_contains is empty/);
  await assert.rejects(call("snapshot: {ignore: [a..b]}"), /^Error: bad path "a..b": a part of it is empty$/);
  await assert.rejects(call("expect: {message: m}"), /expect has no check/);
  await assert.rejects(call("expect: {is_error: true, error: true}"), /cannot be used together/);
  await assert.rejects(call("snapshot: {ignore: .}"), /would leave out everything/);
  const { warnings } = await call('echo: v, expect: {equals: "{{v}}", contains: ["{{v}}", "{{v}}!", "{{w}}"]}');
  assert.deepEqual(warnings.map(({ message }) => /(\w+) always passes/.exec(message)?.[1]), ["equals", "contains"]);
  assert.deepEqual((await call("snapshot: true")).steps[0].action.snapshot, { ignore: [], mask: [] });
});

Deno.test("only what a rondo scripts is declared to its servers", async () => {
  assert.deepEqual((await call("respond: {sampling: {text: a}}")).capabilities, { sampling: true });
  assert.deepEqual((await call("respond: {elicitation: {}}")).capabilities, { elicitation: true });
});

Deno.test("what only the whole plan shows is an error too", async () => {
  using dir = folder({
    "a.yaml": "rondo: [{motif: b.yaml}]",
    "b.yaml": "rondo: [{motif: a.yaml}]",
    "c.yaml": "rondo: [{sleep: 0}]",
  });
  const cases = {
    "{motif: a.yaml}": /includes itself/,
    "{motif: a.yaml, when: false}": /includes itself/,
    "{motif: c.yaml, echo: v}": /echo has nothing to keep/,
    "{tool: t}": /needs a server/,
  };
  for (const [step, expected] of Object.entries(cases)) {
    await assert.rejects(compilePlan({ path: join(dir.path, "r.yaml"), text: `rondo: [${step}]` }), expected);
  }
});

Deno.test("a value that YAML would take for its own syntax must be quoted", async () => {
  const cases = {
    "when: ! false": /starts with "!"/,
    "when: !false": /starts with "!"/,
    "grab: #.id": /# starts a comment/,
    "grab: @dig:id": /starts with @/,
  };
  for (const [field, hint] of Object.entries(cases)) {
    await assert.rejects(
      compile(`rondo:\n- run: [x]\n  ${field}\n`),
      (error) => error.failures.some((each) => hint.test(each.hint)),
      field,
    );
  }
  assert.equal((await call("name: ! 'as Ruby writes it'")).steps[0].name.text, "as Ruby writes it");
});

Deno.test("a whole number goes out as an integer, up to the size of a double", async () => {
  const { steps } = await compile("server: x\nrondo: [{tool: t, args: {a: [1.2e+3, 1e308, 1e309]}}]");
  assert.equal(JSON.stringify(steps[0].action.target.args.value.a), `[1200,1${"0".repeat(308)},1e309]`);
});

Deno.test("a folder's file that has a server and is played only as a motif gets a warning", async () => {
  using dir = folder({
    "a.yaml": "server: x\nrondo: [{motif: b.yaml}, {motif: c.yaml}]",
    "b.yaml": "server: y\nrondo: [{tool: t}]",
    "c.yaml": "rondo: [{sleep: 0}]",
  });
  const warnings = async (...more: string[]) =>
    (await loadRondos([dir.path, ...more])).flatMap((plan) => plan.warnings);
  assert.deepEqual((await warnings()).map(({ message }) => /(\w+\.yaml) has a server/.exec(message)?.[1]), ["b.yaml"]);
  assert.deepEqual(await warnings(join(dir.path, "b.yaml")), []);
});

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
        const plan = await compilePlan({ path: join(GOLDEN, "fuzzed.yaml"), text: words.join("") });
        evaluateStatically(Scope.root(plan, { variables: new Map(), tmpDir: () => "" }, memoryHost().host), {
          maxSteps: 1000,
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
