/** The config file that `--config` names. */
import { type Failure, failuresOf, OcarinaError, usageError } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { sameJson } from "../../base/json_compare.ts";
import type { Location, Source } from "../../base/source.ts";
import { didYouMean } from "../../base/suggest.ts";
import type { Host } from "../../process/host.ts";
import { isOnPath } from "../../process/spawn.ts";
import type { ServerSpec } from "../protocol/types.ts";
import { type ConfigEntry, entriesByName, entriesOf, readConfigSource } from "./config_file.ts";
import { type ConfiguredServer, serverOfEntry } from "./entry.ts";
import { addSecretsOfServer } from "./entry_secrets.ts";
import { createKeyLocator } from "./key_places.ts";
import { otherProjectOf } from "./locations.ts";

const FORMS_HINT = "servers stand under a key such as mcpServers, servers or mcp_servers";

/** One server of the file. */
export interface ConfigServer {
  name: string;
  /** The entry as it is written, with no variable filled in and no secret masked. */
  fields: Json;
  isDisabled: boolean;
  /** The place of the entry, or of something in it, such as `locate("env", "TOKEN")`. It has no source line. */
  locate(...keys: string[]): Location;
  /** Throws a usage error where the entry is wrong, or needs a variable that is not set. */
  spec(): ServerSpec;
}

/** Reading the file makes the secrets of all its servers known to the redactor. It starts nothing. */
export class ChosenConfig {
  /** In the file's order, the disabled ones too. */
  readonly servers: readonly ConfigServer[];
  readonly #source: Source;
  readonly #entries: ConfigEntry[];
  #locator?: (keys: readonly string[]) => Location;

  /** Throws a usage error where the file is missing or broken, or has no server. */
  constructor(readonly path: string, private readonly host: Host) {
    this.#source = readConfigSource(path);
    const workspace = otherProjectOf(path, host.env);
    this.#entries = entriesOf(this.#source).map((entry) => ({ ...entry, workspace }));
    this.servers = Array.from(entriesByName(this.#entries).values(), (entry) => this.#serverOf(entry));
    if (this.servers.length === 0) {
      throw usageError(`${path} has no server`, { at: this.#locate([]), hint: FORMS_HINT });
    }
  }

  /** The server of that name, also if it is disabled. With `mayBeProgram`, a program's name or path is no error. */
  find(name: string, { mayBeProgram }: { mayBeProgram: boolean }): ServerSpec | undefined {
    const server = this.servers.find((each) => each.name === name);
    if (server) return server.spec();
    if (mayBeProgram && (/[\\/]/.test(name) || isOnPath(name, this.host.env))) return undefined;
    const hint = didYouMean(name, this.servers.map((each) => each.name), "servers");
    throw usageError(`${this.path} has no server named "${name}"`, { hint });
  }

  /** Throws unless the file can stand for its enabled servers: it has one, and no entry hides another. */
  assertUsableAsWhole(): void {
    for (const [name, [first, ...later]] of Map.groupBy(this.#entries, (entry) => entry.name)) {
      // Claude Code itself prefers a project's server to the user's. Other sections are for different clients.
      const hidden = first.keys[0] !== "projects" && later.find(({ fields }) => !sameJson(fields, first.fields));
      if (!hidden) continue;
      const hint = `the other is in line ${this.#locate(first.keys).line}; rename one`;
      throw usageError(`${this.path} has two different servers named "${name}"`, {
        at: this.#locate(hidden.keys),
        hint,
      });
    }
    if (this.servers.some(({ isDisabled }) => !isDisabled)) return;
    throw usageError(`${this.path} has no enabled server: all of them are disabled`, { at: this.servers[0].locate() });
  }

  #locate(keys: readonly string[]): Location {
    this.#locator ??= createKeyLocator(this.#source);
    return this.#locator(keys);
  }

  #serverOf(entry: ConfigEntry): ConfigServer {
    const { host } = this;
    const locate = (...keys: string[]): Location => this.#locate([...entry.keys, ...keys]);
    let server: ConfiguredServer | undefined;
    let failures: Failure[] = [];
    try {
      server = serverOfEntry(entry, host.env);
      addSecretsOfServer(server.spec, host.redactor);
    } catch (error) {
      // A wrong entry matters only once its server is needed.
      failures = failuresOf(error);
    }
    function spec(): ServerSpec {
      if (!server) throw new OcarinaError(failures.map((failure) => ({ ...failure, at: locate() })));
      for (const warning of server.warnings) host.warn(warning);
      return server.spec;
    }
    return { name: entry.name, fields: entry.fields, isDisabled: entry.isDisabled, locate, spec };
  }
}
