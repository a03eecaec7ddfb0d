/** The benchmark. docs/performance.md describes its options. */
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { ROOT } from "../build.ts";
import { Bench } from "./bench.ts";
import { CONTRACT_ROWS } from "./contract_rows.ts";
import { LOAD_ROWS } from "./load_rows.ts";
import { PLAY_ROWS } from "./play_rows.ts";
import { programs } from "./programs.ts";
import { asBaseline, overBaseline, type Sample } from "./row.ts";
import { SERVE_ROWS } from "./serve_rows.ts";
import { type Measured, tables } from "./tables.ts";

const ROWS = [...PLAY_ROWS, ...LOAD_ROWS, ...SERVE_ROWS, ...CONTRACT_ROWS];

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

const all = await programs(resolve(values.ocarina), values.go && resolve(values.go));
const measured: Measured[] = [];
for (const row of ROWS) {
  if (positionals.length > 0 && !positionals.some((word) => chosenBy(word, row.name))) continue;
  console.error(row.name);
  using bench = new Bench(join(ROOT, "dist/bench", row.name), all);
  try {
    const chosen = (await row.prepare(bench)).filter(({ name }) => values.only?.includes(name) ?? true);
    const ours = chosen.filter(({ argv }) => argv[0] === all.ocarina);
    const baselines = values.baseline ? ours.map((each) => asBaseline(each, resolve(values.baseline!))) : [];
    const contenders = [...chosen, ...baselines];
    const goals = [...row.goals, ...values.baseline ? ours.map(({ name }) => overBaseline(name)) : []];
    const samples = new Map<string, Sample[]>(contenders.map(({ name }) => [name, []]));
    for (let turn = 0; turn < Number(values.turns) * (row.turns ?? 1); turn++) {
      for (const contender of contenders) samples.get(contender.name)!.push(bench.turn(contender));
      contenders.push(...contenders.splice(0, 1));
    }
    measured.push({ row: { ...row, goals }, samples });
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
    Deno.exitCode = 1;
  }
}
console.log(tables(measured));
