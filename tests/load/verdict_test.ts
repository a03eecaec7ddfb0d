import assert from "node:assert/strict";
import { createFailure, OcarinaError, runError } from "../../src/base/errors.ts";
import { joinLoad } from "../../src/features/load/join.ts";
import { EPOCH, simulate, summary } from "./simulation.ts";

const TWO = "[{name: a:b, tool: work}, {tool: other}]";

Deno.test("every threshold is evaluated, overall and for its step", async () => {
  const rules = {
    "p50<11ms": true,
    "P95<100ms": false,
    "p99.9<=100ms": true,
    "max<1s": true,
    "rps>18": true,
    "rps>19": false,
    "a:b:max<11ms": true,
    "work:p95<10ms": false,
    "other:p50<99ms": false,
    "other:rps>=9": true,
    "iteration:max<111ms": true,
    "iteration:p50<110ms": false,
    "error_rate<=0": true,
  };
  const flags = Object.keys(rules).map((rule) => `--threshold ${rule}`).join(" ");
  const { json, exit } = await simulate(`--iterations 10 ${flags}`, {
    steps: TWO,
    serve: ({ tool }) => tool === "work" ? 10 : 100,
  });
  assert.deepEqual(Object.fromEntries(json.thresholds.map(({ threshold, ok }) => [threshold, ok])), rules);
  assert.equal(exit, 1);
});

Deno.test("a failed step fails the run, unless an error_rate that covers it passes", async () => {
  const scenario = { steps: TWO, serve: ({ nth }) => ({ delay: 1, isError: nth === 0 }) };
  const exits = {
    "p95<1s": 1,
    "error_rate<6%": 0,
    "error_rate<5%": 1,
    "work:error_rate<11%": 0,
    "other:error_rate<50%": 1,
    "dropped<50% --rate 10/s": 1,
    "error_rate<50% --threshold work:error_rate<10%": 1,
  };
  for (const [rule, exit] of Object.entries(exits)) {
    assert.equal((await simulate(`--iterations 10 --threshold ${rule}`, scenario)).exit, exit, rule);
  }
  assert.deepEqual((await simulate("--iterations 10", scenario)).failures, ["a:b: 1 of 10 calls failed: 1 isError"]);
});

Deno.test("checks, asserts and conditions fail as in play, and a recovered failure is not an error", async () => {
  const run = (steps) => simulate("--iterations 4", { steps });
  const red = "{tool: work, expect: {contains: nope}";
  assert.deepEqual((await run(`[${red}}]`)).json.errors_by_cause, { "check failed": 4 });
  assert.deepEqual((await run("[{tool: work}, {name: sum, assert: 1 == 2}]")).failures, [
    "sum: 4 of 4 runs failed: 4 check failed",
  ]);
  assert.notEqual((await run("[{tool: work}, {when: int(row) > 1, block: [{tool: other}]}]")).exit, 0);
  for (
    const steps of [`[{block: [${red}}], rescue: [{tool: other}]}]`, `[${red}, ignore_errors: true}, {tool: other}]`]
  ) {
    const { json, exit, run: { remarks } } = await run(steps);
    assert.deepEqual([exit, json.calls, json.errors], [0, 8, 0]);
    assert.match(remarks[0], /^4 failures rescued or ignored/);
  }
});

Deno.test("no call and no samples never pass", async () => {
  const skipped = "{tool: other, when: 'false'}";
  assert.deepEqual((await simulate("--duration 5ms", { steps: `[${skipped}]` })).failures, [
    "there is a load: no call was made",
  ]);
  for (const rule of ["other:p95<1s", "other:error_rate<1%", "other:rps>=0"]) {
    const { failures } = await simulate(`--iterations 2 --threshold ${rule}`, { steps: `[{tool: work}, ${skipped}]` });
    assert.deepEqual(failures, [`${rule}: measured: no samples`]);
  }
});

Deno.test("a usage error that shows only in the run ends it with exit 2, whatever the thresholds allow", async () => {
  const { exit, calls } = await simulate("--duration 1s --threshold error_rate<=100%", {
    steps: "[{tool: work}, {tool: work, when: true, args: {id: '{{env.UNSET}}'}}]",
  });
  assert.deepEqual([exit, calls.length], [2, 1]);
});

