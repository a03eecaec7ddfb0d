/** How one tool, prompt or resource template changed. */
import { getOwn, isObject, type Json, type JsonObject, sortedJson } from "../../base/json.ts";
import { sameJson } from "../../base/json_compare.ts";
import { promptSchema } from "../../schema/prompt.ts";
import { type Change, described, segment } from "./change.ts";
import { schemaChanges } from "./schema_changes.ts";

type Compare = (was: Json | undefined, now: Json | undefined) => Change[];

const objectOf = (value: Json | undefined): JsonObject => isObject(value) ? value : {};

function change(breaks: boolean, path: string, text: Omit<Change, "verdict" | "path">): Change {
  return { verdict: breaks ? "breaking" : "compatible", path, ...text };
}

/** Compares two objects field by field. Harmless additions share one line. */
function fields(path: string, breaks: (name: string, was?: Json, now?: Json) => boolean): Compare {
  return (was, now) => {
    const added: string[] = [];
    const changes = Object.keys({ ...objectOf(was), ...objectOf(now) }).flatMap((name) => {
      const [a, b] = [getOwn(objectOf(was), name), getOwn(objectOf(now), name)];
      if (sameJson(a, b)) return [];
      const [broken, text] = [breaks(name, a, b), described(name, a, b)];
      if (broken && name === "readOnlyHint" && b === true) text.message += ", so clients may run it without asking";
      if (broken || a !== undefined || text.now !== undefined) return change(broken, path, text);
      added.push(`${name} ${sortedJson(b!)}`);
      return [];
    });
    return added.length > 0 ? [...changes, change(false, path, { message: `now has ${added.join(", ")}` })] : changes;
  };
}

/** The value with which each hint promises something. Without it, the specification assumes the worst. */
const PROMISES: JsonObject = { destructiveHint: false, idempotentHint: true, openWorldHint: false };

function hintBreaks(name: string, was?: Json, now?: Json): boolean {
  // Clients run a read-only tool without asking, so gaining this hint matters as much as losing it.
  if (name === "readOnlyHint") return (was === true) !== (now === true);
  return was !== undefined && was === getOwn(PROMISES, name);
}

function taskBreaks(name: string, was: Json = "forbidden", now: Json = "forbidden"): boolean {
  return name === "taskSupport" && was !== now && now !== "optional";
}

const COMPARISONS: Record<string, Compare> = {
  inputSchema: (was, now) => schemaChanges(was, now, "input", "inputSchema"),
  outputSchema: (was, now) =>
    was === undefined || now === undefined
      ? [change(now === undefined, "outputSchema", { message: now === undefined ? "was removed" : "was added" })]
      : schemaChanges(was, now, "output", "outputSchema"),
  arguments: (was, now) => schemaChanges(promptSchema(was), promptSchema(now), "input", "arguments"),
  annotations: fields("annotations", hintBreaks),
  execution: fields("execution", taskBreaks),
};

/** The changes between two locked forms of a definition. Whatever differs gives at least one. */
export function definitionChanges(was: JsonObject, now: JsonObject): Change[] {
  return Object.keys({ ...was, ...now }).flatMap((name) => {
    const [a, b] = [getOwn(was, name), getOwn(now, name)];
    if (JSON.stringify(a) === JSON.stringify(b) || sameJson(a, b)) return [];
    const path = segment(name).replace(/^\./, "");
    if (!Object.hasOwn(COMPARISONS, name)) {
      const text = described("it", a, b);
      return change(name === "mimeType" && a !== undefined, path, { ...text, message: text.message.slice(3) });
    }
    const changes = COMPARISONS[name](a, b);
    return changes.length > 0
      ? changes
      : change(false, path, { message: "is written differently, and means the same" });
  });
}
