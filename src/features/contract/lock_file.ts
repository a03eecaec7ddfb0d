/** The lock file. Each version adds to the format of Go Ocarina, which has no version and only tools. */
import { messageOf, usageError } from "../../base/errors.ts";
import { MIB, readSource } from "../../base/files.ts";
import { visibleJson } from "../../base/invisible.ts";
import { getOwn, isObject, type Json, type JsonObject, parseJson, sortedJson, textOf } from "../../base/json.ts";
import type { Span } from "../../base/source.ts";
import { isTooDeep, MAX_MESSAGE_DEPTH } from "../../mcp/protocol/messages.ts";
import { type Contract, createContract, fieldsIn, LOCK_VERSION, LOCKED_KINDS, type LockVersion } from "./lock_form.ts";

const MAX_FILE_SIZE = 256 * MIB;

/** A definition lies no deeper in a lock than in the message that it came in. */
const TOO_DEEP = `it nests deeper than the limit of ${MAX_MESSAGE_DEPTH} levels`;

/** The top-level key of each list. Under it come a server's name, then an item's. */
const SECTIONS = { tools: "servers", prompts: "prompts", resource_templates: "resourceTemplates" };

export interface Lock {
  version: LockVersion;
  servers: ReadonlyMap<string, Contract>;
  /** In the lock of a config: the digest of each server's entry. */
  configEntries: ReadonlyMap<string, string>;
}

export function lockText({ servers, configEntries }: Omit<Lock, "version">): string {
  const instructions = Array.from(servers, ([server, contract]) => [server, contract.instructions ?? ""]);
  const lock: JsonObject = { version: LOCK_VERSION, instructions: Object.fromEntries(instructions) };
  if (configEntries.size > 0) lock.configEntries = Object.fromEntries(configEntries);
  for (const kind of LOCKED_KINDS) {
    // In Go Ocarina's format, every tool has a description.
    const defaults = kind === "tools" ? { description: "" } : {};
    const itemsOf = (contract: Contract): JsonObject =>
      Object.fromEntries([...contract[kind]].map(([name, form]) => [name, { ...defaults, ...form }]));
    lock[SECTIONS[kind]] = Object.fromEntries([...servers].map(([server, contract]) => [server, itemsOf(contract)]));
  }
  return `${visibleJson(sortedJson(lock, "  "))}\n`;
}

function expectObject(value: Json | undefined, where: string): JsonObject {
  if (isObject(value)) return value;
  throw new Error(`${where} is ${value === undefined ? "missing" : "not an object"}`);
}

function parseDefinition(item: Json | undefined, fields: readonly string[], where: string): JsonObject {
  const definition = expectObject(item, where);
  for (const [field, value] of Object.entries(definition)) {
    if (!fields.includes(field)) throw new Error(`${where} has the key "${field}"`);
    const mustBeObject = field.endsWith("Schema") && value !== null && typeof value !== "boolean";
    if (mustBeObject) expectObject(value, `${where}.${field}`);
  }
  return definition;
}

function expectText(value: Json | undefined, where: string): string {
  if (typeof value === "string") return value;
  throw new Error(`${where} is ${value === undefined ? "missing" : "not a string"}`);
}

/** The top-level keys that each have every server's name under them. */
function sectionsIn(version: LockVersion): string[] {
  if (version === 0) return [SECTIONS.tools];
  return version === 1 ? Object.values(SECTIONS) : [...Object.values(SECTIONS), "instructions"];
}

function parseServer(lock: JsonObject, server: string, version: LockVersion): Contract {
  const sections = sectionsIn(version);
  const partIn = (section: string): Json | undefined => getOwn(lock[section] as JsonObject, server);
  const instructions = sections.includes("instructions") ? partIn("instructions") : "";
  return createContract((kind) => {
    if (!sections.includes(SECTIONS[kind])) return [];
    const where = `${SECTIONS[kind]}.${server}`;
    // A lock without a version may have the fields of version 1, which are then not compared.
    const fields = fieldsIn(version === 0 ? 1 : version, kind);
    const items = Object.entries(expectObject(partIn(SECTIONS[kind]), where));
    return items.map(([name, item]) => [name, parseDefinition(item, fields, `${where}.${name}`)]);
  }, expectText(instructions, `instructions.${server}`));
}

function parseLock(lock: Json, version: LockVersion): Lock {
  if (!isObject(lock)) throw new Error("it is not a JSON object");
  const sections = sectionsIn(version);
  const names = new Set(sections.flatMap((section) => Object.keys(expectObject(lock[section], `"${section}"`))));
  const knownKeys = ["version", ...sections, ...version >= 2 ? ["configEntries"] : []];
  const unknownKey = Object.keys(lock).find((key) => !knownKeys.includes(key));
  if (unknownKey !== undefined) throw new Error(`it has the key "${unknownKey}"${version ? "" : " and no version"}`);
  const digests = Object.entries(expectObject(lock.configEntries ?? {}, '"configEntries"'));
  return {
    version,
    servers: new Map([...names].map((server) => [server, parseServer(lock, server, version)])),
    configEntries: new Map(digests.map(([server, digest]) => [server, expectText(digest, `configEntries.${server}`)])),
  };
}

function versionOf(json: Json, path: string): LockVersion {
  if (!isObject(json) || json.version === undefined) return 0;
  const version = Number(textOf(json.version));
  if (version === 1 || version === LOCK_VERSION) return version;
  const found = `${path} has the format version ${sortedJson(json.version)}`;
  const hint = "use the Ocarina that wrote it, or delete it and write it again with ocarina lock";
  throw usageError(`${found}, and this Ocarina reads 1 and ${LOCK_VERSION}`, { hint });
}

/** Throws a usage error if the lock is damaged, or has a later version. */
export function readLock(path: string): Lock {
  const source = readSource(path, MAX_FILE_SIZE);
  const hint = "restore it from version control, or write it again with ocarina lock";
  const damaged = (why: string, span?: Span) => usageError(`${path} is not a usable lock: ${why}`, { span, hint });
  const start = source.text.search(/^<{7} /m);
  if (start >= 0) throw damaged("it contains a merge conflict", { source, start, end: start + 7 });
  if (source.text.trim() === "") throw damaged("it is empty");
  let json: Json;
  try {
    json = parseJson(source.text);
  } catch (error) {
    throw damaged(error instanceof RangeError ? TOO_DEEP : `it is not JSON (${messageOf(error)})`);
  }
  if (isTooDeep(source.text, json)) throw damaged(TOO_DEEP);
  const version = versionOf(json, path);
  try {
    return parseLock(json, version);
  } catch (error) {
    throw damaged(messageOf(error));
  }
}
