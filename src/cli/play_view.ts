/** What `play` shows while it runs, and the remarks under its summary. */
import type { Host } from "../process/host.ts";
import { plural } from "../base/text.ts";
import type { StepResult } from "../engine/run.ts";
import type { ConnectOptions } from "../mcp/protocol/types.ts";
import { baselineRemark, hasBaseline } from "../language/analyze/baselines.ts";
import { statusLine } from "../report/status_line.ts";
import type { TextReporter } from "../report/text.ts";
import type { Job, JobListener } from "../features/play/play_suites.ts";

type Trace = ConnectOptions["trace"];

/** Hears every job. Where jobs run side by side, each one's lines wait for its end. */
export class PlayView {
  readonly #counts = { unchecked: 0, baselines: 0, rows: 0, failed: 0 };
  readonly #rowCount: number;
  readonly #heldFrames = new Map<Job, (() => void)[]>();

  constructor(
    readonly host: Host,
    readonly jobs: readonly Job[],
    readonly sideBySide: boolean,
    readonly text?: TextReporter,
  ) {
    this.#rowCount = jobs.reduce((sum, { rows }) => sum + rows.length, 0);
  }

  /** A job's `--trace`. Where a step may capture a secret, frames wait for their step's end, when it is known. */
  trace(job: Job, trace: Trace): Trace {
    const captures = [job.plan, ...job.plan.motifs].some(({ secrets, writes }) =>
      secrets.length > 0 && writes.size > 0
    );
    if (!trace || !captures) return trace;
    const held = this.#heldFrames.set(job, []).get(job)!;
    return (...frame) => void held.push(() => trace(...frame));
  }

  #count({ status, checked, step }: StepResult): void {
    const counts = this.#counts;
    if (status === "failed") counts.failed++;
    if (status === "ok" && checked === false) counts.unchecked++;
    if (checked !== undefined && hasBaseline(step)) counts.baselines++;
  }

  #progress(job: Job): void {
    const { rows, failed } = this.#counts;
    if (this.#rowCount === 1 || !this.host.stderr.isTerminal) return;
    statusLine(this.host).progress(
      rows,
      this.#rowCount,
      `${rows}/${this.#rowCount}${failed ? `, ${failed} failed` : ""}  ${job.name}`,
    );
  }

  /** The listener for one job. */
  listen(job: Job): JobListener {
    const { text, sideBySide } = this;
    const held: StepResult[] = [];
    const heading = (): unknown => this.jobs.length > 1 && text?.suite(job.name);
    const releaseFrames = (): void => this.#heldFrames.get(job)?.splice(0).forEach((write) => write());
    if (!sideBySide) heading();
    return {
      step: (result) => {
        releaseFrames();
        this.#count(result);
        if (!sideBySide) text?.case(result);
        else if (text) held.push({ ...result, exchange: undefined });
        this.#progress(job);
      },
      rowDone: () => {
        this.#counts.rows++;
        this.#progress(job);
      },
      done(): void {
        releaseFrames();
        if (sideBySide) heading();
        for (const result of held) text?.case(result);
      },
    };
  }

  /** What a green summary would hide. `compared` is whether baselines were looked at. */
  remarks(compared: boolean): string[] {
    const { unchecked, baselines } = this.#counts;
    return [
      ...(unchecked > 0
        ? [`${plural(unchecked, "call")} had no check; a server may report an error as plain text`]
        : []),
      ...baselineRemark(compared ? 0 : baselines, "--snapshot"),
    ];
  }
}
