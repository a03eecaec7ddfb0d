import assert from "node:assert/strict";
import { createFailure, OcarinaError, runError, unreachableError } from "../../src/base/errors.ts";
import { CONNECT_MS, EPOCH, simulate } from "./simulation.ts";

function assertNear(actual: number, truth: number, share = 0.01) {
  assert.ok(Math.abs(actual - truth) <= truth * share, `${actual} is not within ${share * 100}% of ${truth}`);
}

/** A server that answers nothing during one second. */
const stalling = ({ at }) => at >= 2000 && at < 3000 ? 3002 - at : 2;

for (const flags of ["--vus 7", "--rate 300/s", "--rate 20/s --vus 50"]) {
  Deno.test(`percentiles are within 1% of known delays under ${flags}, and connecting is apart`, async () => {
    const { json, exit } = await simulate(`${flags} --iterations 1000`, {
      serve: ({ nth }) => (nth * 37 % 1000 + 1) * 0.3337,
    });
    assert.equal(exit, 0);
    assert.equal(json.calls, 1000);
    for (const [name, rank] of Object.entries({ p50: 500, p90: 900, p95: 950, p99: 990, max: 1000 })) {
      assertNear(json.latency_ms[name], rank * 0.3337);
    }
    assert.equal(json.connect_ms.max, CONNECT_MS);
  });
}

Deno.test("a one-second stall shows in p99 under --rate, where users back to back hide it", async () => {
  const gate = "--duration 5s --threshold p99<100ms";
  for (const users of ["", " --vus 1", " --vus 4"]) {
    const { json, exit } = await simulate(`--rate 100/s ${gate}${users}`, { serve: stalling });
    assert.deepEqual([exit, json.calls, json.dropped], [1, 500, 0]);
    assertNear(json.latency_ms.p99, 950, 0.05);
    assertNear(json.latency_ms.p50, 2);
  }
  const closed = await simulate(gate, { serve: stalling });
  assert.deepEqual([closed.exit, closed.json.latency_ms.p99, closed.json.latency_ms.max], [0, 2, 1002]);
});

Deno.test("every call of a late iteration carries its wait, however many steps there are", async () => {
  const { json } = await simulate("--rate 10/s --vus 1 --iterations 2", {
    steps: "[{tool: work}, {tool: other}]",
    serve: () => 200,
  });
  assert.deepEqual(json.steps.map((step) => step.latency_ms.max), [500, 500]);
  assert.equal(json.iteration_ms.max, 700);
});

Deno.test("a rate is kept whatever the latency, and a timer that wakes late adds none", async () => {
  const { json, calls, exit } = await simulate("--rate 100/s --duration 2s", { serve: () => 500, lateMs: 0.9 });
  assert.deepEqual([exit, json.calls, json.vus], [0, 200, 1]);
  assertNear(json.latency_ms.max, 500.9, 0.0001);
  calls.forEach(({ at }, index) => assert.ok(Math.abs(at - index * 10) < 2));
});

Deno.test("iterations that find no user are dropped, which fails the run unless a threshold allows it", async () => {
  const flags = "--rate 100/s --vus 2 --duration 2s";
  const slow = { serve: () => 110 };
  const { json, failures, run, endedAt } = await simulate(flags, slow);
  assert.deepEqual([json.iterations, json.dropped], [56, 144]);
  assert.deepEqual(failures, ["the rate is kept: 144 of 200 iterations dropped: no user was free in time"]);
  assert.match(run.remarks[0], /54 of 56 iterations waited for a free user/);
  assert.ok(endedAt < 3200);
  assert.equal((await simulate(`${flags} --threshold dropped<73%`, slow)).exit, 0);
  assert.equal((await simulate(`${flags} --threshold dropped<72%`, slow)).exit, 1);
  assert.equal((await simulate(`${flags} --threshold error_rate<99%`, slow)).exit, 1);
});

Deno.test("a ramp lets users in evenly, or raises the rate evenly", async () => {
  const { calls } = await simulate("--vus 4 --ramp 2s --duration 3s", { serve: () => 100 });
  assert.deepEqual([0, 1, 2, 3].map((user) => calls.find((call) => call.user === user).at), [0, 500, 1000, 1500]);
  const rated = await simulate("--rate 100/s --ramp 2s --duration 3s");
  const within = (second) => rated.calls.filter(({ at }) => Math.floor((at + 2) / 1000) === second).length;
  assert.deepEqual([0, 1, 2].map(within), [25, 75, 100]);
  assert.equal((await simulate("--vus 4 --ramp 1h --iterations 3")).endedAt, 30);
});

