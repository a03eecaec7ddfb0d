/** Serves a recorded call as a task, in the design of the client's revision. A task ends as soon as it can. */
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { ERROR_CODE, metaOf, STATELESS } from "../../mcp/protocol/messages.ts";
import { isErrorResult } from "../../mcp/protocol/result_text.ts";
import { hasTasksExtension, isFinalStatus, RELATED_TASK, TASKS_EXTENSION } from "../../mcp/protocol/tasks.ts";
import { RpcException, type ServiceRequest } from "../../mcp/server/service.ts";
import type { Question } from "./exchange.ts";

/** Past this many, a client's oldest task is forgotten. */
const MAX_TASKS = 1000;

const POLL_MS = 10;

/** Gives what follows these answers: the call's next question, or its result. Throws the call's error. */
export type Advance = (answers: Json[], request: ServiceRequest) => { question: Question } | { result: JsonObject };

export function declaresTasks({ clientCapabilities }: ServiceRequest): boolean {
  return hasTasksExtension(clientCapabilities);
}

export function requireExtension(request: ServiceRequest): void {
  if (declaresTasks(request)) return;
  const data = { requiredCapabilities: { extensions: { [TASKS_EXTENSION]: {} } } };
  throw new RpcException(ERROR_CODE.missingCapability, `This request needs the extension ${TASKS_EXTENSION}`, data);
}

class MockTask {
  readonly id = crypto.randomUUID();
  readonly #createdAt = new Date().toISOString();
  readonly #answers: Json[] = [];
  /** What the client was last told. Until that is an end, the task can be cancelled. */
  #status = "working";
  #state: { question?: Question; result?: JsonObject; error?: RpcException } = {};

  constructor(private readonly advance: Advance, private readonly isExtension: boolean) {}

  get #questionKey(): string {
    return `question-${this.#answers.length + 1}`;
  }

  describe(): JsonObject {
    const timing = this.isExtension ? { ttlMs: null, pollIntervalMs: POLL_MS } : { ttl: null, pollInterval: POLL_MS };
    const times = { createdAt: this.#createdAt, lastUpdatedAt: this.#createdAt };
    return { taskId: this.id, status: this.#status, ...times, ...timing };
  }

  run(request: ServiceRequest): void {
    try {
      this.#state = this.advance(this.#answers, request);
    } catch (error) {
      if (!(error instanceof RpcException)) throw error;
      this.#state = { error };
    }
  }

  poll(): JsonObject {
    this.#updateStatus();
    if (!this.isExtension || this.#status === "cancelled") return this.describe();
    const { question, result, error } = this.#state;
    return {
      ...this.describe(),
      inputRequests: question && { [this.#questionKey]: { method: question.method, params: question.params } },
      result: result && { resultType: "complete", ...result },
      error: error && { code: error.code, message: error.message, data: error.data },
    };
  }

  /** In the extension. An answer to a question that is not open is ignored. */
  update(request: ServiceRequest): JsonObject {
    const { inputResponses } = request.params;
    const answer = isObject(inputResponses) ? inputResponses[this.#questionKey] : undefined;
    if (answer !== undefined && this.#state.question) this.#continueWith(answer, request);
    return {};
  }

  /** In 2025-11-25, the questions are asked while `tasks/result` waits. */
  async result(request: ServiceRequest): Promise<JsonObject> {
    const withId = (parent: JsonObject) => ({
      ...parent,
      _meta: { ...metaOf(parent), [RELATED_TASK]: { taskId: this.id } },
    });
    while (this.#state.question) {
      const { question } = this.#state;
      const reply = await request.ask({ method: question.method, params: withId(question.params) });
      // Meanwhile the task may have been cancelled, or another `tasks/result` may have got the answer.
      if (this.#state.question === question) this.#continueWith(reply.result ?? null, request);
    }
    this.#updateStatus();
    if (this.#state.error) throw this.#state.error;
    return withId(this.#state.result!);
  }

  cancel(): JsonObject {
    if (!isFinalStatus(this.#status)) {
      this.#status = "cancelled";
      this.#state = { error: new RpcException(ERROR_CODE.internal, "The task was cancelled") };
    } else if (!this.isExtension) throw new RpcException(ERROR_CODE.invalidParams, "The task has ended");
    return this.isExtension ? {} : this.describe();
  }

  #continueWith(answer: Json, request: ServiceRequest): void {
    this.#answers.push(answer);
    this.run(request);
  }

  #updateStatus(): void {
    if (isFinalStatus(this.#status)) return;
    const { question, result } = this.#state;
    // Only in 2025-11-25 does `isError` fail a task.
    const hasFailed = !result || (!this.isExtension && isErrorResult(result));
    if (question) this.#status = "input_required";
    else this.#status = hasFailed ? "failed" : "completed";
  }
}

export class MockTasks {
  readonly #byClient = new WeakMap<object, Map<unknown, MockTask>>();

  /** Returns the reply to the call. */
  create(advance: Advance, request: ServiceRequest): JsonObject {
    const isExtension = request.revision === STATELESS;
    const task = new MockTask(advance, isExtension);
    const tasks = this.#tasksOf(request);
    if (tasks.size >= MAX_TASKS) tasks.delete(tasks.keys().next().value);
    tasks.set(task.id, task);
    task.run(request);
    return isExtension ? { resultType: "task", ...task.describe() } : { task: task.describe() };
  }

  /** Answers a method that begins with `tasks/`, or gives `undefined` where the client's revision does not have it. */
  async answer(request: ServiceRequest): Promise<JsonObject | undefined> {
    const { method, params } = request;
    const isExtension = request.revision === STATELESS;
    if (isExtension) requireExtension(request);
    if (method === "tasks/get") return this.#find(request).poll();
    if (method === "tasks/cancel") return this.#find(request).cancel();
    if (isExtension) return method === "tasks/update" ? this.#find(request).update(request) : undefined;
    if (method === "tasks/result") return await this.#find(request).result(request);
    if (method !== "tasks/list") return undefined;
    if (params.cursor !== undefined) throw new RpcException(ERROR_CODE.invalidParams, "No such cursor");
    return { tasks: [...this.#tasksOf(request).values()].map((task) => task.poll()) };
  }

  #find(request: ServiceRequest): MockTask {
    const task = this.#tasksOf(request).get(request.params.taskId);
    if (!task) throw new RpcException(ERROR_CODE.invalidParams, "No such task");
    return task;
  }

  #tasksOf({ client }: ServiceRequest): Map<unknown, MockTask> {
    if (!this.#byClient.has(client)) this.#byClient.set(client, new Map());
    return this.#byClient.get(client)!;
  }
}
