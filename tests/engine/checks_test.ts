import assert from "node:assert/strict";
import { play, steps } from "./in_memory.ts";

const KEYS = 'keys: {three: 3, word: "123", none: "", pair: [1, 2], banned: [x, y]}\n';
const grabbed = (value: string) => `tool: data, args: {a: ${value}}, grab: a`;
const said = (text: string) => `tool: say, args: {text: ${JSON.stringify(text)}}`;

/** A call, what is expected of it, and the code of its failure where it must fail. */
const CASES: Record<string, [call: string, expect: string, code?: string][]> = {
  "a grabbed value keeps its JSON type": [
    [grabbed('"123"'), "json: 123", "check_failed"],
    [grabbed('"123"'), 'json: "123"'],
    [grabbed("123"), "json: 123"],
    [grabbed("123"), 'json: "123"', "check_failed"],
    [grabbed('"true"'), "json: true", "check_failed"],
    [grabbed("true"), 'json: "true"', "check_failed"],
    [grabbed('""'), "json: null", "check_failed"],
    [grabbed('"null"'), "json: null", "check_failed"],
    [grabbed('"None"'), "json: null", "check_failed"],
    [grabbed("null"), 'json: ""', "check_failed"],
    [grabbed("null"), "json: null"],
    [grabbed(`'"x"'`), "json: x", "check_failed"],
    [`${said('{"a": "123"}')}, grab: a`, "json: 123", "check_failed"],
    [`${said("{'a': '123'}")}, grab: a`, "json: 123", "check_failed"],
    [said(""), "json: null", "check_failed"],
  ],
  "version 1 reads plain text, captures and JSON inside a string as JSON": [
    [said("123"), "json: 123"],
    [said("123"), 'json: "123"'],
    [said("True"), "json: true"],
    [said("null"), "json: null"],
    [said(" 123 "), 'json: "123"'],
    [`${said("id 42.")}, capture: '(\\d+)'`, "json: 42"],
    [grabbed(`'{"b": 1, "c": 2}'`), "json: {b: 1}"],
    [grabbed("'[1]'"), "equals: [1]"],
    [grabbed("{b: 1}"), `json: '{"b": 1}'`],
    [said("not JSON"), "json: {a: 1}", "check_failed"],
  ],
  "a template in json matches by its text": [
    [grabbed("3"), 'json: "{{three}}"'],
    [grabbed('"3"'), 'json: "{{three}}"'],
    [grabbed("123"), 'json: "{{word}}"'],
    [grabbed("13"), 'json: "1{{three}}"'],
    [grabbed("null"), 'json: "{{none}}"'],
    [grabbed("{n: 4}"), 'json: {n: "{{three}}"}', "check_failed"],
  ],
  "equals compares texts, numbers from JSON by value, and lists as JSON": [
    [grabbed('"123"'), "equals: 123"],
    [grabbed("null"), 'equals: ""'],
    [grabbed("1.5"), "equals: 1.50"],
    [grabbed('"1.5"'), "equals: 1.50", "check_failed"],
    [said("1.5"), "equals: 1.50", "check_failed"],
    ['tool: data, args: {result: "1.5"}', "equals: 1.50", "check_failed"],
    [said("[1, 2]"), 'equals: "{{pair}}"'],
    [grabbed("{b: 1, c: 2}"), "equals: {b: 1}", "check_failed"],
    ['tool: data, args: {b: 1, "10": 2, "9": 3}', `equals: '{"10":2,"9":3,"b":1}'`],
    [grabbed("{z: 1, b: 2}"), `equals: '{"b":2,"z":1}'`],
  ],
  "texts and patterns are searched for": [
    [said("green tea"), "contains: [green, tea], not_contains: coffee, matches: '^g', not_matches: '^t'"],
    [said("green tea"), "contains: [green, black]", "check_failed"],
    [said("green tea"), 'contains: "{{none}}"', "failed"],
    [said("a y"), 'not_contains: "{{banned}}"', "check_failed"],
    [said('{"a": "caf\\u00e9"}'), "not_contains: café", "check_failed"],
    [said("3 teas"), 'not_matches: "^{{three}}"', "check_failed"],
  ],
  "a rule sees the output and the reply": [
    ["tool: data, args: {n: 3}", "rule: [output.n == int(three), has(reply.result)]"],
    ["tool: data, args: {n: 3}", "rule: output.n > 3", "check_failed"],
    [said("x"), "rule: output", "not_a_boolean"],
  ],
  "an error fails unless it is the expected one": [
    ["tool: fail", "contains: 'no'", "tool_error"],
    ["tool: fail", "is_error: true, contains: 'no'"],
    ["tool: fail", "error: true", "tool_error"],
    [said("x"), "is_error: true", "check_failed"],
    ["request: nothing", "is_error: true", "rpc_error"],
    ["request: nothing", "error: {code: [-32601, 1], contains: such}"],
    ["request: nothing", "error: {code: 1}", "check_failed"],
    ["tool: sya, args: {text: x}", "error: true", "check_failed"],
    ["tool: sya, args: {text: x}", 'error: true, rule: \'"sya" != ""\''],
    ["tool: unlisted", "contains: x", "unknown_tool"],
    ["tool: say", "contains: x", "missing_argument"],
  ],
  "the reply as a whole is checked": [
    ["tool: sum, args: {sum: 1}", "output_schema: true, max_duration: 1s, no_secrets: true"],
    ["tool: sum, args: {sum: one}", "contains: one", "check_failed"],
    ["tool: sum, args: {sum: one}", "output_schema: false"],
    ["tool: data", "output_schema: true", "failed"],
    [said("postgres://me:hunter22@db/x"), "no_secrets: true", "secret_leaked"],
  ],
};

