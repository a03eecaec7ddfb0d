/** Asks the model every question, each on a connection of its own, and scores the answers. */
import { type Failure, failuresOf } from "../../base/errors.ts";
import { connect } from "../../mcp/client/connect.ts";
import type { ConnectOptions } from "../../mcp/protocol/types.ts";
import { abortFailure, type Host } from "../../process/host.ts";
import { type CaseResult, failedSuite, type RunResult } from "../../results/result.ts";
import { runAssertions } from "./assertions.ts";
import { stopsEvaluation } from "./calls.ts";
import { type CaseFileOptions, CaseFiles } from "./case_files.ts";
import { ask, explainFullContext } from "./conversation.ts";
import { FunctionCatalog } from "./functions.ts";
import { validateQuestions } from "./preflight.ts";
import type { Question } from "./question.ts";
import { caseOf, type Evaluation, resultOf, suiteName } from "./result.ts";
import { checkModelOptions, type ModelOptions, type OpenModel, openModel } from "./runtime.ts";
import { Conversation, type Trial } from "./trial.ts";

export interface EvalOptions extends CaseFileOptions {
  /** The path of the questions file. */
  file: string;
  questions: readonly Question[];
  model: ModelOptions;
  /** The tools that may run although they are not read-only. */
  allowedTools: readonly string[];
  /** The defaults are 1 repeat, a score of 100, 20 turns and 60 seconds. */
  repeat?: number;
  minScore?: number;
  maxTurns?: number;
  callTimeoutMs?: number;
  trace?: ConnectOptions["trace"];
  reporter?: { suite(name: string): void; case(result: CaseResult): void };
  onProgress(finished: number, total: number, activity: string): void;
}

type TracedCatalog = { catalog: FunctionCatalog; mcpTrace: Conversation["mcpTrace"] };

async function connectToServer({ server, allowedTools, trace }: EvalOptions, host: Host): Promise<TracedCatalog> {
  const mcpTrace: Conversation["mcpTrace"] = [];
  const session = await connect(server, {
    host,
    trace(name, direction, text): void {
      mcpTrace.push({ direction, text });
      trace?.(name, direction, text);
    },
  });
  return { catalog: new FunctionCatalog(session, allowedTools, host.signal), mcpTrace };
}

/** Fills in the evaluation. The first trial takes over the connection on which the questions were validated. */
async function runTrials(
  evaluation: Evaluation,
  first: TracedCatalog,
  files: CaseFiles,
  options: EvalOptions,
): Promise<void> {
  const { model, trials, repeat } = evaluation;
  const { questions, maxTurns, callTimeoutMs, reporter } = options;
  const { host } = model.endpoint;

  async function runTrial(question: Question, run: number): Promise<Trial> {
    const startedAt = host.clock.now();
    const conversation = new Conversation();
    const onProgress = (activity: string): void =>
      options.onProgress(trials.length, questions.length * repeat, `${question.id}: ${activity}`);
    let connection: TracedCatalog | undefined;
    try {
      onProgress("connecting");
      connection = trials.length === 0 && first.catalog.session.alive ? first : await connectToServer(options, host);
      const { catalog } = connection;
      conversation.mcpTrace = connection.mcpTrace;
      conversation.server = catalog.session.discovery;
      conversation.answer = await ask(question, conversation, { catalog, model, maxTurns, callTimeoutMs, onProgress });
    } catch (error) {
      const failures = host.signal.aborted ? [abortFailure(host.signal)] : failuresOf(error, question.span);
      conversation.failures = failures.map((failure) => explainFullContext(failure, conversation));
    }
    await connection?.catalog.session.close();
    const assertions = runAssertions(question, conversation);
    const passed = assertions.every(({ failure }) => !failure);
    return { ...conversation, question, run, assertions, passed, startedAt, durationMs: host.clock.now() - startedAt };
  }

  for (let run = 1; run <= repeat; run++) {
    for (const question of questions) {
      const trial = await runTrial(question, run);
      const failures = trial.failures.filter(stopsEvaluation);
      if (failures.length > 0) {
        evaluation.stopped = { failures, trial };
        return files.write(trial, model.evidence);
      }
      if (question === questions[0]) reporter?.suite(suiteName(evaluation, run));
      reporter?.case(caseOf(trial, evaluation));
      files.write(trial, model.evidence);
      // Only the artifact needs these fields, and they are large.
      trials.push({ ...trial, mcpTrace: [], toolDefinitions: [], modelResponses: [] });
    }
  }
}

/** `errors` repeats those failures in the result that the reporter has not seen. No score makes up for them. */
export async function evaluate(options: EvalOptions, host: Host): Promise<{ result: RunResult; errors: Failure[] }> {
  const startedAt = host.clock.now();
  const { file, questions, server, repeat = 1, minScore = 100 } = options;
  checkModelOptions(options.model, host);
  const files = new CaseFiles(options, host);
  files.assertWritable(questions);
  // The server comes before the model, because it is quicker to fail.
  options.onProgress(0, questions.length * repeat, "connecting to the server");
  const first = await connectToServer(options, host);
  let model: OpenModel | undefined;
  let evaluation: Evaluation;
  try {
    await validateQuestions(questions, first.catalog);
    options.onProgress(0, questions.length * repeat, "waiting for the model");
    model = await openModel(options.model, host);
    evaluation = { file, serverName: server.name, repeat, minScore, model, startedAt, trials: [] };
    await runTrials(evaluation, first, files, options);
  } finally {
    await Promise.all([first.catalog.session.close(), model?.close()]);
  }
  const result = resultOf(evaluation, host.clock.now());
  if (files.failures.length > 0) result.suites.push(failedSuite("writing files", files.failures, host.clock.now()));
  result.remarks?.push(...files.remarks());
  return { result, errors: [...evaluation.stopped?.failures ?? [], ...files.failures] };
}
