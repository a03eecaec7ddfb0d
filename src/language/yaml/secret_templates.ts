/** Puts `{{env.NAME}}` in the place of each secret in a rondo that we write. */
import type { Env, Host } from "../../process/host.ts";
import { isNumber, isObject, type Json, type JsonObject } from "../../base/json.ts";
import { secretsIn } from "../../secrets/names.ts";
import { urlPasswords } from "../../secrets/shapes.ts";
import { TemplateText, type Writable } from "./write.ts";

/** Templates have no escape, so an empty one goes between two braces that are data. */
const inert = (text: string): string => text.replace(/\{(?=\{)/g, "{{{env.OCARINA_NOTHING:-}}");

/** Below this length a value is not masked by its variable's name when the rondo is played. */
const SHORTEST = 6;

/** Knows which variable holds which secret. */
export class SecretTemplates {
  /** By their values, the longest first. */
  #names: [value: string, name: string][] = [];
  readonly #invented = new Map<string, string>();

  constructor(private readonly host: Host, ...envs: Env[]) {
    for (const [name, value = ""] of envs.flatMap((env) => Object.entries(env))) {
      const isSecret = secretsIn(name, value).length > 0 || urlPasswords(value).length > 0;
      if (isSecret && /^\w+$/.test(name)) this.#names.push([value, name]);
    }
    this.#names.sort(([a], [b]) => b.length - a.length);
  }

  /** The variables that had to be made up, and must be set before the rondo is played. */
  get invented(): string[] {
    return [...this.#invented.values()];
  }

  /** A value to write. A variable that has to be made up is named after the field that holds the secret. */
  of(fields: JsonObject): Record<string, Writable | undefined> {
    const plain = JSON.stringify(fields);
    return this.host.redactor.mask(plain, true) === plain ? fields : this.#hide(fields, "") as JsonObject;
  }

  #hide(value: Json | undefined, label: string): Writable | undefined {
    if (Array.isArray(value)) return value.map((item) => this.#hide(item, label)!);
    if (isObject(value)) {
      const { redactor } = this.host;
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => {
          const name = redactor.mask(key, true);
          return [name, this.#hide(item, name)];
        }),
      );
    }
    if (typeof value !== "string" && !isNumber(value)) return value;
    const text = String(value);
    return this.host.redactor.mask(text, true) === text ? value : new TemplateText(this.#template(text, label, 0));
  }

  #template(text: string, label: string, from: number): string {
    const at = this.#names.findIndex(([value], index) => index >= from && text.includes(value));
    if (at >= 0) {
      const [value, name] = this.#names[at];
      return text.split(value).map((piece) => this.#template(piece, label, at + 1)).join(`{{env.${name}}}`);
    }
    // What is left is a secret in another spelling, one from a header, or something shaped like one.
    const masked = this.host.redactor.mask(text, true);
    if (masked === text) return inert(text);
    const [start, after] = [masked.indexOf("***"), masked.length - masked.lastIndexOf("***") - 3];
    const name = this.#invent(text.slice(start, text.length - after), label);
    return `${inert(text.slice(0, start))}{{env.${name}}}${inert(text.slice(text.length - after))}`;
  }

  #invent(secret: string, label: string): string {
    let name = this.#invented.get(secret);
    if (name) return name;
    const stem = `SECRET_${label.toUpperCase().replace(/[^A-Z\d]+/g, "_").slice(0, 40)}`;
    name = [...this.#invented.values()].includes(stem) ? `${stem}_${this.#invented.size + 1}` : stem;
    this.#invented.set(secret, name);
    if (secret.length >= SHORTEST) this.host.redactor.add(secret, `the value of ${name}`);
    this.host.warn(`a secret in "${label}" is written as {{env.${name}}}: set that variable to play the rondo`);
    return name;
  }
}