for (const [title, cases] of Object.entries(CASES)) {
  Deno.test(title, async () => {
    for (const [call, expect, code] of cases) {
      const { results: [{ failures }] } = await play(KEYS + steps(`${call}, expect: {${expect}}`));
      assert.equal(failures[0]?.code, code, `${call} ${expect}: ${failures[0]?.message}`);
    }
  });
}

Deno.test("output checks add to those under defaults, and checks on the reply replace them", async () => {
  const defaults = "defaults: {expect: {not_contains: bad, no_secrets: true, output_schema: true}}\n";
  const leak = said("postgres://me:hunter22@db/x");
  const { statuses } = await play(
    defaults +
      steps(
        "tool: data, args: {a: good, b: bad}, grab: a, expect: {equals: good}",
        leak,
        `${leak}, expect: {no_secrets: false}`,
      ),
  );
  assert.deepEqual(statuses, ["failed", "failed", "ok"]);
});

Deno.test("every check that fails is reported, at its own place", async () => {
  const { results: [{ failures }] } = await play("rondo:\n- tool: data\n  expect:\n    contains: a\n    equals: b\n");
  assert.deepEqual(failures.map(({ at }) => at.line), [5, 6]);
});

Deno.test("a call counts as checked only where its author wrote a check", async () => {
  const { results } = await play(
    steps("tool: sum, args: {sum: 1}", "tool: data, expect: {no_secrets: false}", grabbed("1")),
  );
  assert.deepEqual(results.map(({ checked }) => checked), [false, false, true]);
});

Deno.test("progress is asked for only where a check can read it", async () => {
  const rules = [
    "size(reply.notifications) == 0",
    `size(reply['notifi' + 'cations']) == 0`,
    `has(reply.result) || 'notifications' == ''`,
  ];
  const { calls } = await play(steps(...rules.map((rule) => `tool: data, expect: {rule: "${rule}"}`)));
  assert.deepEqual(calls.map(({ _meta }) => _meta?.progressToken !== undefined), [true, true, false]);
});

Deno.test("contains says so where only the encoding of an accent differs", async () => {
  const { results } = await play(
    steps(
      ...["cafe\u0301", "tea"].map((text) => `${said("caf\u00e9")}, expect: {contains: ${text}}, ignore_errors: true`),
    ),
  );
  assert.deepEqual(results.map(({ failures }) => /normal form/.test(failures[0].hint ?? "")), [true, false]);
});