Deno.test("a server that makes up causes does not grow the figures", async () => {
  const { json } = await simulate("--iterations 100", {
    serve: ({ nth }) => {
      throw runError("no", { code: "rpc_error", rpcCode: nth });
    },
  });
  assert.deepEqual([Object.keys(json.errors_by_cause).length, json.errors_by_cause.other, json.errors], [21, 80, 100]);
});

const BY_ROW = {
  steps: "[{tool: work, args: {row: '{{row}}'}}, {tool: other, args: {row: '{{row}}'}}]",
  rows: ["1", "2", "3", "5", "8", "13", "210"],
  serve: ({ args, tool }) => ({ delay: Number(args.row), isError: args.row === "8" && tool === "other" }),
};

const shardsOf = (flags: string, scenario = BY_ROW) =>
  Promise.all([1, 2, 3, 4].map((index) => simulate(`${flags} --shard ${index}/4`, scenario)));

for (const flags of ["--vus 6 --iterations 103", "--rate 50/s --ramp 1s --warmup 330ms --duration 2s"]) {
  Deno.test(`four shards merged give the counts and percentiles of one run, under ${flags}`, async () => {
    const whole = await simulate(flags, BY_ROW);
    const shards = await shardsOf(flags);
    const merged = summary(joinLoad(shards.map(({ asShard }) => asShard)));
    for (const field of ["calls", "errors", "iterations", "dropped", "errors_by_cause", "histogram", "latency_ms"]) {
      assert.deepEqual(merged.json[field], whole.json[field], field);
    }
    assert.deepEqual(merged.json.steps.map((step) => step.histogram), whole.json.steps.map((step) => step.histogram));
    assert.deepEqual(merged.failures, whole.failures);
    assert.equal(merged.run.suites[0].cases[1].failures[1].cause, "isError");
    assert.equal(merged.json.vus, flags.includes("vus") ? 6 : 4);
  });
}

Deno.test("merge judges thresholds on the sum, and a shard leaves the rate to it", async () => {
  const scenario = { rows: ["10", "10", "10", "500"], steps: BY_ROW.steps, serve: ({ args }) => Number(args.row) };
  const shards = await shardsOf("--duration 1s --threshold p95<20ms --threshold rps>300", scenario);
  assert.deepEqual(shards.map(({ exit, json }) => [exit, json.thresholds[1].status]), [
    ...Array(3).fill([0, "skipped"]),
    [1, "skipped"],
  ]);
  const reports = shards.map(({ asShard }) => asShard);
  const together = summary(joinLoad(reports));
  assert.deepEqual([together.exit, together.json.rps, together.run.remarks], [0, 302, []]);
  const inTurn = summary(joinLoad(reports.map((run, index) => ({ ...run, startedAt: EPOCH + index * 1000 }))));
  assert.deepEqual(inTurn.failures, ["rps>300: measured: 75.5/s"]);
  assert.match(inTurn.run.remarks[0], /began up to 3s apart/);
});

Deno.test("damaged figures are a usage error", async () => {
  const [first, second] = (await shardsOf("--iterations 8")).map(({ asShard }) => asShard);
  const corruptions = [
    (json) => delete json.measured,
    (json) => json.measured.steps.pop(),
    (json) => json.measured.steps[0].latency.counts.pop(),
    (json) => json.measured.steps[0].latency.max_us = 1,
    (json) => json.measured.steps[0].calls++,
    (json) => json.errors++,
    (json) => json.measured.steps.push({ ...json.measured.steps[0], calls: 0, causes: [] }),
    (json) => json.measured.dropped = -1,
    (json) => json.measured.timeline.width_ms = "wide",
  ];
  for (const corrupt of corruptions) {
    const copy = structuredClone(second);
    corrupt(copy.json);
    assert.throws(() => joinLoad([first, copy]), /the report of shard 2\/4 is damaged/);
  }
});

