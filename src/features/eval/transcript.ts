/** What happened when one question was asked once. The checks, figures, artifacts and rondos are all made from it. */
import type { Failure } from "../../base/errors.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import { differences } from "../../base/json_compare.ts";
import type { Discovery, RpcError } from "../../mcp/protocol/types.ts";
import type { Callable } from "./offer.ts";
import type { CallPattern, Question } from "./question.ts";

/** One call that the model asked for. */
export interface Call {
  /** Counted from 1. The calls of one turn were chosen without seeing one another's results. */
  turn: number;
  /** The server's name for the tool, or the model's where there is no such tool. */
  name: string;
  /** Absent where there is no such tool. */
  kind?: Callable["kind"];
  /** Absent where they were no JSON object. */
  args?: JsonObject;
  /** Only `ok` and `error` reached the server. `error` without a reply is a timeout or a crash. */
  outcome: "ok" | "error" | "invalid" | "forbidden";
  /** What the server answered, as a rondo's step would see it. */
  output?: string;
  rpcError?: RpcError;
  /** What the model was told. */
  told: string;
}

/** One MCP message, as it was on the wire. */
export interface Frame {
  direction: "sent" | "received";
  text: string;
}

/** One conversation, filled as it goes, so that one that breaks off is still there to read. */
export interface Transcript {
  messages: JsonObject[];
  /** The functions that were last offered. */
  functions: JsonObject[];
  responses: Json[];
  frames: Frame[];
  calls: Call[];
  server?: Discovery;
  /** Absent where the model never gave one. */
  answer?: string;
  /** Why it ended without an answer. */
  ending: Failure[];
  turns: number;
  promptTokens: number;
  completionTokens: number;
}

/** One check on a transcript. It held unless it has a failure. */
export interface Assertion {
  name: string;
  failure?: Failure;
}

/** A question, asked and judged. */
export interface Attempt extends Transcript {
  question: Question;
  /** Which repeat, counted from 1. */
  run: number;
  assertions: Assertion[];
  passed: boolean;
  startedAt: number;
  durationMs: number;
}

/** Whether a call is one of a pattern's, whatever came of it. */
export function matches(call: Pick<Call, "name" | "args">, { tool, args }: CallPattern): boolean {
  return call.name === tool && (!args || differences(args, call.args, true).next().done === true);
}

/** Whether a call went wrong in a way that the model could mend. */
export function isSetback({ outcome }: Call): boolean {
  return outcome === "error" || outcome === "invalid";
}

/** Whether the model, having seen this call's error, went on to a call that succeeded. */
export function isRecovered(call: Call, calls: readonly Call[]): boolean {
  return isSetback(call) && calls.some((later) => later.turn > call.turn && later.outcome === "ok");
}
