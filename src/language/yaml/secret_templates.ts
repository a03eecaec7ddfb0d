/** Replaces each secret in a rondo that we write with `{{env.NAME}}`. */
import type { Env, Host } from "../../process/host.ts";
import { isNumber, isObject, type Json, type JsonObject } from "../../base/json.ts";
import { MIN_SECRET_LENGTH, secretsIn } from "../../secrets/names.ts";
import { MASK } from "../../secrets/redactor.ts";
import { urlPasswords } from "../../secrets/url_passwords.ts";
import { TemplateText, type Writable } from "./write.ts";

/** Templates have no escape character, so an empty template goes between two braces that are data. */
const escapeBraces = (text: string): string => text.replace(/\{(?=\{)/g, "{{{env.OCARINA_NOTHING:-}}");

export class SecretTemplates {
  /** The environment variables that contain a secret, with the longest value first. */
  readonly #variables: [value: string, name: string][] = [];
  readonly #invented = new Map<string, string>();

  constructor(private readonly host: Host, ...envs: Env[]) {
    for (const [name, value = ""] of envs.flatMap((env) => Object.entries(env))) {
      const isSecret = secretsIn(name, value).length > 0 || urlPasswords(value).length > 0;
      if (isSecret && /^\w+$/.test(name)) this.#variables.push([value, name]);
    }
    this.#variables.sort(([a], [b]) => b.length - a.length);
  }

  /** The new variables, which must be set before the rondo is played. */
  get invented(): string[] {
    return [...this.#invented.values()];
  }

  /** The fields to write. A secret that is in no variable gets a new one, which is named after its field. */
  of(fields: JsonObject): Record<string, Writable | undefined> {
    return this.host.redactor.hasSecret(fields) ? this.#replaceSecrets(fields, "") as JsonObject : fields;
  }

  #replaceSecrets(value: Json | undefined, label: string): Writable | undefined {
    const { redactor } = this.host;
    if (Array.isArray(value)) return value.map((item) => this.#replaceSecrets(item, label)!);
    if (isObject(value)) {
      const entries = Object.entries(value).map(([key, item]) => [redactor.maskForExport(key), item] as const);
      return Object.fromEntries(entries.map(([key, item]) => [key, this.#replaceSecrets(item, key)]));
    }
    if (typeof value !== "string" && !isNumber(value)) return value;
    return redactor.hasSecret(String(value)) ? new TemplateText(this.#template(String(value), label, 0)) : value;
  }

  #template(text: string, label: string, from: number): string {
    const at = this.#variables.findIndex(([value], index) => index >= from && text.includes(value));
    if (at >= 0) {
      const [value, name] = this.#variables[at];
      return text.split(value).map((piece) => this.#template(piece, label, at + 1)).join(`{{env.${name}}}`);
    }
    // What is left is an encoded secret, one from a header, or text that looks like a secret.
    const masked = this.host.redactor.maskForExport(text);
    if (masked === text) return escapeBraces(text);
    const start = masked.indexOf(MASK);
    const end = text.length - (masked.length - masked.lastIndexOf(MASK) - MASK.length);
    const name = this.#invent(text.slice(start, end), label);
    return `${escapeBraces(text.slice(0, start))}{{env.${name}}}${escapeBraces(text.slice(end))}`;
  }

  #invent(secret: string, label: string): string {
    if (this.#invented.has(secret)) return this.#invented.get(secret)!;
    const stem = `SECRET_${label.toUpperCase().replace(/[^A-Z\d]+/g, "_").slice(0, 40)}`;
    const name = this.invented.includes(stem) ? `${stem}_${this.#invented.size + 1}` : stem;
    this.#invented.set(secret, name);
    if (secret.length >= MIN_SECRET_LENGTH) this.host.redactor.add(secret, `the value of ${name}`, name);
    this.host.warn(`a secret in "${label}" is written as {{env.${name}}}: set that variable to play the rondo`);
    return name;
  }
}
