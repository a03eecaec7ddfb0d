/** The lock file. Version 1 adds to the format of Go Ocarina, which has no version and holds tools only. */
import { messageOf, usageError } from "../../base/errors.ts";
import { MIB, readSource } from "../../base/files.ts";
import { getOwn, isObject, type Json, type JsonObject, parseJson, sortedJson, textOf } from "../../base/json.ts";
import type { Definitions } from "../../mcp/client/catalog.ts";
import { type Contract, LOCKED_FIELDS, LOCKED_KINDS, type LockedKind } from "./lock_form.ts";

const VERSION = 1;

/** The top-level key of each list. Under it come a server's name, then an item's. */
const SECTIONS: Record<LockedKind, string> = {
  tools: "servers",
  prompts: "prompts",
  resource_templates: "resourceTemplates",
};

/** A lock that was read. */
export interface Lock {
  servers: ReadonlyMap<string, Contract>;
  /** It has no version, so it holds the description and the input schema of each tool, and no more. */
  legacy: boolean;
}

/** The text of a lock. */
export function lockText(servers: ReadonlyMap<string, Contract>): string {
  const lock: JsonObject = { version: VERSION };
  for (const kind of LOCKED_KINDS) {
    lock[SECTIONS[kind]] = Object.fromEntries([...servers].map(([server, contract]) => [
      server,
      Object.fromEntries(
        [...contract[kind]].map(([name, form]) => [name, kind === "tools" ? { description: "", ...form } : form]),
      ),
    ]));
  }
  return `${sortedJson(lock, "  ")}\n`;
}

function parseLock(lock: Json): Lock {
  if (!isObject(lock)) throw new Error("it is not a JSON object");
  const legacy = lock.version === undefined;
  const objectAt = (value: Json | undefined, where: string): JsonObject => {
    if (isObject(value)) return value;
    throw new Error(`${where} is ${value === undefined ? "missing" : "not an object"}`);
  };
  const definitionAt = (kind: LockedKind, item: Json | undefined, where: string): JsonObject => {
    for (const [field, value] of Object.entries(objectAt(item, where))) {
      if (!LOCKED_FIELDS[kind].some((each) => each === field)) throw new Error(`${where} has the key "${field}"`);
      if (field.endsWith("Schema") && value !== null && typeof value !== "boolean") {
        objectAt(value, `${where}.${field}`);
      }
    }
    return item as JsonObject;
  };
  const tools = objectAt(lock.servers, '"servers"');
  const known = legacy ? ["servers"] : ["version", ...Object.values(SECTIONS)];
  const stranger = Object.keys(lock).find((key) => !known.includes(key));
  if (stranger !== undefined) throw new Error(`it has the key "${stranger}"${legacy ? " and no version" : ""}`);
  const list = (kind: LockedKind, server: string): Definitions => {
    if (legacy && kind !== "tools") return new Map();
    const where = `${SECTIONS[kind]}.${server}`;
    const items = objectAt(getOwn(objectAt(lock[SECTIONS[kind]], `"${SECTIONS[kind]}"`), server), where);
    return new Map(Object.entries(items).map(([name, item]) => [name, definitionAt(kind, item, `${where}.${name}`)]));
  };
  const names = Object.keys(legacy ? tools : Object.assign({}, ...Object.values(SECTIONS).map((key) => lock[key])));
  const contracts = names.map((name): [string, Contract] => [
    name,
    {
      tools: list("tools", name),
      prompts: list("prompts", name),
      resource_templates: list("resource_templates", name),
    },
  ]);
  return { servers: new Map(contracts), legacy };
}

/** Reads a lock. One that is damaged, or of a later version, is a mistake. */
export function readLock(path: string): Lock {
  const source = readSource(path, 256 * MIB);
  const damaged = (why: string, at?: number): Error =>
    usageError(`${path} is not a usable lock: ${why}`, {
      span: at === undefined ? undefined : { source, start: at, end: at + 7 },
      hint: "restore it from version control, or write it anew with ocarina lock",
    });
  const conflict = /^<{7} /m.exec(source.text);
  if (conflict) throw damaged("it holds a merge conflict", conflict.index);
  if (source.text.trim() === "") throw damaged("it is empty");
  let json: Json;
  try {
    json = parseJson(source.text);
  } catch (error) {
    throw damaged(`it is not JSON (${messageOf(error)})`);
  }
  if (isObject(json) && json.version !== undefined && Number(textOf(json.version)) !== VERSION) {
    throw usageError(`${path} has the format version ${sortedJson(json.version)}, and this Ocarina reads ${VERSION}`, {
      hint: "use the Ocarina that wrote it, or delete it and write it anew with ocarina lock",
    });
  }
  try {
    return parseLock(json);
  } catch (error) {
    throw damaged(messageOf(error));
  }
}
