/** One `subscriptions/listen` request of 2026-07-28, from its acknowledgment to its end. */
import { formatDuration } from "../../base/duration.ts";
import { messageOf, runError } from "../../base/errors.ts";
import { type JsonObject, objectOrEmpty } from "../../base/json.ts";
import { settlesWithin, unlessAborted } from "../../base/waiting.ts";
import { LISTEN } from "../protocol/messages.ts";
import { ACKNOWLEDGED } from "../protocol/notifications.ts";
import type { HttpOptions, Reply, ServerMessage } from "../protocol/types.ts";
import { refusalOf } from "./handshake.ts";
import type { OpenSubscription, RpcClient } from "./rpc.ts";

export class ListenStream {
  /** The part of our filter that the server agreed to, once it has. */
  agreed?: JsonObject;
  /** Why the stream is not open any more, or never was. */
  endReason?: string;
  readonly #request: OpenSubscription;
  readonly #firstAnswer = Promise.withResolvers<Reply>();

  constructor(private readonly rpc: RpcClient, filter: JsonObject, meta: JsonObject, http?: HttpOptions) {
    const params = { notifications: filter, _meta: meta };
    this.#request = rpc.listen(params, (message) => this.#onNotification(message), http);
    this.#request.ended.then((reply) => this.#onReply(reply)).catch((error) => {
      this.endReason ??= messageOf(error);
      this.#firstAnswer.reject(error);
    });
    this.#firstAnswer.promise.catch(() => {});
  }

  /** The server's error, or its acknowledgment as a result. Where neither comes, it cancels the request and throws. */
  async opened(timeoutMs: number, signal?: AbortSignal): Promise<Reply> {
    const answer = unlessAborted(this.#firstAnswer.promise, signal);
    try {
      if (await settlesWithin(answer, timeoutMs)) return await answer;
      const message = `timed out after ${formatDuration(timeoutMs)}: ${this.rpc.server} did not acknowledge ${LISTEN}`;
      throw runError(message, { code: "timeout", notes: this.rpc.transport.notes() });
    } catch (error) {
      this.endReason ??= messageOf(error);
      this.cancel();
      throw error;
    }
  }

  cancel(): void {
    this.#request.cancel();
  }

  #onNotification(message: ServerMessage): void {
    const { method, params } = message;
    if (method !== ACKNOWLEDGED || this.agreed) return;
    this.agreed = objectOrEmpty(params.notifications);
    this.#firstAnswer.resolve({ result: params, notifications: [message], requests: [], stderr: "" });
  }

  #onReply(reply: Reply): void {
    const { server } = this.rpc;
    if (!reply.error && !this.agreed) {
      throw runError(`${server} ended ${LISTEN} without acknowledging it`, { code: "broken_reply" });
    }
    this.endReason = reply.error ? refusalOf(this.rpc, LISTEN, reply.error).reason : `${server} ended ${LISTEN}`;
    this.#firstAnswer.resolve(reply);
  }
}
