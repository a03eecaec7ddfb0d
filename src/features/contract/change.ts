/** One difference between a locked definition and the live one. */
import { type Json, sortedJson } from "../../base/json.ts";

/** Whether callers that worked before may now fail. What is `new` was never locked. */
export type Verdict = "breaking" | "compatible" | "new";

/** A change inside one definition. */
export interface Change {
  verdict: Verdict;
  /** Such as `inputSchema.filter.tags[]`. It is empty for the definition as a whole. */
  path: string;
  message: string;
  /** Both values, where they are too long for the message. */
  was?: string;
  now?: string;
}

/** A property's name as a part of a path. */
export function segment(name: string): string {
  return /^[\p{L}\p{N}_$-]+$/u.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`;
}

/** Some values for a message. */
export function listed(values: readonly Json[]): string {
  const rest = values.length > 10 ? ` and ${values.length - 10} more` : "";
  return values.slice(0, 10).map((value) => sortedJson(value)).join(", ") + rest;
}

/** Says that a field was added, was removed, or has another value. */
export function described(
  name: string,
  was: Json | undefined,
  now: Json | undefined,
): Omit<Change, "verdict" | "path"> {
  const [before, after] = [was, now].map((value) => value === undefined ? "" : sortedJson(value));
  if (before.length + after.length <= 70) {
    if (!before) return { message: `${name} ${after} was added` };
    return { message: after ? `${name} was ${before}, is now ${after}` : `${name} ${before} was removed` };
  }
  return {
    message: `${name} ${!before ? "was added" : after ? "changed" : "was removed"}`,
    was: typeof was === "string" ? was : before || undefined,
    now: typeof now === "string" ? now : after || undefined,
  };
}
