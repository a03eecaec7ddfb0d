/** What a row of the benchmark is: some work, those who do it, and the goals for it. */
import type { Bench } from "./bench.ts";

/** One way to do a row's work. */
export interface Contender {
  name: string;
  /** The command that is measured. It runs in the row's folder. */
  argv: string[];
  /** The client that starts the command and talks to it. The command follows these words. */
  driver?: string[];
  /** How many tool calls the echo server must have counted, where that is known. */
  calls?: number;
  /** The exit status that it must end with. The default is 0. */
  status?: number;
  /** Runs before each turn, off the clock. */
  before?(): void;
  /** Whether what it printed, on both streams, and the calls that the server counted show that the work was done. */
  did?(output: string, calls: number): boolean;
}

/**
 * One turn's figures: milliseconds, MiB, and the calls that the server counted. `cpu` is that of all the contender's
 * threads, without its servers. `memory` is the peak of it or of one of its children, so it may be a real server's.
 */
export interface Sample {
  wall: number;
  cpu: number;
  memory: number;
  calls: number;
}

/** A figure, and the most or the least that it may be. */
export interface Goal {
  what: string;
  /** `of` gives a contender's medians, which are NaN if it did not run. `turnsOf` gives each of its turns. */
  value(of: (contender: string) => Sample, turnsOf: (contender: string) => Sample[]): number;
  most?: number;
  least?: number;
  /** The floor's figure. Where {@link FLOOR_MARGIN} times that is more than `most`, it is the limit instead. */
  floor?: Goal["value"];
}

/** No limit asks us to come closer to the floor than this factor. */
export const FLOOR_MARGIN = 1.3;

/** One piece of work. */
export interface Row {
  name: string;
  title: string;
  /** How many times the usual number of turns it gets. */
  turns?: number;
  /** Writes the files that the work needs. */
  prepare(bench: Bench): Contender[] | Promise<Contender[]>;
  goals: Goal[];
}

export function quantile(figures: number[], share: number): number {
  const sorted = figures.toSorted((a, b) => a - b);
  const at = (sorted.length - 1) * share;
  return (sorted[Math.floor(at)] + sorted[Math.ceil(at)]) / 2;
}

/** The contenders' names. */
export const [OURS, GO, SDK, FLOOR] = ["Ocarina", "Go Ocarina", "official SDK", "floor"];

/** Our wall time over another contender's. */
export function over(name: string, what: string, most: number): Goal {
  return { what, most, value: (of) => of(OURS).wall / of(name).wall };
}

export const overGo = (most: number): Goal => over(GO, "time over Go Ocarina's", most);

/** As {@link overGo}, for a row that has the floor. */
export function overGoOrFloor(most: number): Goal {
  return { ...overGo(most), floor: (of) => of(FLOOR).wall / of(GO).wall };
}

const baselineOf = (name: string): string => name.replace(OURS, "baseline");

/** The same work for another build of Ocarina. */
export function asBaseline(contender: Contender, program: string): Contender {
  return { ...contender, name: baselineOf(contender.name), argv: contender.argv.with(0, program) };
}

/**
 * CPU time over the baseline's. It is taken for each call, since one row makes as many calls as its time allows. It is
 * the median of the ratios within a turn, since a shared machine's speed drifts by more than two builds differ.
 */
export function overBaseline(name: string): Goal {
  const cost = ({ cpu, calls }: Sample): number => cpu / Math.max(calls, 1);
  const what = `CPU time over the baseline's${name === OURS ? "" : ", ten times the work"}`;
  const value: Goal["value"] = (_of, turnsOf) => {
    const baseline = turnsOf(baselineOf(name));
    return quantile(turnsOf(name).map((sample, turn) => cost(sample) / cost(baseline[turn])), 0.5);
  };
  return { what, most: 1, value };
}

/** A contender's peak memory. */
export function memory(most: number, name = OURS): Goal {
  return { what: `peak MiB${name === OURS ? "" : ` of ${name}`}`, most, value: (of) => of(name).memory };
}

/** The name of the contender that is Ocarina on ten times the work. */
export const TENFOLD = "Ocarina, ten times the work";

/** A figure for ten times the work, over the same figure for the work. */
export function growth(figure: "wall" | "cpu" | "memory", most: number): Goal {
  const what = `${
    { wall: "time", cpu: "CPU time", memory: "peak memory" }[figure]
  } for ten times the work, as a factor`;
  return { what, most, value: (of) => of(TENFOLD)[figure] / of(OURS)[figure] };
}

/** So many lines of text. */
export function lines(count: number, line: (index: number) => string): string {
  return Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");
}
