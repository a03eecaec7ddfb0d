import type { Evidence, Exchange } from "./exchange.ts";

/** A broken rule. An uncertain one may have an innocent cause, so it only warns, also at the level MUST. */
export type Violation = { message: string; evidence: Evidence; certain: boolean };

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
  result(exchange: Exchange, request = exchange.method): void {
    this.ok(exchange.result, exchange, `${request} got ${exchange.outcome}`);
  }

  /** `status` is checked only over Streamable HTTP. */
  error(exchange: Exchange, request: string, code: number, status?: number): void {
    const checksStatus = status !== undefined && exchange.http;
    const matches = exchange.code === code && (!checksStatus || exchange.status === status);
    const expected = checksStatus ? `HTTP ${status} and error ${code}` : `error ${code}`;
    const prefix = checksStatus && exchange.status === 200 && exchange.reply ? "HTTP 200 and " : "";
    this.ok(matches, exchange, `${request} got ${prefix}${exchange.outcome}, not ${expected}`);
  }

  status(exchange: Exchange, request: string, status: number): void {
    this.ok(exchange.status === status, exchange, `${request} got HTTP ${exchange.status}, not ${status}`);
  }
}
