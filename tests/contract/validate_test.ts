import assert from "node:assert/strict";
import { library, rondo } from "./support.ts";

/** What `validate` says of each line, errors before warnings. */
async function findings(dir, code, ...flags) {
  const { errors, warnings = [] } = JSON.parse(
    (await dir.expect(code, ["validate", "r.yaml", "--output", "json", ...flags])).stdout,
  );
  return [
    ...errors.map((each) => ({ ...each, text: each.message })),
    ...warnings.map((each) => ({ ...each, text: `warning: ${each.message}` })),
  ];
}

const find = (args) => `{tool: find_books, args: {${args}}}`;

const odd = (args) => `{tool: odd, args: {${args}}}`;
const whole = { type: "integer" };

const ODD = {
  list: { type: "array", items: whole },
  free: { type: "object" },
  map: { properties: { b: {} }, additionalProperties: whole },
  open: { properties: { a: {} }, additionalProperties: true },
  shut: { additionalProperties: false },
  named: { properties: { a: {} }, patternProperties: { "^x": whole }, required: ["must"] },
  level: { enum: [1, 2] },
  other: { not: { properties: { a: { const: "" } } } },
  either: { anyOf: [{ properties: { a: {} }, additionalProperties: false }, { minProperties: 1 }] },
};
const BRANCHING = {
  properties: { kind: {} },
  if: { properties: { kind: { const: "a" } } },
  else: { required: ["size"] },
};

/** A step, and all that is said of it. `later` is a variable that only a run can know. */
const STEPS = [
  [find("query: ab, limit: 5.0, shelf: {room: A, inside: {room: B}}, after_id: 9223372036854775807")],
  [find('query: "{{later}}", limit: "{{later}}", order: "{{later}}", shelf: {room: "{{later}}"}')],
  [find('query: "{{five}}0", limit: "{{five}}", shelf: "{{later}}"')],
  ["{tool: lend_book, args: {id: x}, expect: {is_error: true}}"],
  ["{prompt: review, args: {title: 1984}}"],
  ['{resource: "library://books/7"}'],
  ['{resource: "library://books/{{later}}"}'],
  ["{tool: find_book}", /^the server has no tool "find_book"$/],
  ["{tool: find_book, expect: {error: true}}", /^warning: the server has no tool/],
  ["{tool: find_books}", /required argument "query" is missing/],
  [find("query: 12"), /"query" must be string, not integer/],
  [find("query: a"), /query: string is too short/],
  [find("query: ab, order: yaer"), /"order" must be one of "title", "year"/],
  [find('query: "{{later}}", limit: 51'), /limit: 51 is greater than 50/],
  [find('query: ab, limit: "{{word}}"'), /"limit" must be integer, not string/],
  [find('query: ab, limit: "n{{later}}"'), /"limit" must be integer, not string/],
  [find("query: ab, after_id: 9223372036854775808"), /after_id: 9223372036854775808 is greater/],
  [find('query: ab, shelf: {room: "{{later}}", inside: {row: 1}}'), /required argument "shelf.inside.room" is missing/],
  [find("query: ab, shelf: {room: A, row: 10}"), /^[^\n]*shelf.row: 10 is greater than 9$/],
  [find("query: ab, limt: 1"), /^warning: .*does not name the argument "limt"$/],
  [find("query: ab, shelf: {room: A, rwo: 1}"), /^warning: .*does not name the argument "shelf.rwo"$/],
  [
    "{tool: lend_book, args: {id: 1, to: x, days: 3}}",
    /^tool "lend_book": the schema does not allow the argument "days"$/,
  ],
  ["{block: [{sleep: 1ms}], rescue: [{tool: a}], always: [{tool: b}]}", /"a"\n.*"b"/],
  ['{loop: [1, 50, 60], tool: find_books, args: {query: ab, limit: "{{item}}"}}', /60 is greater than 50/],
  ['{loop: [1, 60], when: "int(item) < 50", tool: find_books, args: {query: ab, limit: "{{item}}"}}'],
  ['{loop: [{q: ab}], tool: find_books, args: {query: "{{item.query}}"}}', /query/],
  ['{loop: "{{word}}", list: tools}', /loop needs a JSON array/],
  ["{when: false, tool: gone}", /no tool "gone"/],
  ['{tool: "{{later}}"}', /^warning: this call is not checked/],
  ["{prompt: review}", /required argument "title" is missing/],
  ["{complete: {prompt: reviews, argument: tone}}", /no prompt "reviews"/],
  ["{complete: {prompt: review, argument: mood}}", /no argument "mood"/],
  ['{resource: "library://hour"}', /^warning: the server lists no resource/],
  ['{resource: "library://hour", expect: {error: true}}'],
  ["{complete: {prompt: review, argument: tone}}"],
  ['{complete: {prompt: review, argument: "{{later}}"}}'],
  ["{complete: {prompt: review, argument: mood}, expect: {error: true}}"],
  ['{complete: {resource: "library://books/{id}", argument: id}}'],
  ['{complete: {resource: "library://hours", argument: id}}'],
  ['{complete: {resource: "library://films/{id}", argument: id}}', /^warning: the server lists no resource template/],
  ['{when: false, tool: "{{word}}"}'],
  [find("qeury: ab"), /required argument "query" is missing\nwarning: .*"qeury"$/],
  [odd('list: [1, "{{five}}", "{{later}}"], free: {a: 1}, map: {a: 1}, open: {b: 1}, named: {x1: 1, must: 1}')],
  [odd('list: [1, "{{word}}"]'), /^[^\n]*"list.1" must be integer, not string$/],
  [odd("map: {a: b}"), /^[^\n]*"map.a" must be integer, not string$/],
  [odd("shut: {a: 1}"), /^[^\n]*does not allow the argument "shut.a"$/],
  [odd("level: 2")],
  [find('query: ab, limit: "1{{five}}"'), /"limit" must be integer, not string/],
  [find("query: ab, order: year, limit: x"), /^[^\n]*"limit" must be integer, not string$/],
  [odd("level: 3"), /^[^\n]*"level" must be one of 1, 2$/],
  [odd('other: {a: "{{later}}"}')],
  [odd("other: {a: ''}"), /other: matched "not" schema/],
  [odd("either: {b: 1}"), /^warning: [^\n]*"either.b"$/],
  ['{tool: branching, args: {kind: "{{later}}"}}'],
  ['{tool: "library://books/7"}', /^the server has no tool/],
  ['{prompt: "library://hours"}', /^the server has no prompt/],
  ["{loop: [1, 2], tool: gone}", /^the server has no tool "gone"$/],
  ["{request: vendor/unknown}"],
  ["{tool: branching, args: {kind: b}}", /lacks the required property "size"/],
];