Deno.test("a load in which no call succeeded fails, however its failures are tolerated", async () => {
  const serve = () => ({ delay: 1, isError: true });
  for (
    const [steps, rule] of [
      ["[{tool: work, ignore_errors: true}, {assert: 'true'}]", "error_rate<1%"],
      ["[{block: [{tool: work}], rescue: [{assert: 'true'}]}]", "p95<1s"],
      ["[{tool: work}]", "error_rate<=100%"],
    ]
  ) {
    const { exit, failures } = await simulate(`--iterations 4 --threshold ${rule}`, { steps, serve });
    assert.deepEqual([exit, failures], [1, ["a call succeeds: none of 4 calls succeeded"]]);
  }
});

Deno.test("merge counts the rows that were used, also where shards kept different paces", async () => {
  const rows = Array.from({ length: 40 }, (_, index) => `${index}`);
  const scenario = {
    rows,
    steps: "[{tool: work, args: {row: '{{row}}'}}]",
    serve: ({ args }) => args.row % 4 ? 400 : 10,
  };
  for (const [flags, used] of [["--duration 1s", 19], ["--rate 10/s --warmup 300ms --iterations 6", 6]]) {
    const { remarks } = joinLoad((await shardsOf(flags, scenario)).map(({ asShard }) => asShard));
    assert.deepEqual(remarks, [`${used} of 40 rows used; each iteration takes one`]);
  }
});

Deno.test("a call that timed out counts with the time that it waited", async () => {
  const { json } = await simulate("--iterations 2", {
    serve: () => {
      throw runError("no reply", { code: "timeout" });
    },
  });
  assert.deepEqual([json.errors, json.histogram.counts], [2, [2]]);
});

Deno.test("a shard that was interrupted makes the merged run so", async () => {
  const reason = new OcarinaError([createFailure(143, "interrupted by SIGTERM", { code: "interrupted" })]);
  const shards = [
    await simulate("--duration 1s --shard 1/2"),
    await simulate("--duration 1s --shard 2/2", { interruptAt: { ms: 500, reason } }),
  ];
  const { exit, failures } = summary(joinLoad(shards.map(({ asShard }) => asShard)));
  assert.deepEqual([exit, failures], [143, ["the run ends as planned: interrupted by SIGTERM"]]);
});

Deno.test("a threshold about several steps is as good as the worst, and an assert can be named", async () => {
  const steps = "[{tool: work, loop: [1, 2, 3]}, {tool: work}, {name: sum, assert: true}]";
  const rules = "--threshold work:rps>30 --threshold work:rps>20 --threshold sum:error_rate<1% --threshold rps>0";
  const { json } = await simulate(`--iterations 5 ${rules}`, { steps });
  assert.deepEqual(json.thresholds.map(({ ok, value }) => [ok, value]), [[false, 25], [true, 25], [true, 0], [
    true,
    100,
  ]]);
  assert.deepEqual(json.steps.map(({ status }) => status), ["ok", "ok", "ok"]);
});

Deno.test("a step that never ran, or whose every failure was ignored, has not passed", async () => {
  const { run } = await simulate("--iterations 2", {
    steps: "[{tool: work}, {tool: work, when: false}, {tool: other, ignore_errors: true}]",
    serve: ({ tool }) => ({ delay: 1, isError: tool === "other" }),
  });
  assert.deepEqual(run.suites[0].cases.map(({ status, message }) => `${status}: ${message}`), [
    "ok: 2 calls, p95 1ms",
    "skipped: never ran",
    "skipped: all 2 calls failed, and were recovered",
  ]);
});

Deno.test("merge keeps each step's own example of each cause", async () => {
  const shards = await shardsOf("--iterations 8", {
    steps: "[{name: a, tool: work}, {name: b, tool: other}]",
    serve: ({ tool, nth }) => {
      throw runError(`${tool} ${nth >> 1}`, { code: "rpc_error", rpcCode: nth >> 1 });
    },
  });
  const { suites: [{ cases }] } = joinLoad(shards.map(({ asShard }) => asShard));
  assert.deepEqual(cases.map(({ failures }) => failures.slice(1).map(({ message }) => message)), [
    ["work 0", "work 1"],
    ["other 0", "other 1"],
  ]);
});
