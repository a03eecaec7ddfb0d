import type { Evidence, Exchange } from "./exchange.ts";

/** A broken rule. An uncertain one may have an innocent cause, so it only warns, also at the level MUST. */
export interface Violation {
  message: string;
  evidence: Evidence;
  certain: boolean;
}

/** Collects what one check finds. No assertion throws, so a check reports all of its violations. */
export class Assertions {
  constructor(readonly passed: Evidence[] = [], readonly violations: Violation[] = [], private certain = true) {}

  /** The same assertions, for a violation that is uncertain. */
  get orWarn(): Assertions {
    return new Assertions(this.passed, this.violations, false);
  }

  pass(evidence: Evidence): void {
    this.passed.push(evidence);
  }

  fail(evidence: Evidence, message: string): void {
    this.violations.push({ evidence, message, certain: this.certain });
  }

  warn(evidence: Evidence, message: string): void {
    this.orWarn.fail(evidence, message);
  }

  ok(condition: unknown, evidence: Evidence, message: string): void {
    if (condition) this.pass(evidence);
    else this.fail(evidence, message);
  }

  /** Passes if there is no problem, and fails once for each otherwise. */
  none(evidence: Evidence, problems: string[]): void {
    if (problems.length === 0) this.pass(evidence);
    for (const problem of problems) this.fail(evidence, problem);
  }

  /** `request` describes the request for the message, here and below. */
  result(exchange: Exchange, request: string): void {
    this.ok(exchange.result, exchange, `${request} got ${exchange.outcome}`);
  }

  /** `status` is checked only over Streamable HTTP. */
  error(exchange: Exchange, request: string, code: number, status?: number): void {
    if (status === undefined || !exchange.http) {
      this.ok(exchange.code === code, exchange, `${request} got ${exchange.outcome}, not error ${code}`);
    } else {
      const actual = exchange.status === 200 && exchange.reply ? `HTTP 200 and ${exchange.outcome}` : exchange.outcome;
      const matches = exchange.code === code && exchange.status === status;
      this.ok(matches, exchange, `${request} got ${actual}, not HTTP ${status} and error ${code}`);
    }
  }

  status(exchange: Exchange, request: string, status: number): void {
    this.ok(exchange.status === status, exchange, `${request} got HTTP ${exchange.status}, not ${status}`);
  }
}
