/** Keeps secrets out of the rondos that we write, and keeps those rondos playable. */
import type { Host } from "../base/host.ts";
import { isObject, type Json } from "../base/json.ts";
import { TemplateText, type Writable } from "./write.ts";

/** Replaces the secrets in the values of one rondo by `{{env.NAME}}`. */
export class SecretTemplates {
  /** The variables that the rondo needs and that nobody has set yet, by the value that each stands for. */
  readonly #invented = new Map<string, string>();
  /** The environment's secrets, the longest first. */
  readonly #known: [name: string, value: string][];

  constructor(private readonly host: Pick<Host, "env" | "redactor">) {
    this.#known = Object.entries(host.env)
      .filter((entry): entry is [string, string] => /^\w+$/.test(entry[0]) && this.#isSecret(entry[1] ?? ""))
      .sort(([, a], [, b]) => b.length - a.length);
  }

  /** The variables that must be set before the rondo is played, beside those that are set now. */
  get missing(): string[] {
    return [...this.#invented.values()];
  }

  /** A value to write. `key` names a variable for a secret that no variable holds. */
  hide(value: Json | undefined, key: string): Writable | undefined {
    if (typeof value === "string") return this.#isSecret(value) ? this.#template(value, key) : value;
    if (Array.isArray(value)) return value.map((item) => this.hide(item, key)!);
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, this.hide(item, name)]));
  }

  #isSecret(text: string): boolean {
    return this.host.redactor.mask(text, true) !== text;
  }

  #template(secret: string, key: string): TemplateText {
    const text = this.#known.reduce((rest, [name, value]) => rest.replaceAll(value, `{{env.${name}}}`), secret);
    // Braces of the text's own would be expanded beside ours, so then one variable stands for all of it.
    if (!secret.includes("{{") && !this.#isSecret(text.replace(/\{\{env\.\w+\}\}/g, ""))) return new TemplateText(text);
    if (!this.#invented.has(secret)) {
      const stem = `${key.toUpperCase().replace(/\W/g, "_").replace(/^(?=\d)/, "_")}_SECRET`;
      const taken = (name: string): boolean => name in this.host.env || this.missing.includes(name);
      let name = stem;
      for (let count = 2; taken(name); count++) name = `${stem}_${count}`;
      this.#invented.set(secret, name);
    }
    return new TemplateText(`{{env.${this.#invented.get(secret)}}}`);
  }
}
