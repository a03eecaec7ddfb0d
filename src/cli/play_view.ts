/** What `play` shows while it runs. */
import type { Failure } from "../base/errors.ts";
import { sum } from "../base/sum.ts";
import type { StepResult } from "../engine/run.ts";
import { caseOf } from "../features/play/cases.ts";
import type { Job } from "../features/play/jobs.ts";
import type { PlayListener } from "../features/play/play.ts";
import type { ConnectOptions } from "../mcp/protocol/types.ts";
import type { Host } from "../process/host.ts";
import { writeErrors } from "../report/failure_text.ts";
import { statusLine } from "../report/status_line.ts";
import type { TextReporter } from "../report/text.ts";
import type { CaseResult } from "../results/result.ts";

type Trace = ConnectOptions["trace"];

/** Where jobs run at the same time, the lines of each wait for its end, so that they are not interleaved. */
export class PlayView implements PlayListener {
  readonly #counts = { jobs: 0, rows: 0, endedRows: 0, failedSteps: 0 };
  readonly #delayedResults = new Map<Job, CaseResult[]>();
  readonly #delayedFrames = new Map<Job, (() => void)[]>();

  constructor(readonly host: Host, readonly concurrency: number, readonly text?: TextReporter) {}

  /** Where a step may capture a secret, a job's frames wait for the step's end, when the secret is known. */
  delayTrace(job: Job, trace: Trace): Trace {
    const mayCapture = [job.plan, ...job.plan.motifs].some((file) => file.secrets.length > 0 && file.writes.size > 0);
    if (!trace || !mayCapture) return trace;
    const delayed: (() => void)[] = [];
    this.#delayedFrames.set(job, delayed);
    return (...frame) => delayed.push(() => trace(...frame));
  }

  onStart(jobs: readonly Job[]): void {
    this.#counts.jobs = jobs.length;
    this.#counts.rows = sum(jobs, ({ rows }) => rows.length);
  }

  onJobStart(job: Job): void {
    if (this.concurrency > 1 && this.text) this.#delayedResults.set(job, []);
    else if (this.#counts.jobs > 1) this.text?.suite(job.name);
  }

  onStepEnd(job: Job, result: StepResult): void {
    this.#writeFrames(job);
    const delayed = this.#delayedResults.get(job);
    if (delayed) delayed.push({ ...caseOf(result), output: result.output });
    else this.text?.case(result);
    if (result.status === "failed") this.#counts.failedSteps++;
    this.#showProgress(job);
  }

  onRowEnd(job: Job): void {
    this.#counts.endedRows++;
    this.#showProgress(job);
  }

  onJobEnd(job: Job): void {
    this.#writeFrames(job);
    if (this.concurrency > 1 && this.#counts.jobs > 1) this.text?.suite(job.name);
    for (const result of this.#delayedResults.get(job) ?? []) this.text?.case(result);
    this.#delayedResults.delete(job);
  }

  onSaveError(failures: Failure[]): void {
    writeErrors(failures, this.host);
  }

  onRunFailure(result: CaseResult): void {
    this.text?.case(result);
  }

  #writeFrames(job: Job): void {
    this.#delayedFrames.get(job)?.splice(0).forEach((write) => write());
  }

  #showProgress(job: Job): void {
    const { rows, endedRows, failedSteps } = this.#counts;
    if (rows === 1 || !this.host.stderr.isTerminal) return;
    const failed = failedSteps > 0 ? `, ${failedSteps} failed` : "";
    statusLine(this.host).progress(endedRows, rows, `${endedRows}/${rows}${failed}  ${job.name}`);
  }
}
