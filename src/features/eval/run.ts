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

/** `errors` repeats those failures in the result that the reporter has not seen. No score makes up for them. */
export async function evaluate(options: EvalOptions, host: Host): Promise<{ result: RunResult; errors: Failure[] }> {
  const startedAt = host.clock.now();
  const { file, questions, server, repeat = 1, minScore = 100, reporter } = options;
  checkModelOptions(options.model, host);
  const files = new CaseFiles(options, host);
  files.assertWritable(questions);
  const trials: Trial[] = [];
  const showProgress = (text: string): void => options.onProgress(trials.length, questions.length * repeat, text);
  // The server comes before the model, because it is quicker to fail.
  showProgress("connecting to the server");
  const first = await connectToServer(options, host);

  async function runTrial(question: Question, run: number, model: OpenModel): Promise<Trial> {
    const startedAt = host.clock.now();
    const conversation = new Conversation();
    const onProgress = (activity: string): void => showProgress(`${question.id}: ${activity}`);
    let connection: TracedCatalog | undefined;
    try {
      onProgress("connecting");
      connection = trials.length === 0 && first.catalog.session.alive ? first : await connectToServer(options, host);
      const { catalog } = connection;
      conversation.mcpTrace = connection.mcpTrace;
      conversation.server = catalog.session.discovery;
      conversation.answer = await ask(question, conversation, { ...options, catalog, model, onProgress });
    } catch (error) {
      const failures = host.signal.aborted ? [abortFailure(host.signal)] : failuresOf(error, question.span);
      conversation.failures = failures.map((failure) => explainFullContext(failure, conversation));
    }
    await connection?.catalog.session.close();
    const assertions = runAssertions(question, conversation);
    const passed = assertions.every(({ failure }) => !failure);
    return { ...conversation, question, run, assertions, passed, startedAt, durationMs: host.clock.now() - startedAt };
  }

  async function runTrials(model: OpenModel): Promise<Evaluation> {
    const evaluation = { file, serverName: server.name, repeat, minScore, model, startedAt, trials };
    for (let run = 1; run <= repeat; run++) {
      for (const question of questions) {
        const trial = await runTrial(question, run, model);
        files.write(trial, model.evidence);
        const failures = trial.failures.filter(stopsEvaluation);
        if (failures.length > 0) return { ...evaluation, stopped: { failures, trial } };
        if (question === questions[0]) reporter?.suite(suiteName(evaluation, run));
        reporter?.case(caseOf(trial, evaluation));
        // Only the artifact needs these fields, and they are large.
        trials.push({ ...trial, mcpTrace: [], toolDefinitions: [], modelResponses: [] });
      }
    }
    return evaluation;
  }

  let model: OpenModel | undefined;
  try {
    await validateQuestions(questions, first.catalog);
    showProgress("waiting for the model");
    model = await openModel(options.model, host);
    const evaluation = await runTrials(model);
    const result = resultOf(evaluation, host.clock.now());
    if (files.failures.length > 0) result.suites.push(failedSuite("writing files", files.failures, host.clock.now()));
    result.remarks?.push(...files.remarks());
    return { result, errors: [...evaluation.stopped?.failures ?? [], ...files.failures] };
  } finally {
    await Promise.all([first.catalog.session.close(), model?.close()]);
  }
}