Deno.test("each call is validated against the live schemas, and no tool is called", async () => {
  const steps = ["{tool: lend_book, args: {id: 1, to: x}, echo: later}", ...STEPS.map(([step]) => step)];
  using dir = library({
    "r.yaml": rondo(steps.map((step) => `  - ${step}`).join("\n"), "keys: {five: 5, word: many}\n"),
  });
  dir.change(({ tools }) =>
    tools.push({ name: "odd", inputSchema: { properties: ODD } }, { name: "branching", inputSchema: BRANCHING })
  );
  const found = await findings(dir, 1);
  for (const [index, [step, wanted = /^$/]] of STEPS.entries()) {
    const said = found.filter(({ line }) => line === index + 5).map(({ text }) => text).join("\n");
    assert.match(said, wanted, `${step}\n${said}`);
  }
  assert.deepEqual(dir.calls(), []);
});

Deno.test("a finding points into the file, and --strict fails on an argument that the schema does not name", async () => {
  using dir = library({ "r.yaml": rondo("  - tool: find_books\n    args: {query: ab, limt: 3}") });
  await dir.expect(0, ["validate", "r.yaml"]);
  assert.equal(
    (await dir.expect(1, ["validate", "r.yaml", "--strict"])).stdout,
    `error: tool "find_books": the schema does not name the argument "limt"
  --> r.yaml:4:23
   |
 4 |     args: {query: ab, limt: 3}
   |                       ^^^^
   = did you mean "limit"?

1 rondo, validated 1 call against the server's schemas: 1 error, 0 warnings
`,
  );
});

Deno.test("a motif is checked with the values of each inclusion, also through another, and may include itself", async () => {
  using dir = library({
    "r.yaml": rondo("  - {motif: outer.yaml, with: {n: 1}}\n  - {motif: outer.yaml, with: {n: 99}}"),
    "outer.yaml": 'rondo:\n  - {motif: inner.yaml, with: {limit: "{{n}}"}}\n',
    "inner.yaml": `rondo:
  - {tool: find_books, args: {query: ab, limit: "{{limit}}"}, echo: more}
  - {motif: inner.yaml, when: "more != ''", with: {limit: "{{more}}"}}\n`,
  });
  for (const command of ["validate", "diff"]) {
    assert.match(
      (await dir.expect(1, [command, "r.yaml"])).stdout,
      /99 is greater than 50\n {2}--> inner.yaml:2[^]*: 1 error/,
    );
  }
});

