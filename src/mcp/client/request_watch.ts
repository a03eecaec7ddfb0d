/** Notices when an open request runs out of time, or its signal aborts. */
import type { ActiveCall } from "./call.ts";

interface WatchedRequests<Request> {
  open(): Request[];
  onTimeout(request: Request): void;
  onAbort(request: Request): void;
}

/**
 * A timer and an abort listener for each request would be a noticeable part of a call's cost. So the requests of a
 * connection share one timer, and one listener on each signal, and these stay in place when a reply comes.
 */
export class RequestWatch<Request extends { readonly call: ActiveCall }> {
  readonly #signals = new Set<AbortSignal>();
  #timer?: ReturnType<typeof setTimeout>;
  #timerDeadline = Infinity;

  constructor(private readonly requests: WatchedRequests<Request>) {}

  /** To be called for each request, once it is among the open ones. */
  add({ call }: Request): void {
    this.#wakeBy(call.deadline);
    const { signal } = call.options;
    if (!signal || this.#signals.has(signal)) return;
    this.#releaseUnusedSignals();
    this.#signals.add(signal);
    signal.addEventListener("abort", this.#onAbort);
  }

  /** To be called when the connection has ended, and no request is open any more. */
  close(): void {
    clearTimeout(this.#timer);
    this.#releaseUnusedSignals();
  }

  #wakeBy(deadline: number): void {
    if (deadline >= this.#timerDeadline) return;
    clearTimeout(this.#timer);
    this.#timerDeadline = deadline;
    this.#timer = setTimeout(() => this.#onTimer(), Math.max(1, Math.ceil(deadline - performance.now())));
  }

  #onTimer(): void {
    this.#timerDeadline = Infinity;
    for (const request of this.requests.open()) {
      if (request.call.deadline <= performance.now()) this.requests.onTimeout(request);
      else this.#wakeBy(request.call.deadline);
    }
  }

  readonly #onAbort = (): void => {
    for (const request of this.requests.open()) {
      if (request.call.options.signal?.aborted) this.requests.onAbort(request);
    }
  };

  #releaseUnusedSignals(): void {
    const used = new Set(this.requests.open().map(({ call }) => call.options.signal));
    for (const signal of this.#signals) {
      if (used.has(signal)) continue;
      this.#signals.delete(signal);
      signal.removeEventListener("abort", this.#onAbort);
    }
  }
}
