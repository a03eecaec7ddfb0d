/** A call to a tool that is more than a request and its reply: it runs as a task, or is to be cancelled. */
import { formatDuration } from "../../base/duration.ts";
import { noteOf, type OcarinaError, runError } from "../../base/errors.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { isMockMiss, STATELESS } from "../protocol/messages.ts";
import { createdTask, hasTasksExtension, obstacleToTask, TASKS_EXTENSION, taskSupportOf } from "../protocol/tasks.ts";
import type { Reply } from "../protocol/types.ts";
import type { ActiveCall } from "./call.ts";
import { warnOfRefusedResult } from "./refused_replies.ts";
import { cancelQuietly, RunningTask, type TaskChannel } from "./task.ts";

const replyNote = ({ result, error }: Reply) => noteOf("reply", JSON.stringify(result ?? error));

/** One call, from the choice to ask for a task until its final result, or its cancellation, is in the call's reply. */
export class ToolCall {
  #task?: RunningTask;
  #asksForTask = false;

  constructor(
    private readonly channel: TaskChannel,
    private readonly params: JsonObject | undefined,
    private readonly call: ActiveCall,
  ) {}

  get #subject(): string {
    return `the tool "${this.params?.name}"`;
  }

  /** Makes the whole call. `tool` is its definition, where the server lists it. */
  async run(tool: JsonObject | undefined): Promise<Reply> {
    const { reply, options: { task, cancelAfterMs } } = this.call;
    const isRequired = taskSupportOf(tool) === "required";
    const obstacle = obstacleToTask(this.channel.discovery, tool);
    if (task === "ask" && obstacle) {
      throw runError(`${this.#subject} cannot run as a task: ${obstacle}`, { code: "no_task" });
    }
    this.#asksForTask = (task === "ask" || isRequired) && !obstacle;
    const sentAt = performance.now();
    await this.#send();
    if (this.#task) await this.#finish(this.#task, cancelAfterMs && sentAt + cancelAfterMs);
    else if (task === "ask") throw this.#noTaskError();
    else if (isRequired && obstacle && (reply.error || reply.result?.isError)) {
      // The tool has not run, whatever the step expects of its reply.
      const message = `${this.#subject} requires a task, but ${obstacle}`;
      throw runError(message, { code: "tasks_required", notes: replyNote(reply) });
    }
    if (!cancelAfterMs || reply.cancelled) return reply;
    // A mock's refusal says more than that it came too soon.
    if (reply.error && isMockMiss(reply.error)) return reply;
    const message = `the call ended before it could be cancelled after ${formatDuration(cancelAfterMs)}`;
    const hint = "cancel it sooner, or give the tool more to do";
    throw runError(message, { code: "not_cancelled", notes: replyNote(reply), hint });
  }

  /** Goes on with a call that was sent as an ordinary one, and was answered with a task. */
  async resume(): Promise<Reply> {
    const { reply } = this.call;
    await this.#finish(new RunningTask(this.channel, this.call, reply.result!));
    return reply;
  }

  /** Sends `tools/call`, and waits for its reply, or for the time to cancel it. */
  async #send(): Promise<void> {
    const { call, channel } = this;
    const { cancelAfterMs } = call.options;
    const isStateless = channel.discovery.protocolVersion === STATELESS;
    call.declaresTasks = this.#asksForTask && isStateless;
    const params = this.#asksForTask && !isStateless ? { ...this.params, task: {} } : this.params;
    // The task's first question may come right behind the reply, before any promise has had its turn.
    call.onResult = (result) => {
      if (!this.#task && createdTask(result)) this.#task = new RunningTask(channel, call, result);
    };
    call.onLateReply = ({ result }) => {
      const taskId = isObject(result) ? createdTask(result)?.taskId : undefined;
      if (typeof taskId === "string") cancelQuietly(channel, taskId);
      return taskId !== undefined;
    };
    const cancellation = runError("the call was cancelled", { code: "cancelled" });
    const cancel = (): void => {
      // A task is cancelled by its id, so one that is on its way is waited for.
      if (!this.#asksForTask && !call.declaresTasks) channel.rpc.abandon(call, cancellation);
    };
    const timer = cancelAfterMs ? setTimeout(cancel, cancelAfterMs) : undefined;
    try {
      await channel.send("tools/call", params, call);
    } catch (error) {
      if (this.#task) await this.#task.giveUp();
      if (error !== cancellation) throw error;
      this.#markCancelled();
      // Over HTTP, the next step's request could overtake the cancellation.
      await channel.rpc.transport.settle();
    } finally {
      clearTimeout(timer);
    }
  }

  async #finish(task: RunningTask, cancelAt?: number): Promise<void> {
    if (await task.finish(cancelAt) === "cancelled") return this.#markCancelled();
    const { rpc, discovery } = this.channel;
    // A task that ended just before its cancellation has left its state in the reply, which is no tool's result.
    if (cancelAt || !this.call.reply.result) return;
    // A result inside a poll needs no `resultType`, since the poll has one.
    const result = { resultType: "complete", ...this.call.reply.result };
    warnOfRefusedResult(rpc, discovery.protocolVersion, { method: "tools/call", params: this.params, result });
  }

  #markCancelled(): void {
    Object.assign(this.call.reply, { result: undefined, error: undefined, cancelled: true });
  }

  #noTaskError(): OcarinaError {
    const { rpc, discovery: { protocolVersion, capabilities } } = this.channel;
    const lacksExtension = protocolVersion === STATELESS && !hasTasksExtension(capabilities);
    const hint = lacksExtension ? `${rpc.server} does not declare the extension ${TASKS_EXTENSION}` : undefined;
    return runError(`${this.#subject} answered without a task`, {
      code: "no_task",
      notes: replyNote(this.call.reply),
      hint,
    });
  }
}
