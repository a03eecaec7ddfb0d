/** Checks a registry's `server.json` or an MCPB `manifest.json` against its format, and against the live server. */
import { basename } from "node:path";
import { usageError } from "../../../base/errors.ts";
import { MIB, readSource } from "../../../base/files.ts";
import { isObject, type Json, type JsonObject, objectsIn, textOf, tryParseJson } from "../../../base/json.ts";
import { type JsonPath, pathText } from "../../../base/json_compare.ts";
import type { Location } from "../../../base/source.ts";
import { parseJsonc } from "../../../mcp/config/jsonc.ts";
import { createKeyLocator } from "../../../mcp/config/key_places.ts";
import { findViolations } from "../../../schema/validate.ts";
import type { SchemaViolation } from "../../../schema/violation.ts";
import type { Definition, Definitions } from "../definitions.ts";
import type { Finding, Inspection } from "../finding.ts";
import { mcpbSchema, PATTERN_NAMES, SERVER_JSON } from "./formats.ts";

function isMcpb(fields: JsonObject, path: string): boolean {
  if (fields.manifest_version !== undefined || fields.dxt_version !== undefined) return true;
  if (fields.packages !== undefined || fields.remotes !== undefined) return false;
  return basename(path) === "manifest.json" || isObject(fields.server);
}

function reasonOf({ keyword, expected, actual, message }: SchemaViolation): string {
  if (keyword === "pattern") {
    return `is ${JSON.stringify(actual)}, which is not ${PATTERN_NAMES.get(textOf(expected!))}`;
  }
  if (keyword === "maxLength") return `is longer than ${expected} characters`;
  if (keyword === "minLength") return "is empty";
  return keyword === "false" ? "is not a field of this format" : message;
}

export class Manifest {
  readonly #fields: JsonObject;
  readonly #isMcpb: boolean;
  readonly #isPlainJson: boolean;
  readonly #locator: (keys: string[]) => Location;

  /** A file that is not a JSON object is a usage error. */
  constructor(private readonly path: string) {
    const source = readSource(path, MIB);
    const fields = parseJsonc(source);
    if (!isObject(fields) || source.text.trim() === "") {
      throw usageError(`${path} is not a JSON object`, {
        hint: "--manifest takes a server.json or an MCPB manifest.json",
      });
    }
    this.#fields = fields;
    this.#isMcpb = isMcpb(fields, path);
    this.#isPlainJson = tryParseJson(source.text) !== undefined;
    this.#locator = createKeyLocator(source);
  }

  async inspect(live: Definitions): Promise<Inspection> {
    const findings = [...await this.#formatFindings(), ...this.#versionFindings(live)];
    const lists = this.#isMcpb ? ["tools", "prompts"] as const : [];
    const ofLists = lists.flatMap((key) => this.#listFindings(key, live[key]));
    return { ids: ["manifest-format", "manifest-mismatch"], findings: [...findings, ...ofLists] };
  }

  #locate(path: JsonPath): Location {
    return this.#locator(path.map(String));
  }

  #mismatch(name: string, path: JsonPath, message: string): Finding {
    return { id: "manifest-mismatch", name, message, at: this.#locate(path) };
  }

  async #formatFindings(): Promise<Finding[]> {
    const format = this.#isMcpb ? "an MCPB manifest" : "a registry's server.json";
    const violations = await findViolations(this.#isMcpb ? mcpbSchema(this.#fields) : SERVER_JSON, this.#fields);
    const findings = violations.map((violation): Finding => {
      const { path, keyword, expected } = violation;
      const name = pathText(keyword === "required" ? [...path, textOf(expected!)] : path);
      const message = `as ${format}, ${path.length > 0 ? pathText(path) : this.path} ${reasonOf(violation)}`;
      return { id: "manifest-format", name, message, at: this.#locate(path) };
    });
    if (this.#isPlainJson) return findings;
    const message = `${this.path} has a comment or a trailing comma, which JSON does not allow`;
    return [{ id: "manifest-format", name: "syntax", message }, ...findings];
  }

  #versionFindings({ discovery }: Definitions): Finding[] {
    const { version } = this.#fields;
    const live = discovery.serverInfo.version;
    if (typeof version !== "string" || typeof live !== "string") return [];
    if (version.replace(/^v/, "") === live.replace(/^v/, "")) return [];
    const message = `the manifest has the version "${version}", and the server says "${live}"`;
    return [this.#mismatch("version", ["version"], message)];
  }

  /** A manifest need not list its tools or prompts. A list that it has is complete, unless it says that more are generated. */
  #listFindings(key: "tools" | "prompts", live: Definition[]): Finding[] {
    const list = this.#fields[key];
    if (!Array.isArray(list)) return [];
    const offered = new Map(live.map((each) => [each.name, each]));
    const findings = list.flatMap((item, index) => {
      if (!isObject(item) || typeof item.name !== "string") return [];
      const definition = offered.get(item.name);
      if (definition) return this.#argumentFindings(item, definition, [key, index]);
      const message = `the manifest has "${item.name}" among its ${key}, and the server does not`;
      return [this.#mismatch(item.name, [key, index, "name"], message)];
    });
    if (this.#fields[`${key}_generated`] === true) return findings;
    const declared = new Set(objectsIn(list).map(({ name }) => name));
    const undeclared = [...offered.values()].filter(({ name }) => !declared.has(name));
    const reason = `is not in the manifest, which does not set ${key}_generated`;
    return findings.concat(undeclared.map(({ name, label }) => this.#mismatch(name, [key], `${label} ${reason}`)));
  }

  #argumentFindings(declared: JsonObject, { name, label, fields }: Definition, path: JsonPath): Finding[] {
    if (path[0] !== "prompts" || !Array.isArray(declared.arguments)) return [];
    const listText = (names: (Json | undefined)[]): string =>
      `[${names.map((each) => textOf(each ?? null)).sort().join(", ")}]`;
    const inManifest = listText(declared.arguments);
    const inServer = listText(objectsIn(fields.arguments).map((argument) => argument.name));
    if (inManifest === inServer) return [];
    const message = `${label} has the arguments ${inServer}, and the manifest says ${inManifest}`;
    return [this.#mismatch(name, [...path, "arguments"], message)];
  }
}
