/** Failures as data, and the one exception that carries them. */
import type { FailureCode, FailureKind } from "./failure_codes.ts";
import { locate, type Location, type Span } from "./source.ts";

/** The exit statuses of every command. */
export const EXIT = { ok: 0, failed: 1, usage: 2, unreachable: 3, interrupted: 130, terminated: 143 } as const;

/** An exit status other than success. */
export type FailureExit = 1 | 2 | 3 | 130 | 143;

/** A labelled text under a failure, such as a server's last stderr lines. */
export interface Note {
  label: string;
  text: string;
  /** It is the end of a server's stderr, which may be older than the failure. */
  isServerTail?: boolean;
}

/** A note, unless it would be empty. */
export function noteOf(label: string, text: string): Note[] {
  return text ? [{ label, text }] : [];
}

export function serverTailNote(text: string): Note[] {
  return text ? [{ label: "stderr", text, isServerTail: true }] : [];
}

/** One thing that went wrong. Its texts are whole and unmasked: writers mask, then cut, then escape. */
export interface Failure extends FailureKind {
  exit: FailureExit;
  message: string;
  at?: Location;
  expected?: string;
  actual?: string;
  /** `expected` and `actual` are JSON values, so only the paths at which they differ are shown. */
  comparesJson?: boolean;
  notes?: Note[];
  /** What to do about it. */
  hint?: string;
}

/** What a failure may say beside its message. */
export type FailureDetails = Partial<Omit<Failure, "exit" | "message">> & { span?: Span };

const GENERAL_CODES: Record<FailureExit, FailureCode> = {
  1: "failed",
  2: "invalid_input",
  3: "unavailable",
  130: "interrupted",
  143: "interrupted",
};

/** Makes a failure as data. To throw one, use {@link usageError}, {@link runError} or {@link unreachableError}. */
export function createFailure(exit: FailureExit, message: string, { span, ...rest }: FailureDetails = {}): Failure {
  const failure: Failure = { exit, message, ...rest, code: rest.code ?? GENERAL_CODES[exit] };
  if (span) failure.at = locate(span);
  return failure;
}

/** A copy of a failure with more notes after its own. */
export function withNotes(failure: Failure, ...notes: Note[]): Failure {
  return { ...failure, notes: [...failure.notes ?? [], ...notes] };
}

/** An error that is shown to the user as it is. It holds every failure that was found together. */
export class OcarinaError extends Error {
  constructor(readonly failures: Failure[]) {
    super(failures.map((each) => each.message).join("\n"));
  }
}

/** The command line or a file is wrong (exit 2). */
export function usageError(message: string, details?: FailureDetails): OcarinaError {
  return new OcarinaError([createFailure(EXIT.usage, message, details)]);
}

/** A server or model could not be started or reached (exit 3). */
export function unreachableError(message: string, details?: FailureDetails): OcarinaError {
  return new OcarinaError([createFailure(EXIT.unreachable, message, details)]);
}

/** Something that was tried failed (exit 1). */
export function runError(message: string, details?: FailureDetails): OcarinaError {
  return new OcarinaError([createFailure(EXIT.failed, message, details)]);
}

/** The message of anything thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The system's code in anything thrown, such as `ENOENT`. */
export const systemErrorCode = (error: unknown): string => (error as { code?: string }).code ?? "";

/** What a function returns, or `undefined` if it throws. It is for errors whose reason does not matter. */
export function attempt<T>(compute: () => T): T | undefined {
  try {
    return compute();
  } catch {
    return undefined;
  }
}

function unexpectedFailure(error: unknown): Failure {
  // JSON from a server, a data file or a loop may nest without limit, and what walks it recurses.
  return error instanceof RangeError && /call stack/.test(error.message)
    ? createFailure(EXIT.failed, "a value or an expression nests too deeply to be read")
    : createFailure(EXIT.failed, `internal error: ${messageOf(error)}`, {
      code: "internal",
      hint: "this is a bug in Ocarina",
    });
}

/** Copies of the failures in which those without a place have the one of `span`. */
export function withLocation(failures: readonly Failure[], span?: Span): Failure[] {
  return failures.map((each) => each.at || !span ? each : { ...each, at: locate(span) });
}

/** The failures in anything thrown, an unexpected exception too. Those without a place get the one of `span`. */
export function failuresOf(error: unknown, span?: Span): Failure[] {
  return withLocation(error instanceof OcarinaError ? error.failures : [unexpectedFailure(error)], span);
}

/** Anything thrown as an {@link OcarinaError}, with `span` as the place of the failures that have none. */
export function locatedError(error: unknown, span?: Span): OcarinaError {
  return new OcarinaError(failuresOf(error, span));
}

/** A failure on one line, as a warning shows it. */
export function warningText({ at, message }: Failure): string {
  return at ? `${at.file}:${at.line}:${at.column}: ${message}` : message;
}

/** The same for two failures that say the same about the same place. */
export function failureKey({ at, message }: Failure): string {
  return `${at?.file}:${at?.line}:${at?.column}:${message}`;
}

export function distinctFailures(failures: readonly Failure[]): Failure[] {
  return [...new Map(failures.map((each) => [failureKey(each), each])).values()];
}

const PRECEDENCE: readonly FailureExit[] = [143, 130, 2, 3, 1];

/** The exit status for a set of failures: an interruption, then 2, then 3, then 1. */
export function exitOf(failures: readonly Failure[]): 0 | FailureExit {
  return PRECEDENCE.find((exit) => failures.some((each) => each.exit === exit)) ?? EXIT.ok;
}
