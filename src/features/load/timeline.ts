/** Calls, errors and latency over time, in a number of slices that does not grow with the run. */
import { Histogram, type HistogramJson } from "./histogram.ts";

const FIRST_WIDTH_MS = 100;
const MOST_SLICES = 120;

/** What ended within one slice of time. */
export interface Slice {
  calls: number;
  errors: number;
  latency: Histogram;
}

/** A timeline in a shard's report. */
export type TimelineJson = { width_ms: number; slices: { calls: number; errors: number; latency: HistogramJson }[] };

function addTo(slice: Slice, { calls, errors, latency }: TimelineJson["slices"][number]): void {
  slice.calls += calls;
  slice.errors += errors;
  slice.latency.add(latency);
}

/** Slices of one width, which doubles as they run out. */
export class Timeline {
  widthMs = FIRST_WIDTH_MS;
  slices: Slice[] = [];

  /** The slice for so many milliseconds after the start. */
  at(ms: number): Slice {
    while (ms >= this.widthMs * MOST_SLICES) this.widen();
    const index = Math.max(0, Math.floor(ms / this.widthMs));
    while (this.slices.length <= index) this.slices.push({ calls: 0, errors: 0, latency: new Histogram(5) });
    return this.slices[index];
  }

  /** Makes each pair of slices one. */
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

  /** As plain data. */
  toJSON(): TimelineJson {
    const slices = this.slices.map((slice) => ({ ...slice, latency: slice.latency.toJSON() }));
    return { width_ms: this.widthMs, slices };
  }
}
