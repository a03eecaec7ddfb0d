/** Makes a case of each test, from its steps and from what the servers logged while it ran. */
import { type Failure, withNotes } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import type { TestResult } from "../../engine/run.ts";
import type { Hook } from "../../language/plan.ts";
import type { CaseResult } from "../../results/result.ts";
import type { Redactor } from "../../secrets/redactor.ts";

/** With the line that counts the others, as many as a failure shows of one note. */
const MAX_LOG_LINES = 39;
const MAX_LINE_LENGTH = 500;

type LogLine = { server: string; text: string };

/** The end of a server's stderr may be from an earlier test, and the test's own log replaces it. */
export function withoutServerStderr(step: CaseResult): CaseResult {
  const strip = (failure: Failure): Failure => ({
    ...failure,
    notes: failure.notes?.filter((note) => !note.isServerTail),
  });
  return step.failures.length === 0 ? step : { ...step, failures: step.failures.map(strip) };
}

type Time = Pick<CaseResult, "startedAt" | "durationMs">;

/** A test's time is that from its first step to its last, so that it is not blamed for the start or end of a server. */
function ownTime({ startedAt, durationMs }: Time, steps: readonly CaseResult[]): Time {
  let start = Infinity;
  let end = -Infinity;
  for (const step of steps) {
    // The steps of `setup` come earlier than the test itself.
    if (step.startedAt < startedAt) continue;
    start = Math.min(start, step.startedAt);
    end = Math.max(end, step.startedAt + step.durationMs);
  }
  return start <= end ? { startedAt: start, durationMs: end - start } : { startedAt, durationMs };
}

/** Collects what happens in a job until a test ends, and then begins anew. */
export class TestCases {
  #steps: CaseResult[] = [];
  /** For each step, the hook that it is in. */
  #hooks: (Hook | undefined)[] = [];
  #log: LogLine[] = [];
  #droppedLines = 0;

  constructor(private readonly redactor: Redactor, private readonly namesServers: boolean) {}

  addStep(step: CaseResult, hook?: Hook): void {
    this.#steps.push(step);
    this.#hooks.push(hook);
  }

  addLog(server: string, text: string): void {
    this.#log.push({ server, text });
    if (this.#log.length <= MAX_LOG_LINES) return;
    this.#log.shift();
    this.#droppedLines++;
  }

  /** What was logged so far is from `setup`, or from between two tests. */
  forgetLog(): void {
    this.#log = [];
    this.#droppedLines = 0;
  }

  end({ test, sharedServers = [], skipReason: _, usesSharedSetup: __, ...result }: TestResult): CaseResult {
    const decides = ({ status, recovered }: CaseResult): boolean =>
      status === "failed" || (recovered !== undefined && recovered === result.recovered);
    const steps = test ? this.#withLog(this.#steps, decides) : this.#steps;
    const failures = steps.flatMap((step, index) => {
      const hook = test && this.#hooks[index];
      const nameHook = (failure: Failure): Failure => ({ ...failure, message: `${hook} failed: ${failure.message}` });
      if (!decides(step)) return [];
      return hook ? step.failures.map(nameHook) : step.failures;
    });
    this.#steps = [];
    this.#hooks = [];
    this.forgetLog();
    const isolation = sharedServers.length > 0 ? "isolated by a new session only" : undefined;
    const message = result.message ?? isolation;
    return { ...result, ...ownTime(result, steps), kind: test ? "test" : "teardown", message, failures, steps };
  }

  /** The log goes under the failure that decides the test, or else under its last one. */
  #withLog(all: CaseResult[], decides: (step: CaseResult) => boolean): CaseResult[] {
    const last = all.findLastIndex(all.some(decides) ? decides : ({ failures }) => failures.length > 0);
    if (last < 0) return all;
    const steps = all.map(withoutServerStderr);
    if (this.#log.length === 0) return steps;
    const failures = [...steps[last].failures];
    const failure = failures.pop()!;
    failures.push(withNotes(failure, { label: "server log", text: this.#logText() }));
    return steps.with(last, { ...steps[last], failures });
  }

  #logText(): string {
    const lines = this.#log.map(({ server, text }) => {
      const line = this.redactor.shorten(text, {
        maxLength: MAX_LINE_LENGTH,
        oneLine: text.includes("\n"),
        forExport: true,
      });
      return this.namesServers ? `${server} | ${line}` : line;
    });
    if (this.#droppedLines > 0) lines.unshift(`… ${plural(this.#droppedLines, "earlier line")}`);
    return lines.join("\n");
  }
}
