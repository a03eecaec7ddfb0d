/**
 * Asks a server for notifications in the way of the session's revision. From 2026-07-28 each resource and each list
 * gets a `subscriptions/listen` of its own, so that starting or ending one never interrupts another.
 */
import { failuresOf } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { settlesWithin, unlessAborted } from "../../base/waiting.ts";
import { LISTEN, pingMethod, STATELESS } from "../protocol/messages.ts";
import { comesWithCall, LIST_CHANGES, LOG_MESSAGE, PROGRESS, RESOURCE_UPDATED } from "../protocol/notifications.ts";
import type { Reply, RequestOptions, Session, SubscriptionRecord, Subscriptions } from "../protocol/types.ts";
import { DEFAULT_TIMEOUT_MS } from "./call.ts";
import { ListenStream } from "./listen_stream.ts";
import type { RpcClient } from "./rpc.ts";

/** How long a server has to open a stream, or to answer a request that only shows how far it has read. */
const OPEN_MS = 5000;

/** The key of the stream that asks for nothing. What comes on it, the server sends to everyone. */
const NO_FILTER = "";

interface SessionInternals {
  statelessMeta: JsonObject;
  askForLogs(signal?: AbortSignal): Promise<void>;
}

export class SessionSubscriptions implements Subscriptions {
  hasSubscribed: boolean;
  readonly #record: SubscriptionRecord;
  /** By URI. */
  readonly #resources = new Map<string, ListenStream>();
  /** By the one field of their filter. */
  readonly #lists = new Map<string, ListenStream>();
  #handshakeDone?: Promise<unknown>;

  constructor(
    private readonly session: Session,
    private readonly rpc: RpcClient,
    private readonly internals: SessionInternals,
  ) {
    this.#record = rpc.options.subscribed ?? new Map();
    this.hasSubscribed = this.#record.size > 0;
  }

  get streamGaps(): number {
    return this.rpc.transport.getStream?.()?.gaps ?? 0;
  }

