/** A run as people read it, on a terminal and in a CI log. */
import { formatDuration } from "../base/duration.ts";
import type { Host } from "../process/host.ts";
import { oneLine, printable } from "../base/text.ts";
import { type CaseResult, type RunResult, verdictOf } from "../results/result.ts";
import { type Color, paint, paintLines } from "./color.ts";
import { failureLines } from "./failure_text.ts";
import { inertInLog } from "./lines.ts";
import { type Outcome, outcomeOf, placeOf, recoveryOf, remarksOf, tally, titleOf } from "./outcome.ts";
import { sectionLines } from "./section_text.ts";
import { statusLine } from "./status_line.ts";
import { fitted, widthOf } from "./width.ts";

const COLORS: Record<Outcome, Color> = { pass: "green", fail: "alarm", warn: "yellow", skip: "dim" };
const NAME_LENGTH = 300;
const SHORTEST_VIEW = 24;
/** A run of more cases than this has scrolled its failures away, so the summary names them again. */
const SCREENFUL = 20;
const NAMED_AGAIN = 10;

/** How much to show. */
export interface TextOptions {
  /** Failures and the summary only. */
  quiet?: boolean;
  /** Whole outputs. */
  verbose?: boolean;
}

/** Writes a line per case to stdout, failures in full, and a summary. */
export class TextReporter {
  readonly #host: Host;
  readonly #options: TextOptions;
  readonly #mask = (text: string): string => this.#host.redactor.mask(text);
  /** Under `quiet`, the heading that waits for its first failure. */
  #heading = "";
  #afterBlank = true;

  constructor(host: Host, options: TextOptions = {}) {
    this.#host = host;
    this.#options = options;
  }

  /** A heading over the cases that follow. */
  suite(name: string): void {
    const heading = `${this.#paint("bold", this.#short(name))}\n`;
    if (this.#options.quiet) this.#heading = heading;
    else this.#write(this.#gap() + heading);
  }

  /** One case. */
  case(result: CaseResult): void {
    const outcome = outcomeOf(result);
    if (this.#options.quiet && outcome !== "fail") return;
    const whole = this.#options.verbose && result.output ? this.#wholeOutput(result.output) : "";
    const failures = result.failures.map((failure) => {
      const [message, ...rest] = failureLines(failure, this.#mask);
      return `${paintLines(this.#host.stdout, [{ ...message, margin: "      " }, ...rest])}\n`;
    });
    this.#write(this.#heading + this.#line(result, outcome) + whole + failures.join(""));
    this.#heading = "";
  }

  /** The sections, the remarks, and last the counts. */
  summary(run: RunResult): void {
    statusLine(this.#host).clear();
    const verdict = verdictOf(run.suites);
    for (const section of this.#options.quiet ? [] : run.sections ?? []) {
      const lines = sectionLines(section, this.#mask).map((line) => `  ${line}\n`).join("");
      this.#write(`${this.#gap()}${this.#paint("bold", this.#short(section.title))}\n${lines}`);
    }
    if (verdict.failed > 0 && verdict.total > SCREENFUL && !this.#options.quiet) this.#nameFailures(run);
    const remarks = remarksOf(run, verdict).map((text) => `${this.#paint("yellow", this.#short(text, 2000))}\n`);
    const color = verdict.failed > 0 ? "alarm" : verdict.passed > 0 ? "green" : "yellow";
    this.#write(`${this.#gap()}${remarks.join("")}${this.#paint(color, tally(verdict, run.durationMs))}\n`);
  }

  #line(result: CaseResult, outcome: Outcome): string {
    const name = this.#short(titleOf(result));
    const time = result.durationMs > 0 && outcome !== "skip" ? `  ${formatDuration(result.durationMs)}` : "";
    const room = Math.max(SHORTEST_VIEW, this.#host.stdout.verbatim.columns - widthOf(name) - time.length - 9);
    const output = outcome === "pass" && !this.#options.verbose ? result.output : undefined;
    const remark = recoveryOf(result) ?? (result.failures.length > 0 ? undefined : result.message);
    return `${this.#paint(COLORS[outcome], outcome.toUpperCase())}  ${name}${this.#paint("dim", time)}` +
      (remark ? `  ${this.#paint(outcome === "warn" ? "yellow" : "dim", `(${this.#short(remark)})`)}` : "") +
      (output ? `  ${this.#paint("dim", fitted(this.#short(output, room), room))}\n` : "\n");
  }

  #wholeOutput(output: string): string {
    const margin = `      ${this.#paint("dim", ">")} `;
    const text = printable(this.#mask(output).replaceAll("\r\n", "\n")).replace(/\n$/, "");
    return `${margin}${text.replaceAll("\n", `\n${margin}`)}\n`;
  }

  #nameFailures(run: RunResult): void {
    const failed = run.suites.flatMap((suite) => suite.cases.filter((each) => each.status === "failed"));
    const lines = failed.slice(0, NAMED_AGAIN).map((each) => {
      return `  ${this.#short(titleOf(each))}  ${this.#paint("dim", this.#short(placeOf(each) ?? ""))}`.trimEnd();
    });
    if (failed.length > NAMED_AGAIN) lines.push(`  … and ${failed.length - NAMED_AGAIN} more`);
    this.#write(`${this.#gap()}${this.#paint("bold", "Failed")}\n${lines.join("\n")}\n`);
  }

  #short(text: string, length = NAME_LENGTH): string {
    return oneLine(this.#mask(text), length);
  }

  #paint(color: Color, text: string): string {
    return paint(this.#host.stdout, color, text);
  }

  #gap(): string {
    return this.#afterBlank ? "" : "\n";
  }

  #write(text: string): void {
    this.#afterBlank = text.endsWith("\n\n");
    const { stdout, env } = this.#host;
    stdout.verbatim.write(inertInLog(text, env));
  }
}
