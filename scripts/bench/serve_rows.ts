/** The rows for `serve` and `record`. The floor is their client. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Bench } from "./bench.ts";
import { type Contender, FLOOR, growth, OURS, overGo, type Row, type Sample, TENFOLD } from "./row.ts";

const COMPOSITE = `name: echo
description: Says it twice.
params: [{name: text, type: string, required: true}]
return: second
rondo:
  - {tool: echo, args: {text: "{{text}}"}, echo: first}
  - {tool: echo, args: {text: "{{first}}"}, echo: second}
`;

/** The floor is the client, so that the program in the middle is what is timed. */
const client = (bench: Bench, calls: number): string[] => [bench.programs.floor, "1", `${calls}`];

function serving(bench: Bench, calls: number): Contender[] {
  return bench.both(["serve", bench.rondo("echo.yaml", COMPOSITE)], { driver: client(bench, calls), calls: 2 * calls });
}

/** The same calls through `record`, and straight to the server. */
function recording(bench: Bench, calls: number, name: string, direct: string): Contender[] {
  const [driver, argv] = [client(bench, calls), [bench.programs.ocarina, "record", "out.yaml", ...bench.echo()]];
  return [{
    ...{ name, argv, driver, calls },
    before: () => ["out.yaml", "out.yaml.wire"].forEach((file) => rmSync(join(bench.folder, file), { force: true })),
    did: () => bench.read("out.yaml").split("tool: echo").length === calls + 1,
  }, { name: direct, argv: bench.echo(), driver, calls }];
}

const FLOOR_TENFOLD = `${FLOOR}, ten times the work`;

const added = (calls: number, name: string, direct: string) => (of: (contender: string) => Sample): number =>
  (of(name).wall - of(direct).wall) / calls;

const [FEW, MANY] = [added(1_000, OURS, FLOOR), added(10_000, TENFOLD, FLOOR_TENFOLD)];

/** The rows. */
export const SERVE_ROWS: Row[] = [{
  name: "serve-calls",
  title: "`serve`, 300 calls of a two-step rondo",
  turns: 2,
  prepare: (bench) => serving(bench, 300),
  goals: [overGo(0.4)],
}, {
  name: "serve-long",
  title: "`serve`, 10,000 calls of a two-step rondo",
  turns: 0.4,
  prepare: (bench) => [serving(bench, 10_000)[0], { ...serving(bench, 100_000)[0], name: TENFOLD }],
  goals: [growth("memory", 1.1)],
}, {
  name: "record",
  title: "`record`, 1,000 calls",
  prepare: (bench) => [...recording(bench, 1_000, OURS, FLOOR), ...recording(bench, 10_000, TENFOLD, FLOOR_TENFOLD)],
  goals: [
    { what: "ms added to each of 10,000 calls", most: 0.3, value: MANY },
    { what: "that, over the same for 1,000 calls", most: 1, value: (of) => MANY(of) / FEW(of) },
  ],
}];
