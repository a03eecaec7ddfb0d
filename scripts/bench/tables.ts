/** The benchmark's figures and goals as Markdown. */
import { availableParallelism, cpus, machine, type } from "node:os";
import { FLOOR_MARGIN, type Goal, quantile, type Row, type Sample } from "./row.ts";

/** A row, with each contender's samples. */
export interface Measured {
  row: Row;
  samples: Map<string, Sample[]>;
}

function medians(samples: Sample[] = []): Sample {
  const of = (figure: keyof Sample): number => quantile(samples.map((sample) => sample[figure]), 0.5);
  return { wall: of("wall"), cpu: of("cpu"), memory: of("memory"), calls: of("calls") };
}

const short = (value: number): string =>
  value.toLocaleString("en-US", value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });

function spread(samples: Sample[], figure: keyof Sample): string {
  const [low, median, high] = [0.25, 0.5, 0.75].map((share) =>
    quantile(samples.map((sample) => sample[figure]), share)
  );
  return `${short(median)} ±${Math.round((high - low) / 2 / median * 100)}%`;
}

function judge(goal: Goal, { samples }: Measured): [figure: string, goal: string, met: string] {
  const measure = (value: Goal["value"]): number =>
    value((name) => medians(samples.get(name)), (name) => samples.get(name) ?? []);
  const { least = -Infinity } = goal;
  let { most = Infinity } = goal;
  let text = most === Infinity ? `at least ${short(least)}` : `at most ${short(most)}`;
  const nearFloor = goal.floor ? FLOOR_MARGIN * measure(goal.floor) : NaN;
  if (!Number.isNaN(nearFloor)) {
    text += `, or ${FLOOR_MARGIN} times the floor: ${short(nearFloor)}`;
    most = Math.max(most, nearFloor);
  }
  const figure = measure(goal.value);
  if (Number.isNaN(figure)) return ["", text, "not measured"];
  return [short(figure), text, figure <= most && figure >= least ? "yes" : "**no**"];
}

function table(head: string[], align: string, rows: string[][]): string {
  const rule = [...align].map((side) => side === "r" ? "--:" : "---");
  return [head, rule, ...rows].map((cells) => `| ${cells.join(" | ")} |\n`).join("");
}

/** The machine, the goals and the figures. */
export function tables(all: Measured[]): string {
  const label = ({ name, title }: Row, index: number): string => index === 0 ? `${title} (\`${name}\`)` : "";
  const goals = all.flatMap((each) =>
    each.row.goals.map((goal, index) => [label(each.row, index), goal.what, ...judge(goal, each)])
  );
  const figures = all.flatMap(({ row, samples }) =>
    [...samples].map(([name, each], index) => [
      ...[label(row, index), name, spread(each, "wall"), spread(each, "cpu")],
      short(medians(each).memory),
    ])
  );
  return [
    `${type()} ${machine()}, ${availableParallelism()} cores, ${cpus()[0]?.model ?? "unknown CPU"}.\n`,
    table(["Work", "Figure", "Measured", "Goal", "Met"], "llrll", goals),
    table(["Work", "Contender", "Wall ms", "CPU ms", "Peak MiB"], "llrrr", figures),
  ].join("\n");
}
