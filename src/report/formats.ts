/** Every report format. A new one is a file that exports `render`, and a row here. The flags and the help follow. */
import type { RunResult } from "../results/result.ts";

const CHUNK_LENGTH = 65_536;

export interface Format {
  /** `render` gets a run that is masked already, and yields the report in pieces, since it may be long. */
  load(): Promise<{ render(run: RunResult): Iterable<string> }>;
  /** Whether `--output` offers it. It must then escape what a terminal or a CI runner would take as a command. */
  stdout?: boolean;
  /** When it needs each case's `output` and `details`, which a run otherwise drops to save memory. */
  details?: "always" | "in a shard";
  /** Whether it needs the loop `items` of a step that did not fail, which a run otherwise drops too. */
  items?: boolean;
}

export const FORMATS: ReadonlyMap<string, Format> = new Map<string, Format>([
  ["json", { load: () => import("./json.ts"), stdout: true, details: "in a shard", items: true }],
  ["junit", { load: () => import("./junit.ts"), stdout: true }],
  ["markdown", { load: () => import("./markdown.ts") }],
  ["html", { load: () => import("./html.ts"), details: "always" }],
]);

/** Joins pieces into chunks that are worth a write each. */
function* inChunks(pieces: Iterable<string>): Generator<string> {
  let chunk = "";
  for (const piece of pieces) {
    chunk += piece;
    if (chunk.length < CHUNK_LENGTH) continue;
    yield chunk;
    chunk = "";
  }
  yield chunk;
}

export async function renderReport(format: Format, masked: RunResult): Promise<Iterable<string>> {
  return inChunks((await format.load()).render(masked));
}
