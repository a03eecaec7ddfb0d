import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Ajv } from "ajv";
import { CORE_SCHEMA, defineScalarTag, loadAll, mergeTag } from "js-yaml";
import { compilePlan } from "../../src/language/load.ts";
import { assertExit, ocarina, ROOT } from "../support/ocarina.ts";

const SCHEMA_PATH = join(ROOT, "rondo.schema.json");
const schema = JSON.parse((await ocarina(["schema"])).stdout);
const isValid = new Ajv({ strictTypes: false, allowUnionTypes: true }).compile(schema);
const YAML = {
  schema: CORE_SCHEMA.withTags(mergeTag, defineScalarTag("!raw", { resolve: (text) => text, identify: () => false })),
};

Deno.test("rondo.schema.json is current", () => {
  const hint = "run: deno task docs";
  assert.deepEqual(JSON.parse(readFileSync(SCHEMA_PATH, "utf8")), schema, hint);
});

Deno.test("every example matches the schema under Ajv, and passes validate --offline", async () => {
  const examples = readdirSync(join(ROOT, "examples"), { recursive: true }).filter((name) => /\.ya?ml$/.test(name))
    .map((name) => join(ROOT, "examples", name)).filter((path) =>
      /^(rondo|steps|tasks|tests):/m.test(readFileSync(path, "utf8"))
    );
  assert.ok(examples.length > 0);
  for (const path of examples) {
    const text = readFileSync(path, "utf8");
    assert.ok(isValid(loadAll(text, YAML)[0]), `${path}: ${JSON.stringify(isValid.errors)}`);
    const [, pointer] = /^# yaml-language-server: \$schema=(.*)$/m.exec(text) ?? [];
    if (pointer) assert.equal(resolve(dirname(path), pointer), SCHEMA_PATH, path);
  }
  assertExit(await ocarina(["validate", "--offline", ...examples]), 0);
});

const GOOD = [
  "{tool: a, args: , timeout: , register: x, x-note: 1}",
  "{tool: a, expect: {contains: 42, equals: '', is_error: yes}, when: true, tags: t, retry: {retries: 2, delay: 1m30s}}",
  "{always: [{sleep: 0}], server: default}",
  "{block: [{list_resources: }], rescue: [{run: [ls, 1]}], loop: []}",
  "{complete: {prompt: p, argument: a}, respond: {roots: ['file:///a'], elicitation: [{action: decline}]}}",
  "{assert: '1 == 1', message: m}",
  "{resource: r, snapshot: {ignore: a}, result: [{type: image}], expect: {error: {code: [-32602, -32002]}}}",
];

const BAD = [
  "{name: only}",
  "{tool: a, prompt: b}",
  "{tool: ''}",
  "{tool: a, expcet: {contains: a}}",
  "{tool: a, expect: {}}",
  "{tool: a, expect: {contain: a}}",
  "{tool: a, expect: {contains: []}}",
  "{tool: a, timeout: 5}",
  "{tool: a, timeout: soon}",
  "{tool: a, echo: x, register: y}",
  "{tool: a, retry: {retries: -1}}",
  "{tool: a, args: [1]}",
  "{sleep: 1s, grab: a}",
  "{resource: r, args: {a: 1}}",
  "{always: [{sleep: 1s}], rescue: [{sleep: 1s}]}",
  "{block: [{list: everything}]}",
  "{complete: {prompt: p}}",
];

Deno.test("the schema and the parser take the same rondos", async () => {
  const file = (step) => `server: {command: x}\nrondo:\n  - ${step}\n`;
  const good = [...GOOD.map(file), "server: name\ntasks: [{discover: true}]\nllm: {}\n"];
  const bad = [...BAD.map(file), "keys: {}\n", "rondo: []\n", `${file("{tool: a}")}steps: [{tool: a}]\n`];
  for (const text of [...good, ...bad]) {
    const parses = await compilePlan({ path: "r.yaml", text }).then(() => true, () => false);
    assert.deepEqual([parses, isValid(loadAll(text, YAML)[0])], [good.includes(text), good.includes(text)], text);
  }
});
