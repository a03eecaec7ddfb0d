/** Our requests that wait for their replies: their ids, their deadlines, and giving up on them. */
import type { Call } from "./call.ts";
import type { Reply } from "../protocol/types.ts";

/** How many ids of requests that we gave up on are kept. */
const MOST_CANCELLED = 1000;

/** A request that has no reply yet. */
export interface Pending {
  id: number;
  method: string;
  call: Call;
  resolve(reply: Reply): void;
  reject(error: unknown): void;
  timer: ReturnType<typeof setTimeout>;
  abort?: () => void;
}

/** What the requests need of their connection. */
export interface RequestEvents {
  /** The failure of a request whose time is up. */
  timedOut(pending: Pending): unknown;
  /** Tells the server that we gave up. */
  cancelled(id: number, reason: string): void;
}

/** The requests of one connection. */
export class Requests {
  readonly #pending = new Map<number, Pending>();
  readonly #cancelled = new Set<number>();
  /** The id that the next request will have. */
  nextId = 1;

  constructor(private readonly events: RequestEvents) {}

  /** Begins to wait for the reply to {@link nextId}, until the call's deadline or its signal. */
  add(method: string, call: Call, resolve: Pending["resolve"], reject: Pending["reject"]): void {
    const id = this.nextId++, { signal } = call.options;
    const timer = setTimeout(this.#timeOut, Math.max(1, Math.ceil(call.deadline - performance.now())), id);
    const pending: Pending = { id, method, call, resolve, reject, timer, abort: undefined };
    signal?.addEventListener("abort", pending.abort = () => this.cancel(pending, signal.reason, "cancelled"));
    this.#pending.set(id, pending);
  }

  /** The request with this id, while it waits. */
  get(id: unknown): Pending | undefined {
    return this.#pending.get(id as number);
  }

  /** Those that wait, the oldest first. */
  all(): Pending[] {
    return [...this.#pending.values()];
  }

  /** Stops waiting for a request, which the caller then settles. */
  end(pending: Pending): Pending {
    this.#pending.delete(pending.id);
    clearTimeout(pending.timer);
    if (pending.abort) pending.call.options.signal!.removeEventListener("abort", pending.abort);
    return pending;
  }

  /** Fails a request, and tells the server where the protocol allows that. */
  cancel(pending: Pending, error: unknown, reason: string): void {
    this.end(pending).reject(error);
    if (this.#cancelled.add(pending.id).size > MOST_CANCELLED) this.#cancelled.delete([...this.#cancelled][0]);
    if (pending.method !== "initialize") this.events.cancelled(pending.id, reason);
  }

  /** Whether we gave up on this id. It says so once. */
  wasCancelled(id: number): boolean {
    return this.#cancelled.delete(id);
  }

  readonly #timeOut = (id: number): void => {
    const pending = this.#pending.get(id)!;
    this.cancel(pending, this.events.timedOut(pending), "timed out");
  };
}
