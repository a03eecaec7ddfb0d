/** Keeps the event loop from sleeping while a quick server's reply is on its way. */

/** Longer than a quick server takes to wake up and answer, and too short to matter with a slow one. */
const POLL_MS = 0.15;
/** A reply within this many turns was there before we could have slept, as where the server shares our core. */
const IMMEDIATE_TURNS = 2;
/** A short run has too few requests to gain from polling. */
const FIRST_SKIPS = 16;
const MAX_SKIPS = 256;
/** A poll in vain costs several times what a useful one saves, so it takes about seven of those to make up for it. */
const RECOVERY = 0.9;

/** The time in milliseconds, and a way to run something on the event loop's next turn. */
export interface EventLoop {
  now(): number;
  onNextTurn(callback: () => void): void;
}

const REAL_LOOP: EventLoop = { now: () => performance.now(), onNextTurn: (callback) => void setImmediate(callback) };

/**
 * A core that goes idle takes long to wake up, above all in a virtual machine, and comes back with cold caches. With a
 * server that answers at once, that takes more time and more CPU than the call itself. So after a request the event loop
 * keeps turning for a moment, and serves timers and signals as usual.
 *
 * With a slower server or on a busy machine that is a waste. So after a poll in vain some requests go without one, and
 * their number doubles each time.
 */
export class ReplyPoll {
  #skipsLeft = FIRST_SKIPS;
  #skipsAfterWaste = 1;
  #isPolling = false;
  #deadline = 0;
  #turns = 0;
  #isScheduled = false;

  constructor(private readonly loop: EventLoop = REAL_LOOP) {}

  onRequest(): void {
    if (this.#skipsLeft > 0) {
      this.#skipsLeft--;
      return;
    }
    this.#isPolling = true;
    this.#deadline = this.loop.now() + POLL_MS;
    this.#turns = 0;
    if (!this.#isScheduled) this.#schedule();
  }

  onReply(): void {
    if (!this.#isPolling) return;
    if (this.#turns <= IMMEDIATE_TURNS) return this.#backOff();
    this.#isPolling = false;
    this.#skipsAfterWaste = Math.max(1, this.#skipsAfterWaste * RECOVERY);
  }

  #backOff(): void {
    this.#isPolling = false;
    this.#skipsLeft = this.#skipsAfterWaste;
    this.#skipsAfterWaste = Math.min(2 * this.#skipsAfterWaste, MAX_SKIPS);
  }

  #schedule(): void {
    this.#isScheduled = true;
    this.loop.onNextTurn(this.#onTurn);
  }

  readonly #onTurn = (): void => {
    this.#isScheduled = false;
    if (!this.#isPolling) return;
    this.#turns++;
    if (this.loop.now() < this.#deadline) this.#schedule();
    else this.#backOff();
  };
}
