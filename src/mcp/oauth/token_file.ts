/** What `login` keeps: one file for each server, in the user's config folder. */
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { writeAtomically } from "../../base/atomic_write.ts";
import { usageError } from "../../base/errors.ts";
import { describeFileError } from "../../base/files.ts";
import type { Env, Host } from "../../process/host.ts";
import { isObject, type Json, tryParseJson } from "../../base/json.ts";

const FORMAT = 1;

/** An access token, and what it was asked for with. */
export interface Token {
  access_token: string;
  /** When to get the next one, in milliseconds since the epoch. */
  renew_at?: number;
  /** The scopes that were asked for, which may be more than were granted. */
  scope?: string;
  /** Where the server said that its metadata is. */
  resource_metadata?: string;
}

/** An OAuth client, as its authorization server knows it. */
export interface Client {
  client_id: string;
  client_secret?: string;
  token_endpoint_auth_method?: string;
}

/** A person's login to one server. */
export interface Login extends Token, Client {
  issuer: string;
  refresh_token?: string;
  /** Whether we registered the client for this login, rather than being given it. */
  dynamic?: boolean;
  /** The callback that was asked for, where any free port would not do. */
  redirect_uri?: string;
}

/** What was found for a server: a login, why its file is of no use, or nothing. */
export interface Kept {
  login?: Login;
  fault?: string;
}

const REQUIRED = ["access_token", "issuer", "client_id"];
const OPTIONAL = [
  "refresh_token",
  "scope",
  "resource_metadata",
  "client_secret",
  "token_endpoint_auth_method",
  "redirect_uri",
];

/** Whether a text can stand in an `Authorization` header. */
export const isSendable = (token: string): boolean => /^[\x21-\x7e]+$/.test(token);

function configFolder(env: Env): string | undefined {
  const windows = process.platform === "win32" && env.APPDATA;
  return env.XDG_CONFIG_HOME || windows || (env.HOME ? join(env.HOME, ".config") : undefined);
}

/** FNV-1a. It only tells names apart, and loading `node:crypto` would slow every run. */
function digest(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const char of text) hash = BigInt.asUintN(64, (hash ^ BigInt(char.charCodeAt(0))) * 0x100000001b3n);
  return hash.toString(16).padStart(16, "0");
}

function isLogin(value: Json, server: string): boolean {
  return isObject(value) && value.format === FORMAT && value.server === server &&
    REQUIRED.every((name) => typeof value[name] === "string") &&
    OPTIONAL.every((name) => value[name] === undefined || typeof value[name] === "string") &&
    (value.renew_at === undefined || typeof value.renew_at === "number") && isSendable(value.access_token as string);
}

const readJson = (path: string): Json => tryParseJson(readFileSync(path, "utf8").replace(/^\ufeff/, "")) ?? null;

function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The token file of the server at a URL. */
export class TokenFile {
  readonly #path?: string;
  /** The URL without its query, which may hold a secret. */
  readonly #server: string;

  constructor(url: string, private readonly host: Host) {
    const { origin, pathname, search, host: authority } = new URL(url), folder = configFolder(host.env);
    this.#server = origin + pathname.replace(/\/+$/, "");
    const name = `${authority.replace(/[^\w.-]/g, "_").slice(0, 100)}-${digest(this.#server + search)}.json`;
    this.#path = folder && join(folder, "ocarina", "tokens", name);
  }

  get path(): string {
    if (this.#path) return this.#path;
    throw usageError("there is no config folder to keep tokens in", { hint: "set HOME or XDG_CONFIG_HOME" });
  }

  /** Reads the file, and makes its secrets known to the redactor. */
  read(): Kept {
    if (!this.#path) return {};
    let value: Json;
    try {
      value = readJson(this.#path);
    } catch (error) {
      const absent = /^(ENOENT|ENOTDIR)$/.test((error as { code?: string }).code ?? "");
      return absent ? {} : { fault: `cannot read the token file ${this.#path}: ${describeFileError(error)}` };
    }
    if (isObject(value) && typeof value.format === "number" && value.format > FORMAT) {
      return { fault: `the token file ${this.#path} has format ${value.format}, of a newer Ocarina` };
    }
    if (!isLogin(value, this.#server)) return { fault: `the token file ${this.#path} is damaged` };
    const login = value as unknown as Login;
    for (const secret of [login.access_token, login.refresh_token, login.client_secret]) {
      if (secret) this.host.redactor.add(secret, "an OAuth token");
    }
    return { login };
  }

  /** The servers at this origin that have a login. `?…` stands for a query, which is not kept. */
  neighbours(): string[] {
    if (!this.#path) return [];
    const folder = dirname(this.#path), { origin } = new URL(this.#server);
    const found = orNothing(() => readdirSync(folder))?.filter((name) => name.endsWith(".json")).flatMap((name) => {
      const path = join(folder, name), value = orNothing(() => readJson(path));
      const server = isObject(value) && value.server;
      if (typeof server !== "string" || URL.parse(server)?.origin !== origin) return [];
      return new TokenFile(server, this.host).path === path ? server : `${server}?…`;
    });
    return [...new Set(found)].sort();
  }

  /** The temporary files of writes that were killed. They hold tokens too. */
  leftovers(): string[] {
    if (!this.#path) return [];
    const folder = dirname(this.#path), start = `.${basename(this.#path)}`.slice(0, 64);
    const names = orNothing(() => readdirSync(folder))?.filter((name) => name.startsWith(start)) ?? [];
    // A long name is cut in a temporary one, which may then be that of another server at this host.
    return names.map((name) => join(folder, name)).filter((path) => {
      const value = orNothing(() => readJson(path));
      return path.includes(basename(this.#path!)) || (isObject(value) && value.server === this.#server);
    });
  }

  /** Replaces the file. Call it under {@link locked}. */
  write(login: Login): void {
    const text = JSON.stringify({ format: FORMAT, server: this.#server, ...login }, null, 2);
    writeAtomically(this.path, `${text}\n`, { mode: 0o600 });
    for (const path of this.leftovers()) orNothing(() => rmSync(path));
  }

  /** Removes the file. Call it under {@link locked}. */
  remove(): void {
    try {
      for (const path of [this.path, ...this.leftovers()]) rmSync(path, { force: true });
    } catch (error) {
      throw usageError(`cannot remove ${this.path}: ${describeFileError(error)}`);
    }
  }

  /** Does something while no other run changes the file. */
  async locked<T>(work: () => T | Promise<T>): Promise<T> {
    return await (await import("./file_lock.ts")).withLock(`${this.path}.lock`, this.host.clock, work);
  }
}
