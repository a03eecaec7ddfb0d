/** Calls, errors and latency over time, in a number of slices that does not grow with the run. */
import { Histogram, type HistogramJson } from "./histogram.ts";

const INITIAL_WIDTH_MS = 100;
const MAX_SLICES = 120;

/** The calls that ended within one slice of time. */
export type Slice<Latency = Histogram> = { calls: number; errors: number; latency: Latency };

export type TimelineJson = { width_ms: number; slices: Slice<HistogramJson>[] };

function addTo(slice: Slice, { calls, errors, latency }: Slice<HistogramJson>): void {
  slice.calls += calls;
  slice.errors += errors;
  slice.latency.add(latency);
}

/** All slices have the same width, which doubles whenever there would be too many. */
export class Timeline {
  widthMs = INITIAL_WIDTH_MS;
  slices: Slice[] = [];

  /** Returns the slice for a time since the start, and creates it if needed. */
  at(ms: number): Slice {
    while (ms >= this.widthMs * MAX_SLICES) this.widen();
    const index = Math.max(0, Math.floor(ms / this.widthMs));
    while (this.slices.length <= index) this.slices.push({ calls: 0, errors: 0, latency: new Histogram(5) });
    return this.slices[index];
  }

  /** Merges each pair of slices. */
  widen(): void {
    const { slices } = this;
    this.widthMs *= 2;
    this.slices = slices.filter((_, index) => index % 2 === 0);
    for (let index = 1; index < slices.length; index += 2) {
      addTo(slices[index - 1], { ...slices[index], latency: slices[index].latency.toJSON() });
    }
  }

  /** Adds a timeline that began `offsetMs` after this one, to the nearest slice. */
  add({ width_ms, slices }: TimelineJson, offsetMs = 0): this {
    while (this.widthMs < width_ms) this.widen();
    slices.forEach((slice, index) => addTo(this.at(offsetMs + (index + 0.5) * width_ms), slice));
    return this;
  }

  toJSON(): TimelineJson {
    const slices = this.slices.map((slice) => ({ ...slice, latency: slice.latency.toJSON() }));
    return { width_ms: this.widthMs, slices };
  }
}