  get #isStateless(): boolean {
    return this.session.discovery.protocolVersion === STATELESS;
  }

  async subscribe(uri: string, options: RequestOptions = {}): Promise<{ reply: Reply; declined?: boolean }> {
    this.hasSubscribed = true;
    const outcome: { reply: Reply; declined?: boolean } = this.#isStateless
      ? await this.#listenTo(uri, options)
      : { reply: await this.session.request("resources/subscribe", { uri }, options) };
    if (!outcome.reply.error && !outcome.declined) this.#record.set(uri, { discovery: this.session.discovery });
    return outcome;
  }

  async #listenTo(uri: string, options: RequestOptions): Promise<{ reply: Reply; declined: boolean }> {
    let stream = this.#resources.get(uri);
    if (!stream || stream.endReason) stream = this.#open({ resourceSubscriptions: [uri] }, options);
    this.#resources.set(uri, stream);
    let isAccepted = false;
    try {
      const reply = await stream.opened(options.timeoutMs ?? DEFAULT_TIMEOUT_MS, options.signal);
      const agreed = stream.agreed?.resourceSubscriptions;
      // The server may spell the URI in its own way, and we asked for no other.
      isAccepted = Array.isArray(agreed) && agreed.length > 0;
      return { reply, declined: !isAccepted && !reply.error };
    } finally {
      if (!isAccepted) this.#cancel(uri);
    }
  }

  async unsubscribe(uri: string, options: RequestOptions = {}): Promise<Reply> {
    const { session } = this;
    this.#record.delete(uri);
    let reply: Reply = { result: {}, notifications: [], requests: [], stderr: "" };
    if (!this.#isStateless) reply = await session.request("resources/unsubscribe", { uri }, options);
    else if (this.#resources.has(uri)) {
      this.#cancel(uri);
      // A cancellation has no reply. The reply to a later request shows that the server has read it.
      if (session.spec.transport === "stdio") await session.request("server/discover", undefined, options);
    }
    await session.settle();
    return reply;
  }

  async listen(methods: Iterable<string>, signal?: AbortSignal): Promise<void> {
    await (this.#isStateless
      ? this.#openListStreams([...methods], signal)
      : this.#prepareSession([...methods], signal));
    await this.session.settle();
  }

  async whyDeaf(method: string, signal?: AbortSignal): Promise<string | undefined> {
    const loss = method === RESOURCE_UPDATED ? this.#describeLoss() : undefined;
    if (loss) return loss;
    if (this.#isStateless) return comesWithCall(method) ? undefined : this.#whyNoSubscription(method);
    // Progress comes in the response to its request.
    return method === PROGRESS ? undefined : await this.#whyNoStream(signal);
  }

  async whyDeafToCancelled(isTask: boolean, signal?: AbortSignal): Promise<string | undefined> {
    if (!this.#isStateless) return isTask ? await this.#whyNoStream(signal) : undefined;
    if (this.session.spec.transport === "stdio") return undefined;
    return `over HTTP in ${STATELESS}, a call that was cancelled has no stream left on which we could hear it`;
  }

  #describeLoss(): string | undefined {
    for (const [uri, { discovery, endedByRestart }] of this.#record) {
      if (discovery === this.session.discovery) continue;
      const cause = endedByRestart ? "a restart" : "the loss of an earlier session";
      return `${cause} ended the subscription to ${uri}; subscribe again, or unsubscribe`;
    }
  }

  async #whyNoStream(signal?: AbortSignal): Promise<string | undefined> {
    if (await this.#hasStream(signal)) return undefined;
    return `${this.rpc.server} keeps no GET stream open for notifications`;
  }

  async catchUp(signal?: AbortSignal): Promise<string | undefined> {
    try {
      const { session } = this;
      await session.request(pingMethod(session.discovery.protocolVersion), undefined, { timeoutMs: OPEN_MS, signal });
    } catch (error) {
      signal?.throwIfAborted();
      // A server may ignore or refuse this request, and still be there.
      const [{ code, message }] = failuresOf(error);
      if (code === "unreachable") return message;
    }
    await this.session.settle();
  }

  #open(filter: JsonObject, { meta, http }: RequestOptions = {}): ListenStream {
    return new ListenStream(this.rpc, filter, { ...this.internals.statelessMeta, ...meta }, http);
  }

  #cancel(uri: string): void {
    this.#resources.get(uri)?.cancel();
    this.#resources.delete(uri);
  }

  async #prepareSession(methods: string[], signal?: AbortSignal): Promise<void> {
    // Many servers announce their lists right after the handshake. That has come once they answer a later request.
    this.#handshakeDone ??= this.catchUp().then(() => this.#hasStream());
    await unlessAborted(this.#handshakeDone, signal);
    if (methods.includes(LOG_MESSAGE)) await this.internals.askForLogs(signal);
  }

  async #hasStream(signal?: AbortSignal): Promise<boolean> {
    const stream = this.rpc.transport.getStream?.();
    if (!stream) return true;
    const isOpen = unlessAborted(stream.isOpen, signal);
    return await settlesWithin(isOpen, OPEN_MS) && await isOpen;
  }

  async #openListStreams(methods: string[], signal?: AbortSignal): Promise<void> {
    const fields = methods.filter((method) => !comesWithCall(method)).map((each) =>
      LIST_CHANGES.get(each) ?? NO_FILTER
    );
    await Promise.all([...new Set(fields)].map(async (field) => {
      let stream = this.#lists.get(field);
      if (!stream || stream.endReason) stream = this.#open(field === NO_FILTER ? {} : { [field]: true });
      this.#lists.set(field, stream);
      await stream.opened(OPEN_MS, signal).catch(() => signal?.throwIfAborted());
    }));
  }

  #whyNoSubscription(method: string): string | undefined {
    const field = LIST_CHANGES.get(method);
    const stream = this.#lists.get(field ?? NO_FILTER);
    if (field && stream?.agreed && !stream.agreed[field]) {
      return `${this.rpc.server} left ${field} out when it acknowledged ${LISTEN}`;
    }
    if (method === RESOURCE_UPDATED) {
      for (const [uri, { endReason }] of this.#resources) if (endReason) return `${endReason}, for ${uri}`;
      // A server may well end or refuse a stream that asks for nothing.
      if (this.#resources.size > 0 || stream?.agreed) return undefined;
    }
    // Over stdio, what needs no subscription needs no stream either.
    if (!field && method !== RESOURCE_UPDATED && this.session.spec.transport === "stdio") return undefined;
    return stream ? stream.endReason : `no ${LISTEN} is open`;
  }
}
