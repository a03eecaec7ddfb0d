/** A rondo of version 2 with tests, services, sessions, waits and parallel steps, in which any value may be wrong. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { EXIT, OcarinaError } from "../../src/base/errors.ts";
import { evaluateStatically } from "../../src/language/analyze/evaluator.ts";
import { compilePlan } from "../../src/language/load.ts";
import { Scope } from "../../src/language/scope.ts";
import { anyJson, damaged } from "../support/damage.ts";
import { fuzz } from "../support/fuzz.ts";
import { memoryHost } from "../support/results.ts";

const STEPS = [
  { subscribe: "a://b" },
  { tool: "t", args: { n: "{{item}}" }, loop: 3, parallel: 2, task: true, echo: "all" },
  { wait: "notifications/resources/updated", where: "output.uri == 'a://b'", timeout: "1s" },
  { wait_none: "notifications/tools/list_changed" },
  { parallel: true, block: [{ tool: "t", cancel_after: "1s" }, { set: { sum: "count + 1" } }] },
  { tool: "t", paginate: { cursor: "next", arg: "cursor", items: "items" }, expect: { json: [{ a: "{{count}}" }] } },
  { restart: true, server: "other" },
];

const RONDO = {
  version: 2,
  keys: { count: 1, names: ["a"] },
  services: { api: { command: "api", env: { PORT: "{{free_port}}" }, ready: { port: "{{free_port}}" } } },
  servers: {
    main: { url: "http://127.0.0.1:{{services.api.port}}/", extensions: { "a/b": {} } },
    other: { same_as: "main", headers: { A: "b" } },
  },
  setup: [{ tool: "t", grab: "id", echo: "id" }],
  before_each: [{ assert: "count > 0" }],
  teardown: [{ run: ["true"] }],
  tests: [
    { name: "a", steps: STEPS, isolate: true, known_bug: "why" },
    { name: "b {{item}}", loop: "{{names}}", when: "count == 1", tags: ["x"], steps: [{ sleep: "1ms" }] },
  ],
};

const WORDS = ["{{item}}", "{{count}}", "{{names}}", "{{services.api}}", "main", "other", "a", "1s", "count"];
const value = fc.oneof(anyJson, fc.constantFrom(...WORDS, ...STEPS).map((each) => JSON.stringify(each)));
const changes = fc.array(fc.tuple(fc.nat(500), fc.option(value, { nil: undefined })), { maxLength: 2 });

Deno.test("a damaged rondo of version 2 gives a plan or located mistakes, and nothing else", async () => {
  await fc.assert(
    fc.asyncProperty(changes, async (changes) => {
      try {
        const plan = await compilePlan({ path: "fuzzed.yaml", text: damaged(RONDO, changes) });
        const scope = Scope.root(plan, { variables: new Map(), tmpDir: () => "" }, memoryHost().host);
        evaluateStatically(scope, { maxSteps: 1000 });
      } catch (error) {
        if (!(error instanceof OcarinaError) || changes.length === 0) throw error;
        for (const { exit, at, message } of error.failures) assert.ok(exit === EXIT.usage && at, message);
      }
    }),
    fuzz(400),
  );
});