Deno.test("the value of a set counts as unknown, and equal loop items each count", async () => {
  using dir = library({
    "r.yaml": rondo(
      [
        '  - set: {n: "int(big) + 10"}',
        `  - ${find('query: ab, limit: "{{n}}"')}`,
        '  - {loop: [ab, ab], tool: find_books, args: {query: "{{item}}"}}',
      ].join("\n"),
      "keys: {big: 50}\n",
    ),
  });
  const { stdout } = await dir.expect(0, ["validate", "r.yaml"]);
  assert.match(
    stdout,
    /validated 3 calls against the server's schemas: 0 errors, 0 warnings\n1 argument that only a run/,
  );
});

Deno.test("every row of --data is checked, and -e goes over it", async () => {
  using dir = library({ "r.yaml": rondo(`  - ${find('query: ab, limit: "{{n}}"')}`), "rows.csv": "n\n1\n2\nten\n" });
  assert.match((await dir.expect(1, ["validate", "r.yaml", "--data", "rows.csv"])).stdout, /actual +"ten"/);
  await dir.expect(0, ["validate", "r.yaml", "--data", "rows.csv", "-e", "n=3"]);
  assert.match((await dir.expect(2, ["validate", "r.yaml"])).stderr, /the variable "n" is not defined/);
});

Deno.test("--offline needs no server, environment or input, and still follows variables", async () => {
  const head = 'servers:\n  a: nowhere\n  b: {url: "{{env.NO_SUCH_URL}}"}\nrondo:\n';
  using dir = library({ "r.yaml": `${head}  - {tool: t, args: {a: "{{input}}"}}\n  - {tool: t, server: b}\n` });
  assert.match(
    (await findings(dir, 0, "--offline", "--strict"))[0].text,
    /^warning: the variable "input" is not defined/,
  );
  assert.match((await findings(dir, 2)).map(({ text }) => text).join("\n"), /NO_SUCH_URL is not set[^]*"nowhere"/);
  dir.write("r.yaml", `${head}  - {tool: t, args: {a: "{{late}}"}}\n  - {tool: t, echo: late}\n`);
  assert.match((await findings(dir, 2, "--offline"))[0].hint, /none that runs before this one/);
  dir.write("r.yaml", `${head}  - {tool: t, expcet: {contains: a}}\n`);
  assert.match((await findings(dir, 2, "--offline"))[0].hint, /did you mean "expect"/);
});

Deno.test("a server that does not start is exit 3, and a schema that cannot be used is a warning", async () => {
  using dir = library({ "r.yaml": rondo(`  - ${find("query: ab")}`) });
  for (const command of ["validate", "diff"]) await dir.expect(3, [command, "r.yaml", "--server", "no-such-program"]);
  dir.change(({ tools }) => tools[0].inputSchema.properties.query = { $ref: "missing.json" });
  assert.match((await findings(dir, 0))[0].text, /^warning: .*schema is not usable/);
});

Deno.test("diff fails on a tool that is gone, a newly required argument and a changed type, inside a block too", async () => {
  using dir = library({ "r.yaml": rondo("  - block: [{tool: lend_book, args: {id: 1, to: x}}]") });
  await dir.expect(0, ["diff", "r.yaml"]);
  for (
    const [edit, shows] of [
      [(tool) => tool.name = "loan_book", /has no tool "lend_book"/],
      [(tool) => tool.inputSchema.required.push("until"), /required argument "until" is missing/],
      [(tool) => tool.inputSchema.properties.id.type = "string", /"id" must be string, not integer/],
    ]
  ) {
    dir.change(({ tools }) => edit(tools[1]));
    assert.match((await dir.expect(1, ["diff", "r.yaml"])).stdout, shows);
  }
});

Deno.test("coverage adds up over rondos, leaves out steps that would not run, and can be a gate", async () => {
  using dir = library({
    "r.yaml": rondo(`  - ${find("query: ab")}\n  - {when: false, prompt: review, args: {title: x}}`),
    "s.yaml": rondo('  - resource: "library://books/7"\n  - {request: tools/call, args: {name: lend_book}}'),
  });
  assert.equal(
    (await dir.expect(0, ["diff", ".", "--min-coverage", "60"])).stdout,
    `tools: 2 of 2 used
prompts: 0 of 1 used
  unused  review
resources: 0 of 1 used
  unused  library://hours
resource templates: 1 of 1 used

validated 3 calls against the server's schemas: 0 errors, 0 warnings; coverage 60% (3 of 5)
`,
  );
  const { ok, coverage, errors } = JSON.parse(
    (await dir.expect(1, ["diff", "r.yaml", "--min-coverage", "21%", "--output", "json"])).stdout,
  );
  assert.deepEqual([ok, coverage.percent, coverage.lists[0].unused], [false, 20, ["lend_book"]]);
  assert.match(errors[0].message, /coverage is 20%, below --min-coverage 21%/);
  const requests = [
    '{request: tools/call, args: {arguments: {a: "{{tool}}"}, name: "{{tool}}"}}',
    '{request: prompts/get, args: {arguments: {a: "{{tool}}"}, name: review}}',
    "{request: resources/read}",
    "{request: ping, args: {name: find_books}}",
  ];
  dir.write("r.yaml", rondo(`  - ${requests.join("\n  - ")}`));
  const { stdout } = await dir.expect(0, ["diff", "r.yaml", "-e", "tool=lend_book"]);
  assert.match(stdout, /^tools: 1 of 2 used\n {2}unused {2}find_books\nprompts: 1 of 1[^]*\(2 of 5\)/);
});

