/** Every report format. Each is loaded only when it is asked for. */
import type { RunResult } from "../results/result.ts";
import type { Mask } from "./lines.ts";

const CHUNK_LENGTH = 65_536;

/** One format. Its file exports `render`, which gives the report in pieces, since it may be long. */
export interface Format {
  /** Whether it shows each case's `details`. */
  details: boolean;
  load(): Promise<{ render(run: RunResult, mask: Mask): Iterable<string> }>;
}

/** The formats by name. */
export const FORMATS: ReadonlyMap<string, Format> = new Map(Object.entries({
  json: { details: false, load: () => import("./json.ts") },
  junit: { details: false, load: () => import("./junit.ts") },
  markdown: { details: false, load: () => import("./markdown.ts") },
  html: { details: true, load: () => import("./html.ts") },
}));

function* joined(pieces: Iterable<string>): Generator<string> {
  let chunk = "";
  for (const piece of pieces) {
    if ((chunk += piece).length < CHUNK_LENGTH) continue;
    yield chunk;
    chunk = "";
  }
  yield chunk;
}

/** A run's report, in chunks that are worth a write each. */
export async function chunksOf(format: Format, run: RunResult, mask: Mask): Promise<Iterable<string>> {
  return joined((await format.load()).render(run, mask));
}
