/**
 * The benchmark. docs/performance.md has the method, and results.md the output behind that page's figures.
 *
 *   ROW...            Rows by name, or by the words before a dash. The default is all.
 *   --go PATH         Go Ocarina's binary. Without it, the goals that compare with it are not measured.
 *   --turns N         Runs of each contender (5). Very short rows get more, and the longest fewer.
 *   --only CONTENDER  Runs this contender alone; repeatable.
 *   --ocarina PATH    Another build to measure.
 *   --baseline PATH   A second build, such as the last release. Each row gets the goal of no more CPU time than it.
 *
 * A row's files stay in dist/bench/ROW, for a profiler. A missed goal shows in the table and does not change the exit
 * status. A contender that fails does.
 */
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { ROOT } from "../build.ts";
import { Bench } from "./bench.ts";
import { CONTRACT_ROWS } from "./contract_rows.ts";
import { FUZZ_ROWS } from "./fuzz_rows.ts";
import { LOAD_ROWS } from "./load_rows.ts";
import { PLAY_ROWS } from "./play_rows.ts";
import { programs } from "./programs.ts";
import { asBaseline, overBaseline, type Sample } from "./row.ts";
import { SERVE_ROWS } from "./serve_rows.ts";
import { SUITE_ROWS } from "./suite_rows.ts";
import { type Measured, tables } from "./tables.ts";

const ROWS = [...PLAY_ROWS, ...SUITE_ROWS, ...LOAD_ROWS, ...SERVE_ROWS, ...CONTRACT_ROWS, ...FUZZ_ROWS];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    go: { type: "string" },
    baseline: { type: "string" },
    ocarina: { type: "string", default: join(ROOT, "dist/ocarina") },
    turns: { type: "string", default: "5" },
    only: { type: "string", multiple: true },
  },
});

const chosenBy = (word: string, name: string): boolean => name === word || name.startsWith(`${word}-`);
const unknown = positionals.find((word) => !ROWS.some(({ name }) => chosenBy(word, name)));
if (unknown !== undefined || !/^[1-9]\d*$/.test(values.turns)) {
  const names = ROWS.map(({ name }) => name).join(", ");
  console.error(unknown === undefined ? "--turns takes a whole number" : `no row is ${unknown}; the rows are ${names}`);
  Deno.exit(2);
}

/**
 * How a binary got into the page cache changes the time of a short run by up to 40%: one that a compiler wrote starts
 * later than its copy. So each row runs fresh copies, as an installer would leave them.
 */
function install(binary: string, name: string): string {
  const copy = join(ROOT, "dist/bench", name);
  mkdirSync(dirname(copy), { recursive: true });
  rmSync(copy, { force: true });
  copyFileSync(binary, copy);
  return copy;
}

const helpers = await programs();
const measured: Measured[] = [];
for (const row of ROWS) {
  if (positionals.length > 0 && !positionals.some((word) => chosenBy(word, row.name))) continue;
  console.error(row.name);
  const go = values.go && install(values.go, "go-ocarina");
  const baseline = values.baseline && install(values.baseline, "baseline");
  const floor = install(helpers.floor, "floor");
  const all = { ...helpers, ocarina: install(values.ocarina, "ocarina"), go, floor };
  using bench = new Bench(join(ROOT, "dist/bench", row.name), all);
  try {
    const chosen = (await row.prepare(bench)).filter(({ name }) => values.only?.includes(name) ?? true);
    const ours = chosen.filter(({ argv }) => argv[0] === all.ocarina);
    const contenders = chosen.flatMap((each) =>
      baseline && ours.includes(each) ? [each, asBaseline(each, baseline)] : each
    );
    const goals = [...row.goals, ...baseline ? ours.map(({ name }) => overBaseline(name)) : []];
    const samples = new Map<string, Sample[]>(contenders.map(({ name }) => [name, []]));
    for (let turn = 0; turn < Number(values.turns) * (row.turns ?? 1); turn++) {
      for (const contender of contenders) samples.get(contender.name)!.push(bench.turn(contender));
      contenders.reverse();
    }
    measured.push({ row: { ...row, goals }, samples });
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
    Deno.exitCode = 1;
  }
}
console.log(tables(measured));
