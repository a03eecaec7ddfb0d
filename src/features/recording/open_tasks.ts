/** Folds all that belongs to a task, in either design, into the exchange of the call that began it. */
import { isObject, type Json, type JsonObject, objectOrEmpty } from "../../base/json.ts";
import { sameJson } from "../../base/json_compare.ts";
import { paramsOf, serverMessage, withoutMeta } from "../../mcp/protocol/messages.ts";
import { createdTask, isFinalStatus, RELATED_TASK, relatedTaskId } from "../../mcp/protocol/tasks.ts";
import { addQuestion, type Question, type RecordedExchange, setOutcome } from "./exchange.ts";

interface OpenTask {
  id: string;
  exchange: RecordedExchange;
  /** The call's token stays valid for as long as its task runs. */
  progressToken: Json | undefined;
  status?: Json;
  /** In the extension, by their keys. A key may show in several polls. */
  questions: Map<string, Question>;
}

/** The id of a task means nothing outside its own session. */
export const withoutTaskId = (parent: JsonObject): JsonObject => withoutMeta(parent, RELATED_TASK);

export class OpenTasks {
  readonly #open = new Map<unknown, OpenTask>();
  /** The ids of all tasks so far, since a client may still ask about one that has ended. */
  readonly #known = new Set<unknown>();

  /** A task that is cancelled, or whose result the client never gets, ends without a result or an error. */
  constructor(private readonly onEnd: (exchange: RecordedExchange) => void) {}

  /** Returns whether this result of a call is a task, which then keeps the exchange open. */
  begin(exchange: RecordedExchange, result: JsonObject, progressToken: Json | undefined): boolean {
    const id = createdTask(result)?.taskId;
    if (typeof id !== "string") return false;
    exchange.task ??= result.resultType === "task" ? "offered" : "requested";
    this.#end(this.#open.get(id));
    this.#open.set(id, { id, exchange, progressToken, questions: new Map() });
    this.#known.add(id);
    return true;
  }

  isAboutTask(method: string, { taskId }: JsonObject): boolean {
    return method.startsWith("tasks/") && this.#known.has(taskId);
  }

  exchangeOf(taskId: unknown): RecordedExchange | undefined {
    return this.#open.get(taskId)?.exchange;
  }

  /** The exchange whose task a server's message names, by its id or by the call's progress token. */
  exchangeNamedBy(message: JsonObject): RecordedExchange | undefined {
    const params = paramsOf(message);
    const { progressToken } = params;
    if (progressToken === undefined) return this.exchangeOf(relatedTaskId(message.method, params));
    return [...this.#open.values()].find((task) => sameJson(task.progressToken, progressToken))?.exchange;
  }

  /** The question that a key of `tasks/update` answers. */
  questionOf(taskId: unknown, key: string): Question | undefined {
    return this.#open.get(taskId)?.questions.get(key);
  }

  onCancel(taskId: unknown): void {
    const task = this.#open.get(taskId);
    if (!isFinalStatus(task?.status)) this.#end(task);
  }

  /** Takes the reply to `tasks/result`. */
  onResult(taskId: unknown, { result, error }: JsonObject): void {
    const task = this.#open.get(taskId);
    if (!task) return;
    if (isObject(result)) setOutcome(task.exchange, { result: withoutTaskId(result) });
    // A task that was completed has no error of its own, so this one is about the request, such as one that came late.
    else if (task.status !== "completed") setOutcome(task.exchange, { error });
    this.#end(task);
  }

  /** Takes a task's state, from a poll or a notification. Only in the extension does it have the outcome. */
  onState(state: JsonObject): void {
    const task = this.#open.get(state.taskId);
    if (!task) return;
    task.status = state.status;
    if (state.status === "cancelled") return this.#end(task);
    if (task.exchange.task === "requested") return;
    for (const [key, request] of Object.entries(objectOrEmpty(state.inputRequests))) {
      if (task.questions.has(key) || !isObject(request)) continue;
      const question = serverMessage(request);
      task.questions.set(key, question);
      addQuestion(task.exchange, question);
    }
    if (!isFinalStatus(state.status)) return;
    setOutcome(task.exchange, state);
    this.#end(task);
  }

  endAll(): void {
    for (const task of this.#open.values()) this.#end(task);
  }

  #end(task: OpenTask | undefined): void {
    if (!task) return;
    this.#open.delete(task.id);
    this.onEnd(task.exchange);
  }
}
