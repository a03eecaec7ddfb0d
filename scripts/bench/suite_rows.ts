/** The row for a whole suite on a real server, where most of the time goes to starting that server. */
import { join } from "node:path";
import { python } from "../../tests/e2e/support/real_servers.ts";
import { ROOT } from "../build.ts";
import { type Contender, GO, lines, overGo, type Row } from "./row.ts";

const FILES = 20;
const CALLS = 10;
const SHARING = "Ocarina with --share-servers";

const step = (index: number): string =>
  `  - tool: get-sum\n    args: {a: ${index}, b: 1}\n    expect: {contains: "is ${index + 1}."}`;

/** Go Ocarina plays one file at a time, and so prints a summary for each. */
const didAllCalls: Contender["did"] = (output) =>
  [...output.matchAll(/(\d+) passed/g)].reduce((sum, [, count]) => sum + Number(count), 0) === FILES * CALLS;

export const SUITE_ROWS: Row[] = [{
  name: "python-suite",
  title: `${FILES} files of ${CALLS} calls, on a server of the Python SDK`,
  async prepare(bench) {
    const server = [join(await python(), "python"), join(ROOT, "fixtures/interop/like_everything.py")];
    const rondo = `rondo:\n${lines(CALLS, step)}`;
    const files = Array.from({ length: FILES }, (_, index) => bench.rondo(`suite/${index}.yaml`, rondo, server));
    const { go } = bench.programs;
    const loop = ["sh", "-ec", 'for file; do "$0" play "$file"; done'];
    return [
      bench.ours(["play", "suite"], { did: didAllCalls }),
      bench.ours(["play", "suite", "--share-servers"], { name: SHARING, did: didAllCalls }),
      ...go ? [{ name: GO, argv: [...loop, go, ...files], did: didAllCalls }] : [],
    ];
  },
  goals: [
    overGo(1.1),
    {
      what: "time with `--share-servers` over Go Ocarina's",
      most: 0.25,
      value: (of) => of(SHARING).wall / of(GO).wall,
    },
  ],
}];
