/** A high dynamic range histogram. It is sparse, since a run keeps one for each step and each slice of time. */

/** A histogram in a report: `counts[i]` samples took at most `us[i]` microseconds, and more than the bucket before. */
export type HistogramJson = { max_us: number; us: number[]; counts: number[] };

/** Counts durations, rounded up to three digits: a percentile is never too low, and at most 1% too high. */
export class Histogram {
  total = 0;
  #maxUs = 0;
  readonly #counts = new Map<number, number>();

  /** With a `stride` of 5, the third digit is 0 or 5, which needs only a fifth of the buckets. */
  constructor(private readonly stride: 1 | 5 = 1) {}

  record(ms: number): void {
    const us = Math.round(ms * 1000);
    if (us > this.#maxUs) this.#maxUs = us;
    this.#count(us, 1);
  }

  #count(us: number, count: number): void {
    let unit = 1;
    while (us > unit * 1000) unit *= 10;
    unit *= this.stride;
    const bucket = Math.ceil(us / unit) * unit;
    this.#counts.set(bucket, (this.#counts.get(bucket) ?? 0) + count);
    this.total += count;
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
    const us = [...this.#counts.keys()].sort((a, b) => a - b);
    return { max_us: this.#maxUs, us, counts: us.map((bucket) => this.#counts.get(bucket)!) };
  }
}
