/** What a kind of finding gets to see of a run. Each is a file in `findings`, and a row in its `table.ts`. */
import type { JsonObject } from "../../base/json.ts";
import type { ListKind, Session } from "../../mcp/protocol/types.ts";
import type { Random } from "../../schema/generate/random.ts";
import type { Call, DraftObject, Input, Known } from "./call.ts";
import type { Operation } from "./operations.ts";
import type { Reader } from "./inputs/readers.ts";
import type { Report } from "./proof/suspicion.ts";

/** A read that needs the write's reply has no `before`. */
export type ObservedRead = { reader: Reader; before?: Call; after: Call };

/** A write with the reads around it. */
export interface ObservedWrite {
  write: Call;
  /** The values in its reply and in its arguments. */
  subject: Known[];
  reads: ObservedRead[];
}

/** The running server, for a detector that makes calls of its own. */
export interface Lab {
  readonly session: Session;
  readonly random: Random;
  readonly operations: readonly Operation[];
  /** The arguments that the user has fixed, and that no experiment may change. */
  readonly givenNames: ReadonlySet<string>;
  /** Every detector sees this call too. It throws where the run or the server has ended. */
  send(input: Input): Promise<Call>;
  /** New ordinary arguments, with each optional one at this chance. */
  draft(operation: Operation, fullness: number): DraftObject;
  sendAtOnce(inputs: readonly Input[]): Promise<Call[]>;
  /** Reads that may show what an input is about. */
  readersOf(input: Input, kind?: Operation["kind"]): Reader[];
  list(kind: ListKind): Promise<JsonObject[]>;
}

export interface Detector {
  onCall?(call: Call): void | Promise<void>;
  onWrite?(observed: ObservedWrite, lab: Lab): void | Promise<void>;
  /** Comes after a call of the scheduler's own, whatever its outcome. */
  probe?(call: Call, lab: Lab): Promise<void>;
  /** For what only all calls together can show. */
  atEnd?(): void;
}

export interface DetectorOptions {
  report: Report;
  isSecret(text: string): boolean;
}

export type CreateDetector = (options: DetectorOptions) => Detector;

/** Says yes to the first few requests for a key, and then ever more seldom, so that an experiment takes few of the calls. */
export function createQuota(first: number): (key: string) => boolean {
  const counts = new Map<string, number>();
  return (key) => {
    const count = (counts.get(key) ?? 0) + 1;
    counts.set(key, count);
    return count <= first || Number.isInteger(Math.sqrt(count - first));
  };
}
