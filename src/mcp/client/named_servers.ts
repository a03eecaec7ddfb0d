/** Servers by name, from the config files of MCP clients. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf, usageError } from "../../base/errors.ts";
import { readSource } from "../../base/files.ts";
import type { Env } from "../../process/host.ts";
import { getOwn, isObject, type Json, type JsonObject, parseJson, textOf } from "../../base/json.ts";
import { didYouMean } from "../../base/suggest.ts";
import { spellsTrue } from "../../base/text.ts";
import type { AuthSpec, ServerSpec } from "../protocol/types.ts";

/** Whether a word is an HTTP address rather than a command or a name. */
export function isUrl(word: string): boolean {
  return /^https?:\/\//i.test(word);
}

/** An `auth` block, of a rondo or of a config, with its values as texts. */
export function authFrom(fields: Readonly<Record<string, string | undefined>>): AuthSpec {
  return {
    clientId: fields.client_id,
    clientSecret: fields.client_secret,
    privateKey: fields.private_key,
    algorithm: fields.algorithm,
    clientMetadataUrl: fields.client_metadata_url,
    scope: fields.scope,
    issuer: fields.issuer,
    interactive: spellsTrue(fields.interactive ?? ""),
  };
}

function configPaths(env: Env): string[] {
  const home = env.HOME ?? env.USERPROFILE;
  const desktop = [
    ...(home ? [join(home, "Library", "Application Support")] : []),
    env.APPDATA,
    env.XDG_CONFIG_HOME ?? (home && join(home, ".config")),
  ].map((folder) => folder && join(folder, "Claude", "claude_desktop_config.json"));
  return [".mcp.json", home && join(home, ".mcp.json"), ...desktop, ".vscode/mcp.json", ".cursor/mcp.json"]
    .filter((path): path is string => !!path && existsSync(path));
}

/** Editors allow comments and trailing commas in these files. */
function serversIn(path: string): JsonObject {
  const { text } = readSource(path);
  const keepString = (_match: string, string?: string): string => string ?? "";
  const plain = text.replace(/("(?:[^"\\\n]|\\.)*")|\/\/.*|\/\*[^]*?(?:\*\/|$)/g, keepString)
    .replace(/("(?:[^"\\\n]|\\.)*")|,(?=\s*[\]}])/g, keepString);
  let config: Json;
  try {
    config = plain.trim() === "" ? {} : parseJson(plain);
  } catch (error) {
    // The parser's message may quote the file, and with it a token.
    throw usageError(`${path} is not valid JSON: ${messageOf(error).replace(/["'][^]*/, "…")}`);
  }
  const servers = isObject(config) ? config.mcpServers ?? config.servers : undefined;
  return isObject(servers) ? servers : {};
}

function substitute(value: Json | undefined, env: Env, where: string): string {
  const known: Env = { workspaceFolder: process.cwd(), userHome: env.HOME ?? env.USERPROFILE, ...env };
  return textOf(value ?? null).replace(/\$\{(?:env:)?([^}]*?)(?::-([^}]*))?\}/g, (written, name, fallback) => {
    const found = Object.hasOwn(known, name) ? known[name] : undefined;
    const text = found || (fallback ?? found);
    if (text !== undefined) return text;
    throw usageError(`${where} needs ${written}, which is not set`, { hint: "set it, or write ${NAME:-default}" });
  });
}

function specOf(name: string, entry: Json, env: Env, path: string): ServerSpec {
  const where = `the server "${name}" in ${path}`;
  if (!isObject(entry) || !(entry.command || entry.url)) throw usageError(`${where} has neither a command nor a url`);
  const text = (value: Json | undefined): string => substitute(value, env, where);
  const texts = (field: string): Record<string, string> | undefined => {
    const map = entry[field] ?? undefined;
    if (map !== undefined && !isObject(map)) {
      throw usageError(`${where} must have a map of names to values under ${field}`);
    }
    return map && Object.fromEntries(Object.entries(map).map(([key, value]) => [key, text(value)]));
  };
  if (!entry.command) {
    // Other clients have an `auth` too, with other keys.
    const auth = isObject(entry.auth) && entry.auth.client_id !== undefined ? texts("auth") : undefined;
    const transport = (entry.type ?? entry.transport) === "sse" ? "sse" : "http";
    return { name, transport, url: text(entry.url), headers: texts("headers"), auth: auth && authFrom(auth) };
  }
  if (!Array.isArray(entry.args ?? [])) throw usageError(`${where} has args that are not a list`);
  const args = (entry.args as Json[] | undefined ?? []).map(text);
  return {
    name,
    transport: "stdio",
    command: text(entry.command),
    args,
    env: texts("env"),
    cwd: text(entry.cwd) || undefined,
  };
}

/** The server of that name in the first config that has it. With `required`, a name that none has is a mistake. */
export function namedServer(name: string, env: Env, required: boolean): ServerSpec | undefined {
  if (!required && /[\\/]/.test(name)) return undefined;
  const paths = configPaths(env);
  const names: string[] = [];
  for (const path of paths) {
    const servers = serversIn(path);
    const entry = getOwn(servers, name);
    if (entry !== undefined) return specOf(name, entry, env, path);
    names.push(...Object.keys(servers));
  }
  if (!required) return undefined;
  const hint = /\s/.test(name)
    ? "to start a program, write server: {command: PROGRAM, args: [...]}"
    : names.length > 0
    ? didYouMean(name, names, "configured servers")
    : "no .mcp.json, ~/.mcp.json, Claude Desktop, .vscode/mcp.json or .cursor/mcp.json config has any server";
  throw usageError(`no server named "${name}" is configured`, { hint });
}
