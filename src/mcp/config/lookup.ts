/** Finds a server by its name in the config files of MCP clients. */
import { attempt, type Failure, failuresOf, OcarinaError, usageError } from "../../base/errors.ts";
import { encodingOf, readBytes } from "../../base/files.ts";
import { type Json, sortedJson } from "../../base/json.ts";
import { didYouMean } from "../../base/suggest.ts";
import type { Env, Host } from "../../process/host.ts";
import { isOnPath } from "../../process/spawn.ts";
import { addSecrets } from "../../secrets/command_words.ts";
import type { ServerSpec } from "../protocol/types.ts";
import { ChosenConfig } from "./chosen_config.ts";
import { type ConfigEntry, isToml, readConfigFile } from "./config_file.ts";
import { serverOfEntry } from "./entry.ts";
import { type ConfigLocation, configLocations } from "./locations.ts";

/** A file's servers, or why it gave none. */
type Config = ConfigLocation & { entries: Map<string, ConfigEntry>; problem?: Failure };

type Lookup = { spec?: ServerSpec; warnings: string[] };

/** With `mayBeProgram`, a name that no config has is no error. */
type LookupOptions = { mayBeProgram: boolean };

function readConfig(location: ConfigLocation): Config {
  try {
    return { ...location, entries: readConfigFile(location.path) };
  } catch (error) {
    return { ...location, entries: new Map(), problem: failuresOf(error)[0] };
  }
}

/** Whether a file that cannot be parsed has the name where a key could be. It is unknown for one that cannot be read. */
function mentions(path: string, name: string): boolean | undefined {
  const bytes = attempt(() => readBytes(path));
  if (!bytes) return undefined;
  const text = new TextDecoder(encodingOf(bytes).replace("-bom", "")).decode(bytes);
  const quoted = name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const afterKey = isToml(path) ? String.raw`[\].=]|$` : String.raw`[:={]|$`;
  return new RegExp(String.raw`(?<![\w/-])${quoted}["'”]?[ \t]*(?:${afterKey})`, "m").test(text);
}

/** An entry that cannot be expanded is like no other. */
function isSameServer(spec: ServerSpec, other: ConfigEntry, env: Env): boolean {
  const textOfSpec = (each: ServerSpec): string => sortedJson({ ...each, secrets: undefined } as unknown as Json);
  return attempt(() => textOfSpec(serverOfEntry(other, env).spec)) === textOfSpec(spec);
}

function unknownServerError(name: string, configs: Config[]): OcarinaError {
  const names = new Set(configs.flatMap(({ entries }) => [...entries.keys()]));
  const notes = configs.flatMap(({ problem }) => problem ? { label: "not read", text: problem.message } : []);
  let hint = "no config of an MCP client, such as .mcp.json or ~/.claude.json, has any server";
  if (names.size > 0) hint = didYouMean(name, names, "configured servers");
  if (/\s/.test(name)) hint = "to start a program, write server: {command: PROGRAM, args: [...]}";
  return usageError(`no server named "${name}" is configured`, { hint, notes });
}

function lookUp(name: string, configs: Config[], env: Env, { mayBeProgram }: LookupOptions): Lookup {
  const warnings: string[] = [];
  for (const [index, { path, entries, problem, beatsPrograms }] of configs.entries()) {
    const entry = entries.get(name);
    const isMentioned = problem && mentions(path, name);
    if (problem && isMentioned === undefined) warnings.push(`a config was not searched: ${problem.message}`);
    if (!entry && !isMentioned) continue;
    // A command line that starts a program must not come to test another server because some editor was set up.
    if (mayBeProgram && !beatsPrograms && isOnPath(name, env)) {
      const advice = "give the program's path, or copy the entry to .mcp.json";
      return { warnings: [...warnings, `"${name}" starts the program on PATH, not the server in ${path}; ${advice}`] };
    }
    if (!entry) throw new OcarinaError([problem!]);
    const { spec, warnings: ofEntry } = serverOfEntry(entry, env);
    const others = configs.slice(index + 1).flatMap((later) => later.entries.get(name) ?? []);
    const hidden = others.filter((other) => !isSameServer(spec, other, env)).map((other) => other.path);
    if (hidden.length > 0) {
      warnings.push(`the server "${name}" is taken from ${path}, and is different in ${hidden.join(" and ")}`);
    }
    return { spec, warnings: [...warnings, ...ofEntry] };
  }
  if (!mayBeProgram) throw unknownServerError(name, configs);
  return { warnings };
}

/** Each data row asks for its servers again, so the files are read once, and each name is looked up once. */
const caches = new WeakMap<Env, { configs: Config[]; lookups: Map<string, Lookup> }>();

function cachedLookup(name: string, env: Env, options: LookupOptions): Lookup {
  const cache = caches.get(env) ?? { configs: configLocations(env).map(readConfig), lookups: new Map() };
  caches.set(env, cache);
  const key = `${options.mayBeProgram} ${name}`;
  const lookup = cache.lookups.get(key) ?? lookUp(name, cache.configs, env, options);
  cache.lookups.set(key, lookup);
  return lookup;
}

const chosenConfigs = new WeakMap<Env, ChosenConfig>();

/** From now on, this file takes the place of all the usual ones. It is read once, since it may be a pipe. */
export function chooseConfig(path: string, host: Host): ChosenConfig {
  if (!chosenConfigs.has(host.env)) chosenConfigs.set(host.env, new ChosenConfig(path, host));
  return chosenConfigs.get(host.env)!;
}

/** The server of that name in the first config that has it. */
export function findConfiguredServer(name: string, host: Host, options: LookupOptions): ServerSpec | undefined {
  const chosen = chosenConfigs.get(host.env);
  if (chosen) return chosen.find(name, options);
  if (options.mayBeProgram && /[\\/]/.test(name)) return undefined;
  const { spec, warnings } = cachedLookup(name, host.env, options);
  // The spinner shows a server's arguments before it is connected to.
  addSecrets(spec?.secrets ?? [], host.redactor);
  for (const warning of warnings) host.warn(warning);
  return spec;
}
