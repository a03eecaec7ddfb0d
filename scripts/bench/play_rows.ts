/** The rows for `play`. */
import type { Bench } from "./bench.ts";
import { type Contender, growth, lines, memory, over, overGoOrFloor, type Row, TENFOLD } from "./row.ts";

const passed = (calls: number): Partial<Contender> => ({
  calls,
  did: (output) => output.replace(/(?<=\d),/g, "").includes(`${calls} passed`),
});

const call = (text: string): string => `  - tool: echo\n    args: {text: "${text}"}\n`;
const plain = (index: number): string => `${call(`hello ${index}`)}    expect: {contains: hello ${index}}`;
const withRule = (index: number): string =>
  `${call(`hello ${index}`)}    echo: v${index}\n    expect: {rule: 'output == "hello ${index}"'}`;

function steps(bench: Bench, count: number, step: (index: number) => string): string[] {
  return ["play", bench.rondo(`${count}.yaml`, `rondo:\n${lines(count, step)}`)];
}

function rows(bench: Bench, count: number): string[] {
  const rondo = bench.rondo("row.yaml", `rondo:\n${call("{{word}}")}    expect: {rule: output == word}\n`);
  return ["play", rondo, "--data", bench.write(`${count}.csv`, `word\n${lines(count, (index) => `w${index}`)}`)];
}

const ONE_CALL = "Ocarina, one such call";
const PLAIN_STEPS = "Ocarina, 10,000 plain steps";

/** Tests of ten steps each, which make the same calls as so many plain steps. */
function tests(bench: Bench, count: number): string[] {
  const stepsOf = (test: number): string => lines(10, (step) => plain(test * 10 + step)).replace(/^ /gm, "     ");
  const test = (index: number): string => `  - name: test ${index}\n    steps:\n${stepsOf(index)}`;
  return ["play", bench.rondo(`${count}-tests.yaml`, `tests:\n${lines(count, test)}`)];
}

function slowCalls(bench: Bench, count: number): string[] {
  const step = `${call("hello {{item}}")}    expect: {contains: "hello {{item}}"}\n`;
  const rondo = `rondo:\n${step}    loop: ${count}\n    parallel: true\n`;
  return ["play", bench.rondo(`${count}.yaml`, rondo, bench.echo("--delay", "100"))];
}

/** mcp-assert has a file for each call, and starts the server for each file. */
function mcpAssert(bench: Bench, calls: number): Contender {
  const [command, ...args] = bench.echo();
  for (let index = 0; index < calls; index++) {
    const assert = { tool: "echo", args: { text: "hello" }, expect: { contains: ["hello"] } };
    bench.write(`suite/${index}.yaml`, JSON.stringify({ name: `call ${index}`, server: { command, args }, assert }));
  }
  return { name: "mcp-assert", argv: [bench.programs.mcpAssert, "run", "--suite", "suite"], ...passed(calls) };
}

/** The rows. */
export const PLAY_ROWS: Row[] = [{
  name: "play-one",
  title: "`play`, one call",
  turns: 10,
  prepare: (bench) => [...bench.both(steps(bench, 1, plain), passed(1)), mcpAssert(bench, 1), ...bench.loops(1, 1)],
  goals: [overGoOrFloor(1.2)],
}, {
  name: "play-hundred",
  title: "`play`, 100 steps",
  turns: 2,
  prepare: (bench) => [...bench.both(steps(bench, 100, plain), passed(100)), mcpAssert(bench, 100)],
  goals: [],
}, {
  name: "play-steps",
  title: "`play`, 10,000 steps",
  prepare: (bench) => [
    ...bench.both(steps(bench, 10_000, plain), passed(10_000)),
    ...bench.loops(1, 10_000),
    bench.ours(steps(bench, 100_000, plain), { name: TENFOLD, ...passed(100_000) }),
  ],
  goals: [overGoOrFloor(0.4), growth("wall", 12), memory(350, TENFOLD)],
}, {
  name: "play-tests",
  title: "`play`, 1,000 tests of 10 steps",
  prepare: (bench) => [
    bench.ours(tests(bench, 1_000), { ...passed(1_000), calls: 10_000 }),
    bench.ours(steps(bench, 10_000, plain), { name: PLAIN_STEPS, ...passed(10_000) }),
    bench.ours(tests(bench, 10_000), { name: TENFOLD, ...passed(10_000), calls: 100_000 }),
  ],
  goals: [over(PLAIN_STEPS, "time over that of 10,000 plain steps", 1.2), growth("wall", 12)],
}, {
  name: "play-parallel",
  title: "`play`, 1,000 parallel calls of 100 ms",
  prepare: (bench) => [
    bench.ours(slowCalls(bench, 1_000), passed(1_000)),
    bench.ours(slowCalls(bench, 1), { name: ONE_CALL, ...passed(1) }),
  ],
  goals: [over(ONE_CALL, "time over that of one such call", 10)],
}, {
  name: "play-rules",
  title: "`play`, 1,000 steps, each with its own `echo` and `rule`",
  prepare: (bench) => [
    ...bench.both(steps(bench, 1_000, withRule), passed(1_000)),
    bench.ours(steps(bench, 10_000, withRule), { name: TENFOLD, ...passed(10_000) }),
  ],
  goals: [growth("wall", 12)],
}, {
  name: "play-rows",
  title: "`play`, 10,000 rows with a CEL rule",
  prepare: (bench) => [
    ...bench.both(rows(bench, 10_000), passed(10_000)),
    bench.floor(1, 10_000),
    bench.ours(rows(bench, 100_000), { name: TENFOLD, ...passed(100_000) }),
  ],
  goals: [overGoOrFloor(0.2), growth("wall", 12), memory(300, TENFOLD)],
}, {
  name: "play-big",
  title: "`play`, a reply of 50 MB",
  prepare: (bench) => {
    const step = (): string => "  - {tool: big, args: {bytes: 50000000}, expect: {contains: Fifty bytes}}";
    const did = (output: string): boolean => output.includes("1 passed") && output.length < 10_000;
    return [bench.ours(steps(bench, 1, step), { calls: 1, did })];
  },
  goals: [memory(400)],
}, {
  name: "play-snapshot",
  title: "`play --snapshot`, a diff of 200,000 objects",
  prepare: (bench) => {
    const count = 200_000;
    const changed = 123_456;
    const rows = Array.from({ length: count }, (_, id) => {
      return { active: true, id, name: id === changed ? "renamed" : `user ${id}`, tags: ["a", "b"] };
    });
    const step = `${call("")}    result:\n      - type: text\n        text: '${JSON.stringify({ rows })}'\n`;
    const rondo = bench.rondo("big.yaml", `rondo:\n${step}`, bench.echo("--objects", `${count}`));
    const did = (output: string): boolean => output.includes(`- rows.${changed}.name: "renamed"`);
    return [bench.ours(["play", rondo, "--snapshot"], { calls: 1, status: 1, did })];
  },
  goals: [memory(450)],
}];
