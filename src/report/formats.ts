/** Every report format. Each is loaded only when it is asked for. */
import type { RunResult } from "../engine/result.ts";
import type { Mask } from "./lines.ts";

/** One format. Its file exports `render`. */
export interface Format {
  /** Whether it shows each case's `details`. */
  details: boolean;
  load(): Promise<{ render(run: RunResult, mask: Mask): string }>;
}

/** The formats by name. */
export const FORMATS: ReadonlyMap<string, Format> = new Map(Object.entries({
  json: { details: false, load: () => import("./json.ts") },
  junit: { details: false, load: () => import("./junit.ts") },
  markdown: { details: false, load: () => import("./markdown.ts") },
  html: { details: true, load: () => import("./html.ts") },
}));
