/** The rows for `load`. */
import type { Bench } from "./bench.ts";
import { type Contender, type Goal, growth, memory, OURS, overGo, type Row, SDK, TENFOLD } from "./row.ts";

const USERS = 8;
const HTTP_CALLS = 20_000;

function load(bench: Bench, check: string, extent: string[], server?: string[]): string[] {
  const rondo = bench.rondo("load.yaml", `rondo:\n  - {tool: echo, args: {text: hello}, expect: {${check}}}\n`, server);
  return ["load", rondo, "--vus", `${USERS}`, ...extent];
}

/** Ocarina's or Go Ocarina's summary says that as many calls passed as the server counted. */
const did = (output: string, calls: number): boolean =>
  calls > 0 && new RegExp(`^PASS .*\\(${calls} calls,|^calls +${calls} \\(0 failed`, "m").test(output);

function counted(bench: Bench, check: string, calls: number, server?: string[]): Contender[] {
  return bench.both(load(bench, check, ["--iterations", `${calls}`], server), { calls, did });
}

const OVER_SDK: Goal = {
  what: "calls per CPU second over the official SDK's",
  least: 2,
  value: (of) => of(SDK).cpu / of(OURS).cpu,
};

/** The rows. */
export const LOAD_ROWS: Row[] = [
  {
    name: "load-contains",
    title: "`load`, 8 users, 40,000 calls with `contains`",
    prepare: (bench) => [...counted(bench, "contains: hello", 40_000), ...bench.loops(USERS, 40_000)],
    goals: [overGo(0.5), memory(150)],
  },
  {
    name: "load-rule",
    title: "`load`, 8 users, 20,000 calls with a CEL rule",
    prepare: (bench) => counted(bench, `rule: 'output == "hello"'`, 20_000),
    goals: [overGo(0.2), memory(150)],
  },
  ...(["json", "sse"] as const).map((replies): Row => ({
    name: `load-${replies}`,
    title: `\`load\` over HTTP with ${replies.toUpperCase()} replies, 8 users, 20,000 calls`,
    async prepare(bench: Bench): Promise<Contender[]> {
      const server = await bench.echoOverHttp(replies);
      return [...counted(bench, "contains: hello", HTTP_CALLS, server), ...bench.loops(USERS, HTTP_CALLS, server)];
    },
    goals: [OVER_SDK, memory(150)],
  })),
  {
    name: "load-long",
    title: "`load`, 8 users for 3 seconds",
    turns: 0.4,
    prepare: (bench) => [
      bench.ours(load(bench, "contains: hello", ["--duration", "3s"]), { did }),
      bench.ours(load(bench, "contains: hello", ["--duration", "30s"]), { name: TENFOLD, did }),
    ],
    goals: [growth("memory", 1.1), memory(150, TENFOLD)],
  },
];