Deno.test("the warm-up comes on top, and neither its latency nor its errors count", async () => {
  const serve = ({ at }) => at < 990 ? { delay: 100, isError: true } : 10;
  for (const [flags, count] of [["--duration 1s", 100], ["--iterations 30", 30], ["--rate 20/s --duration 2s", 40]]) {
    const { json, exit, run } = await simulate(`--warmup 1s ${flags}`, { serve });
    assert.deepEqual([exit, json.calls, json.errors, json.latency_ms.max], [0, count, 0, 10]);
    assert.match(run.remarks[0], /^\d+ steps failed in the warm-up/);
  }
});

Deno.test("--start-at delays the first call, and a late start is reported", async () => {
  const { calls, run } = await simulate(`--iterations 1 --start-at ${EPOCH / 1000 + 60}`);
  assert.deepEqual([calls[0].at + CONNECT_MS, run.startedAt, run.durationMs], [60_000, EPOCH + 60_000, 10]);
  const late = await simulate(`--iterations 1 --start-at ${new Date(EPOCH - 5000).toISOString()}`);
  assert.deepEqual(late.run.remarks, ["began 5.7s after --start-at"]);
});

Deno.test("a server that dies shows as errors by cause, in no percentile, and the run ends on time", async () => {
  let exited = false;
  const { json, exit, endedAt } = await simulate("--vus 2 --duration 120ms", {
    serve({ at }) {
      if (at < 100) return 10;
      if (exited) throw unreachableError("connection refused", { code: "unreachable" });
      exited = true;
      throw runError("it exited", { code: "server_exited" });
    },
  });
  assert.deepEqual([exit, endedAt, json.latency_ms.p50], [1, 120, 10]);
  assert.deepEqual(json.errors_by_cause, { "server exited": 1, unreachable: json.calls - 21 });
});

Deno.test("a call that hangs is cancelled after the grace, and is an error; a sleep that is cut short is none", async () => {
  const serve = ({ at }) => at < 500 ? 10 : 1e6;
  for (const [flags, end] of [["--vus 2", 4000], ["--vus 2 --grace 100ms", 1100], ["--rate 2/s", 4000]]) {
    const { json, exit, endedAt } = await simulate(`${flags} --duration 1s`, { serve: (c) => serve({ at: c.at + 2 }) });
    assert.deepEqual([exit, endedAt, Object.keys(json.errors_by_cause)], [1, end, ["unfinished"]]);
    assertNear(json.latency_ms.max, end - 500);
  }
  const steps = "[{tool: work}, {sleep: 5s}, {tool: other}]";
  const thinking = await simulate("--duration 6s", { steps });
  assert.deepEqual([thinking.exit, thinking.json.calls], [0, 4]);
  const cut = await simulate("--duration 1s", { steps });
  assert.deepEqual([cut.json.errors, cut.failures], [0, ["there is a load: no iteration came to its end"]]);
});

Deno.test("Ctrl-C reports what was measured, runs always, and counts no cancelled call", async () => {
  const reason = new OcarinaError([createFailure(130, "interrupted by SIGINT", { code: "interrupted" })]);
  for (const flags of ["--duration 1h", "--rate 5/s --duration 1h"]) {
    const { json, exit, calls } = await simulate(flags, {
      steps: "[{block: [{tool: work}], always: [{tool: other}]}]",
      serve: () => 100,
      interruptAt: { ms: 1050, reason },
    });
    assert.deepEqual([exit, json.errors, json.dropped, calls.at(-1).tool], [130, 0, 0, "other"]);
    assert.deepEqual(json.steps.map((step) => step.calls), [5, 6]);
  }
});

Deno.test("the run says where it was the bottleneck itself", async () => {
  assert.deepEqual((await simulate("--duration 2s")).run.remarks, []);
  assert.match((await simulate("--duration 2s", { cpuShare: 0.97 })).run.remarks[0], /Ocarina was .* 97% of a core/);
  assert.match((await simulate("--duration 2s", { lateMs: 20 })).run.remarks[0], /timers ran 20ms late/);
});

Deno.test("the live line and the charts follow the run, in a bounded number of slices", async () => {
  const { lines, run, asShard } = await simulate("--duration 5m", { serve: ({ at }) => at < 150_000 ? 200 : 400 });
  assert.ok(lines.includes("10s  49 calls  5/s  p95 200ms  0 errors"), lines.slice(38, 46).join("\n"));
  assert.ok(asShard.json.measured.timeline.slices.length <= 120);
  const [latency, throughput, distribution] = run.sections.map(({ series }) => series?.[0].points);
  assert.deepEqual([latency[0][1], latency.at(-1)], [200, [300, 400]]);
  assertNear(throughput[1][1], 5, 0.05);
  assertNear(throughput.at(-2)[1], 2.5, 0.05);
  assert.deepEqual(distribution.filter(([, count]) => count > 0), [[200, 750], [400, 375]]);
});
