/** How one tool, prompt or resource template changed. */
import { getOwn, isObject, type Json, type JsonObject, objectOrEmpty, sortedJson } from "../../base/json.ts";
import { sameJson } from "../../base/json_compare.ts";
import { type Change, describeChange, pathSegment } from "../../schema/compare/change.ts";
import { schemaChanges } from "../../schema/compare/schema_changes.ts";
import { promptSchema } from "../../schema/prompt.ts";

type ChangedField = { name: string; was: Json | undefined; now: Json | undefined };

function changedFields(before: Json | undefined, after: Json | undefined): ChangedField[] {
  const [a, b] = [before, after].map(objectOrEmpty);
  // Comparing the texts is much faster, and settles nearly every field.
  return Object.keys({ ...a, ...b }).map((name) => ({ name, was: getOwn(a, name), now: getOwn(b, name) }))
    .filter(({ was, now }) => JSON.stringify(was) !== JSON.stringify(now) && !sameJson(was, now));
}

/** The value with which each hint promises something. Without it, the specification assumes the worst. */
const PROMISES: JsonObject = { destructiveHint: false, idempotentHint: true, openWorldHint: false };

function isBreakingHint({ name, was, now }: ChangedField): boolean {
  // Clients run a read-only tool without asking, so gaining this hint matters as much as losing it.
  if (name === "readOnlyHint") return (was === true) !== (now === true);
  return was !== undefined && was === getOwn(PROMISES, name);
}

function isBreakingExecution({ name, was = "forbidden", now = "forbidden" }: ChangedField): boolean {
  return name === "taskSupport" && was !== now && now !== "optional";
}

/** Compares `annotations`, `execution` or `_meta` field by field. Short, harmless additions share one line. */
function settingChanges(settings: ChangedField, isBreaking: (field: ChangedField) => boolean): Change[] {
  const { name: path, was, now } = settings;
  const changes: Change[] = [];
  const added: string[] = [];
  for (const field of changedFields(was, now)) {
    const text = describeChange(field.name, field.was, field.now);
    if (isBreaking(field)) {
      if (field.name === "readOnlyHint" && field.now === true) text.message += ", so clients may run it without asking";
      changes.push({ verdict: "breaking", path, ...text });
    } else if (field.was === undefined && text.now === undefined) added.push(`${field.name} ${sortedJson(field.now!)}`);
    else changes.push({ verdict: "compatible", path, ...text });
  }
  if (added.length > 0) changes.push({ verdict: "compatible", path, message: `now has ${added.join(", ")}` });
  return changes;
}

function fieldChanges(field: ChangedField, path: string): Change[] {
  const { name, was, now } = field;
  if (name === "inputSchema") return schemaChanges(was ?? true, now ?? true, "input", path);
  if (name === "arguments") return schemaChanges(promptSchema(was), promptSchema(now), "input", path);
  if (name === "annotations") return settingChanges(field, isBreakingHint);
  if (name === "execution") return settingChanges(field, isBreakingExecution);
  if (name === "_meta" && isObject(was ?? {}) && isObject(now ?? {})) return settingChanges(field, () => false);
  if (name === "outputSchema") {
    if (was === undefined) return [{ verdict: "compatible", path, message: "was added" }];
    if (now === undefined) return [{ verdict: "breaking", path, message: "was removed" }];
    return schemaChanges(was, now, "output", path);
  }
  // The path already names the field.
  const text = describeChange("", was, now);
  const verdict = name === "mimeType" && was !== undefined ? "breaking" : "compatible";
  return [{ verdict, path, ...text, message: text.message.trimStart() }];
}

/** The changes between two locked forms of a definition. Each field that differs gives at least one. */
export function definitionChanges(was: JsonObject, now: JsonObject): Change[] {
  return changedFields(was, now).flatMap((field) => {
    const path = pathSegment(field.name).replace(/^\./, "");
    const changes = fieldChanges(field, path);
    if (changes.length > 0) return changes;
    return { verdict: "compatible", path, message: "is written differently, and means the same" };
  });
}
