/** Puts every question to the model, each on a connection of its own. */
import { EXIT, type Failure, failuresOf } from "../../base/errors.ts";
import { abortFailure, type Host } from "../../process/host.ts";
import { connect } from "../../mcp/client/connect.ts";
import type { ConnectOptions, ServerSpec, Session } from "../../mcp/protocol/types.ts";
import { assertionsOf } from "./assertions.ts";
import { converse } from "./conversation.ts";
import { callablesOf, hasResources } from "./offer.ts";
import { assertAskable } from "./preflight.ts";
import type { Question } from "./question.ts";
import { type ModelOptions, type OpenModel, openModel } from "./runtime.ts";
import type { Attempt, Frame, Transcript } from "./transcript.ts";

/** What to evaluate, and who hears of it. */
export interface EvalOptions {
  questions: readonly Question[];
  server: ServerSpec;
  model: ModelOptions;
  allowed: readonly string[];
  maxTurns: number;
  repeat: number;
  callTimeoutMs?: number;
  trace?: ConnectOptions["trace"];
  onProgress(finished: number, doing: string): void;
  onAttempt(attempt: Attempt, model: OpenModel): void;
}

/** The attempts that were judged. */
export interface Evaluation {
  attempts: Attempt[];
  model: OpenModel;
  /** Why the run ended early, and the conversation that it ended in. Such a run has no score. */
  stopped?: { failures: Failure[]; attempt: Attempt };
}

interface Connection {
  session: Session;
  frames: Frame[];
}

async function open({ server, trace }: EvalOptions, host: Host): Promise<Connection> {
  const frames: Frame[] = [];
  const session = await connect(server, {
    host,
    trace(name, direction, text): void {
      frames.push({ direction, text });
      trace?.(name, direction, text);
    },
  });
  return { session, frames };
}

function emptyTranscript(): Transcript {
  const counts = { turns: 0, promptTokens: 0, completionTokens: 0 };
  return { messages: [], functions: [], responses: [], frames: [], calls: [], ending: [], ...counts };
}

async function askAll(options: EvalOptions, model: OpenModel, first: Connection, host: Host): Promise<Evaluation> {
  const attempts: Attempt[] = [];
  for (let run = 1; run <= options.repeat; run++) {
    for (const question of options.questions) {
      const startedAt = host.clock.now();
      const transcript = emptyTranscript();
      const onProgress = (doing: string): void => options.onProgress(attempts.length, `${question.id}: ${doing}`);
      let connection: Connection | undefined;
      try {
        onProgress("connecting");
        connection = attempts.length === 0 && first.session.alive ? first : await open(options, host);
        const { session, frames } = connection;
        Object.assign(transcript, { frames, server: session.discovery });
        transcript.answer = await converse(question, transcript, { ...options, session, model, onProgress });
      } catch (error) {
        transcript.ending = host.signal.aborted ? [abortFailure(host.signal)] : failuresOf(error, question.span);
      }
      await connection?.session.close();
      const assertions = assertionsOf(question, transcript);
      const passed = assertions.every(({ failure }) => !failure);
      const durationMs = host.clock.now() - startedAt;
      const attempt = { ...transcript, question, run, assertions, passed, startedAt, durationMs };
      // Only a failure with a known cause is the model's or the server's. Anything else must not pass for a wrong answer.
      const failures = transcript.ending.filter(({ exit, code }) => exit !== EXIT.failed || code === "failed");
      if (failures.length > 0) return { attempts, model, stopped: { failures, attempt } };
      options.onAttempt(attempt, model);
      // Only its artifact needs these, and each holds the whole tool list or more.
      attempts.push({ ...attempt, frames: [], functions: [], responses: [] });
    }
  }
  return { attempts, model };
}

/** Runs the evaluation. The server is tried first, since it is the quicker to fail. */
export async function evaluate(options: EvalOptions, host: Host): Promise<Evaluation> {
  options.onProgress(0, "connecting to the server");
  const first = await open(options, host);
  let model: OpenModel | undefined;
  try {
    const resources = await hasResources(first.session, host.signal);
    const callables = await callablesOf(first.session, resources, options.allowed, host.signal);
    assertAskable(options.questions, callables, options.allowed);
    options.onProgress(0, "waiting for the model");
    model = await openModel(options.model, host);
    return await askAll(options, model, first, host);
  } finally {
    await Promise.all([first.session.close(), model?.close()]);
  }
}
