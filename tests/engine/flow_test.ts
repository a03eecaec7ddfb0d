import assert from "node:assert/strict";
import { callDirectly, namedTarget } from "../../src/engine/direct_call.ts";
import { Value } from "../../src/language/value.ts";
import { memoryHost } from "../support/results.ts";
import { memorySessions, play, steps } from "./in_memory.ts";

const PASS = "{tool: data}";
const FAIL = "{tool: fail}";

/** Steps, the status of each result, and whether the run is green. */
const FLOWS: [title: string, steps: string[], statuses: string, ok: boolean, policy?: object][] = [
  ["a file goes on after a failure", ["tool: fail", "tool: data"], "failed ok", false],
  ["bail stops it, but for always", ["tool: fail", "tool: data", `always: [${PASS}]`], "failed ok", false, {
    bail: true,
  }],
  ["a block stops at its first failure", [`block: [${FAIL}, ${PASS}], always: [${PASS}]`], "failed ok", false],
  ["rescue recovers a failure", [`block: [${PASS}, ${FAIL}], rescue: [${PASS}]`], "ok rescued ok", true],
  ["rescue does not run without one", [`block: [${PASS}], rescue: [${FAIL}]`], "ok", true],
  ["a failed rescue recovers nothing", [`block: [${FAIL}], rescue: [${FAIL}]`], "failed failed", false],
  [
    "a skipped rescue recovers nothing",
    [`block: [${FAIL}], rescue: [{tool: data, when: false}]`],
    "failed skipped",
    false,
  ],
  [
    "a failed always cannot be ignored",
    [`ignore_errors: true, block: [${PASS}], always: [${FAIL}]`],
    "ok failed",
    false,
  ],
  ["a condition that is no boolean cannot be ignored", ["ignore_errors: true, assert: '1'"], "failed", false],
  ["an ignored loop goes on", ["ignore_errors: true, loop: [1, 2], tool: fail"], "ignored ignored", true],
  ["when is asked for each item", [`loop: [a, b], when: 'item == "b"', tool: data`], "skipped ok", true],
  [
    "tags select a block's clean-up too",
    [`block: [{tool: data, tags: a}, ${FAIL}], always: [${PASS}]`, "tool: fail"],
    "ok ok",
    true,
    { tags: ["a"] },
  ],
  [
    "safe refuses a tool that may write",
    ["tool: data", "tool: result", "tool: result, allow_destructive: true"],
    "ok failed ok",
    false,
    { safe: true },
  ],
];

for (const [title, list, statuses, ok, policy] of FLOWS) {
  Deno.test(title, async () => {
    const run = await play(steps(...list), { policy });
    assert.deepEqual([run.statuses.join(" "), run.ok], [statuses, ok]);
  });
}

Deno.test("each step starts and ends once under its id, and a rescued one ends late", async () => {
  const { events, results } = await play(
    steps("name: a, loop: [], sleep: 0", "block: [{name: b, tool: fail}], rescue: [{name: c, tool: data}]"),
  );
  assert.deepEqual(events, ["start 1 a", "end 1 skipped", "start 2 b", "start 3 c", "end 2 rescued", "end 3 ok"]);
  assert.equal(results[0].skipReason, "no_items");
});

Deno.test("retry repeats an error or a false until, and never a failed check", async () => {
  async function attempts(fields: string) {
    const { calls, results: [{ failures }] } = await play(steps(`tool: flaky, ${fields}`));
    return [calls.length, ...failures.map(({ code }) => code)];
  }
  assert.deepEqual(await attempts("args: {until: 3}, retry: {retries: 5}"), [3]);
  assert.deepEqual(await attempts("args: {until: 3}, retry: {retries: 1}"), [2, "tool_error"]);
  assert.deepEqual(await attempts("retry: {retries: 5}, expect: {contains: '2'}"), [1, "check_failed"]);
  assert.deepEqual(await attempts(`retry: {until: 'output == "attempt 2"'}`), [2]);
  assert.deepEqual(await attempts("retry: {until: 'false'}"), [4, "check_failed"]);
  assert.deepEqual(await attempts("args: {until: 9}, retry: {retries: 9, delay: 2s}, timeout: 5s"), [
    3,
    "timeout",
    "tool_error",
  ]);
});

Deno.test("a motif that includes itself ends with its condition, or at the limit", async () => {
  const files = {
    "down.yaml": steps(
      "tool: data",
      'set: {next: "int(n) - 1"}',
      `when: 'next != "0"', motif: down.yaml, with: {n: "{{next}}"}`,
    ),
  };
  assert.equal((await play(steps("motif: down.yaml, with: {n: 3}"), { files })).calls.length, 3);
  const { calls, results } = await play(steps("motif: down.yaml, with: {n: 30}"), { files });
  assert.deepEqual([calls.length, results.at(-1).failures[0].exit], [20, 2]);
});

Deno.test("a call without a rondo is typed and judged as a step is", async () => {
  const { host } = memoryHost();
  const sessions = memorySessions(host);
  const options = { host, sessions, spec: { name: "default", transport: "stdio", command: "memory", args: [] } };
  const five = Value.fromText("5", "given");
  const typed = await callDirectly(
    namedTarget("tool", "typed", [["count", five], ["name", five], ["note", "{{x}}"]]),
    options,
  );
  assert.deepEqual([typed.failures, typed.output], [[], '{"count":5,"name":"5","note":"{{x}}"}']);
  const { failures } = await callDirectly(namedTarget("tool", "sum", [["sum", "one"]]), options);
  assert.deepEqual(failures.map(({ code, at }) => [code, at]), [["check_failed", undefined]]);
});
