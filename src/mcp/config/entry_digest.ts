/** What a lock keeps of a config's entry: enough to see that it changed, and nothing that could be read back. */
import { createHash } from "node:crypto";
import { isObject, type Json, objectOrEmpty, sortedJson, textOf } from "../../base/json.ts";
import { isSecretName } from "../../secrets/names.ts";
import { findShapes } from "../../secrets/shapes.ts";

/** Editors write these as a server is turned off and on again. */
const SWITCHES = new Set(["disabled", "enabled"]);

/** `--token=X`, `?key=X` or `TOKEN=X`. The word may be a script, so the value ends at a space. */
const ASSIGNMENT = /(?<=^|[?&\s])([\w-]+)(=)([^&;\s]+)/g;
const HEADER = /^([\w-]+)(:)(?!\/\/)(.+)/;

/** Which variable a secret comes from is no secret, and another variable may give the server another secret. */
const variablesIn = (text: string): string => text.match(/\$\{[^{}]*\}|\{(?:env|file):[^{}]*\}|^\$\w+$/g)?.join() ?? "";

function withoutTokens(word: string): string {
  let kept = "";
  let keptUpTo = 0;
  for (const { start, end } of findShapes(word).sort((a, b) => a.start - b.start)) {
    kept += word.slice(keptUpTo, start) + variablesIn(word.slice(start, end));
    keptUpTo = Math.max(keptUpTo, end);
  }
  return kept + word.slice(keptUpTo);
}

function wordWithoutSecrets(word: string, previous: string): string {
  const followsSecretFlag = /^--?[\w-]+$/.test(previous) && isSecretName(previous) && !word.startsWith("-");
  if (followsSecretFlag) return variablesIn(word);
  const withoutValue = (pair: string, name: string, separator: string, value: string): string =>
    isSecretName(name) ? name + separator + variablesIn(value) : pair;
  return withoutTokens(word).replace(ASSIGNMENT, withoutValue).replace(HEADER, withoutValue);
}

/**
 * A weak password could be guessed from a digest, and a new token is no change. This goes by the entry alone: the
 * redactor also goes by the environment and the disk, which differ between a laptop and CI.
 */
function withoutSecrets(value: Json | undefined, key: string): Json {
  if (isObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, withoutSecrets(item, name)]));
  }
  if (Array.isArray(value)) {
    return value.map((item, index) =>
      typeof item === "string" ? wordWithoutSecrets(item, textOf(value[index - 1] ?? "")) : withoutSecrets(item, key)
    );
  }
  // Codex's `bearer_token_env_var` has the name of a variable.
  if (isSecretName(key) && !key.endsWith("_env_var")) return variablesIn(String(value));
  return typeof value === "string" ? wordWithoutSecrets(value, "") : value ?? null;
}

/** It does not depend on the order of keys, on comments, or on what the entry's variables stand for. */
export function entryDigest(fields: Json): string {
  const kept = Object.entries(objectOrEmpty(fields)).filter(([name]) => !SWITCHES.has(name));
  const text = sortedJson(withoutSecrets(Object.fromEntries(kept), ""));
  return `sha256:${createHash("sha256").update(text).digest("hex")}`;
}
