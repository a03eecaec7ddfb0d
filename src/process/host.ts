/** What a command gets from its process. Only `cli/process_host.ts` touches the real one. */
import type { Clock } from "../base/clock.ts";
import { createFailure, EXIT, type Failure, OcarinaError } from "../base/errors.ts";
import type { Redactor } from "../secrets/redactor.ts";

/** Environment variables. */
export type Env = Readonly<Record<string, string | undefined>>;

/** A stream for people or programs. Writing never throws, also where the pipe is closed. */
export interface Output {
  write(text: string): void;
  /** As `write`, but it may wait some milliseconds for more. It never changes places with other output. */
  writeSoon?(text: string): void;
  readonly isTerminal: boolean;
  readonly color: boolean;
  readonly columns: number;
}

/** The process's streams, environment, clock and secrets. */
export interface Host {
  readonly stdout: Output;
  readonly stderr: Output;
  readonly env: Env;
  readonly clock: Clock;
  readonly redactor: Redactor;
  /** Aborts at the first Ctrl-C or SIGTERM, with an {@link OcarinaError} as its reason. */
  readonly signal: AbortSignal;
  /** Writes a masked warning to stderr, once for each text. */
  warn(message: string): void;
}

/** Why a signal aborted, as a failure. */
export function abortFailure(signal: AbortSignal): Failure {
  return signal.reason instanceof OcarinaError
    ? signal.reason.failures[0]
    : createFailure(EXIT.failed, "cancelled", { code: "cancelled" });
}