Deno.test("what loading warns of is shown once, counted, and in the JSON", async () => {
  using dir = library({
    "r.yaml": rondo("  - {motif: m.yaml, with: {wrod: abc}}"),
    "m.yaml": `keys: {word: ab}\nrondo:\n  - ${find('query: "{{word}}"')}\n`,
  });
  for (const command of [["validate"], ["validate", "--offline"], ["diff"]]) {
    const { text } = await dir.expect(0, [...command, "r.yaml", "-e", "unread=1"]);
    assert.match(text, /does not read "wrod"[^]*r\.yaml:3:[^]*-e unread[^]*0 errors, 2 warnings/);
    assert.equal(text.match(/wrod/g)?.length, 1);
  }
  const [warning, ...rest] = await findings(dir, 0);
  assert.deepEqual([warning.file, warning.line, rest], ["r.yaml", 3, []]);
  assert.match(warning.text, /^warning: m\.yaml does not read "wrod"; did you mean "word"/);
  assert.match((await dir.expect(0, ["lock", "r.yaml"])).stderr, /does not read "wrod"/);
  for (const command of ["validate", "diff"]) await dir.expect(1, [command, "--strict", "r.yaml"]);
});

Deno.test("--strict fails on a misspelled tool that is expected to fail, and not on one that is meant to be unknown", async () => {
  for (
    const [step, code] of [
      ["tool: find_book", 1],
      ["tool: find_books, args: {qeury: ab}", 1],
      ["tool: no_such_tool", 0],
      ["tool: find_book, result: [{type: text, text: unknown}]", 0],
    ]
  ) {
    using dir = library({ "r.yaml": rondo(`  - {${step}, expect: {is_error: true}}`) });
    await dir.expect(code, ["validate", "--strict", "r.yaml"]);
  }
});

Deno.test("validate, diff and lock write the reports that play does, and agree with their exit status", async () => {
  using dir = library({ "r.yaml": rondo(`  - ${find("query: ab, limt: 1")}`) });
  const reported = async (code, ...args) => {
    const { stdout } = await dir.expect(code, [...args, "r.yaml", "--report", "json=r.json", "--output", "junit"]);
    const { ok, passed, failed, skipped, failures } = JSON.parse(dir.read("r.json"));
    assert.deepEqual([ok, /<(failure|error) /.test(stdout)], [code === 0, code !== 0]);
    return `${passed} ${failed} ${skipped} ${failures}`;
  };
  assert.equal(await reported(0, "validate"), "1 0 1 ");
  assert.match(await reported(2, "lock", "--check"), /^0 1 0 .*there is no lock/);
  assert.equal(await reported(0, "lock"), "1 0 0 ");
  dir.change(({ tools }) => (tools[0].name = "search", tools[1].description = "Lends."));
  assert.match(await reported(1, "diff"), /^0 1 0 .*no tool "find_books"/);
  assert.match(await reported(1, "lock", "--check", "--breaking"), /^0 1 2 .*tool find_books: is gone \(breaking\)/);
});

Deno.test("offline, a motif may name a server that only its caller has", async () => {
  using dir = library({ "m.yaml": "rondo: [{tool: a, server: other}]" });
  assert.match((await dir.expect(0, ["validate", "--offline", "m.yaml"])).stdout, /runs only as a motif/);
});

Deno.test("under --tags, a motif in a selected block's clean-up is checked before anything runs", async () => {
  using dir = library({
    "m.yaml": 'rondo: [{run: [echo, "{{nope}}"]}]',
    "r.yaml": "rondo: [{block: [{run: [touch, ran], tags: a}], always: [{motif: m.yaml}]}]",
  });
  assert.match((await dir.expect(2, ["play", "r.yaml", "--tags", "a"])).stderr, /"nope" is not defined/);
  assert.throws(() => dir.read("ran"));
});

Deno.test("an unset variable of the environment is only a warning where a run may not need it", async () => {
  using dir = library({ "r.yaml": rondo('  - {when: "1 > 2", run: [echo, "{{env.NO_SUCH_NAME}}"]}') });
  assert.match((await findings(dir, 0))[0].text, /^warning: .*NO_SUCH_NAME/);
});
