/** A high dynamic range histogram. It is sparse, since a run keeps one for each step and each slice of time. */

/** A histogram in a report: `counts[i]` samples took at most `us[i]` microseconds, and more than the bucket before. */
export type HistogramJson = { max_us: number; us: number[]; counts: number[] };

/** Room for the buckets of one power of ten, of which there are 1,001 at most. */
const BUCKETS_PER_POWER = 1024;
/** Buckets that are in use mostly lie side by side, and a page of them takes a fraction of the memory of as many entries. */
const PAGE_SIZE = 16;

/** Counts durations, rounded up to three digits: a percentile is never too low, and at most 1% too high. */
export class Histogram {
  total = 0;
  #maxUs = 0;
  /** The counts, in pages by the index of their first bucket. */
  readonly #pages = new Map<number, number[]>();

  /** With a `stride` of 5, the third digit is 0 or 5, which needs only a fifth of the buckets. */
  constructor(private readonly stride: 1 | 5 = 1) {}

  record(ms: number): void {
    const us = Math.round(ms * 1000);
    if (us > this.#maxUs) this.#maxUs = us;
    this.#count(us, 1);
  }

  #count(us: number, count: number): void {
    const index = this.#indexOf(us);
    const offset = index % PAGE_SIZE;
    let page = this.#pages.get(index - offset);
    if (!page) {
      page = new Array<number>(PAGE_SIZE).fill(0);
      this.#pages.set(index - offset, page);
    }
    page[offset] += count;
    this.total += count;
  }

  #indexOf(us: number): number {
    let first = 0;
    let unit = 1;
    for (; us > unit * 1000; unit *= 10) first += BUCKETS_PER_POWER;
    return first + Math.ceil(us / (unit * this.stride));
  }

  /** The longest duration that a bucket takes. */
  #limitOf(index: number): number {
    return index % BUCKETS_PER_POWER * this.stride * 10 ** Math.floor(index / BUCKETS_PER_POWER);
  }

  add({ max_us, us, counts }: HistogramJson): this {
    this.#maxUs = Math.max(this.#maxUs, max_us);
    us.forEach((bucket, index) => this.#count(bucket, counts[index]));
    return this;
  }

  /** In milliseconds. Returns `undefined` if there are no samples. */
  percentile(percent: number): number | undefined {
    const { us, counts } = this.toJSON();
    // Without the tolerance, 99.9% of 1000 samples would be 999.0000000000001 of them.
    let remaining = Math.ceil(this.total * percent / 100 - 1e-7);
    for (const [index, bucket] of us.entries()) {
      remaining -= counts[index];
      if (remaining <= 0) return Math.min(bucket, this.#maxUs) / 1000;
    }
  }

  toJSON(): HistogramJson {
    const us: number[] = [];
    const counts: number[] = [];
    for (const first of [...this.#pages.keys()].sort((a, b) => a - b)) {
      this.#pages.get(first)!.forEach((count, offset) => {
        if (count === 0) return;
        us.push(this.#limitOf(first + offset));
        counts.push(count);
      });
    }
    return { max_us: this.#maxUs, us, counts };
  }
}
