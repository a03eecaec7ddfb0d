/** What version 2 keeps in a baseline beside the output: the parts of a result that a model reads, and the output lacks. */
import { createHash } from "node:crypto";
import { isObject, type Json, type JsonObject, objectsIn, tryParseJson } from "../../../base/json.ts";
import { sameJson } from "../../../base/json_compare.ts";
import { contentBlocks, wrappedResult } from "../../../mcp/protocol/result_text.ts";
import type { SnapshotRules } from "../../../language/plan.ts";
import type { Baseline } from "../../../language/yaml/edit_results.ts";
import type { Redactor } from "../../../secrets/redactor.ts";
import type { Mismatch } from "./compare.ts";
import { compareMasked } from "./compare_masked.ts";

/** The base64 of an image, a sound, or a resource's part. */
function binaryOf({ type, data, blob, resource }: JsonObject): string | undefined {
  const base64 = type === "image" || type === "audio" ? data : (isObject(resource) ? resource.blob : blob);
  return typeof base64 === "string" ? base64 : undefined;
}

function digestOf(block: JsonObject): string | undefined {
  const base64 = binaryOf(block);
  if (base64 === undefined) return undefined;
  const { mimeType } = isObject(block.resource) ? block.resource : block;
  const hash = createHash("sha256").update(Buffer.from(base64, "base64")).digest("hex");
  return `[${typeof mimeType === "string" ? mimeType : "binary"} sha256:${hash}]`;
}

/** A digest of each binary block and, where the output is the structured content, each block that says something else. */
export function contentBesideOutput(result: JsonObject): string[] {
  const structured = result.structuredContent ?? undefined;
  if (structured === undefined) {
    return [...objectsIn(result.content), ...objectsIn(result.contents)].flatMap((block) => digestOf(block) ?? []);
  }
  const texts = contentBlocks(result);
  return objectsIn(result.content).flatMap((block, index) => {
    const { text } = texts[index];
    return digestOf(block) ?? (sameJson(structured, tryParseJson(text)) ? [] : text);
  });
}

const spells = (text: string, value: Json): boolean => text === value || sameJson(value, tryParseJson(text));

/** Python's SDKs repeat the value of an output `{"result": …}`: whole in one block, or in a block for each item. */
function formOfRepeat(output: string, content: readonly string[]): "whole" | "items" | undefined {
  const value = wrappedResult(tryParseJson(output));
  if (value === undefined) return undefined;
  if (content.length === 1 && spells(content[0], value)) return "whole";
  if (!Array.isArray(value) || value.length !== content.length) return undefined;
  return value.every((item, index) => spells(content[index], item)) ? "items" : undefined;
}

/** Each block is compared by itself, so that `ignore` works on one that is JSON. */
export function compareContent(
  { text: storedOutput, content: stored = [], exact }: Baseline,
  { text: output, content }: { text: string; content: readonly string[] },
  rules: SnapshotRules,
  redactor: Redactor,
): Mismatch | undefined {
  // A repeat differs only where the output does, and the paths under `ignore`, which begin with `result`, miss it.
  const form = rules.ignore.length > 0 ? formOfRepeat(output, content) : undefined;
  if (form && form === formOfRepeat(storedOutput, stored)) return undefined;
  if (stored.length !== content.length) {
    const describe = (texts: readonly string[]): string => texts.length > 0 ? texts.join("\n") : "(no such content)";
    return { expected: describe(stored), actual: describe(content) };
  }
  for (const [index, text] of content.entries()) {
    const difference = compareMasked({ text: stored[index], exact }, { text, isPlainText: true }, rules, redactor);
    if (difference) return difference;
  }
}
