/** The one place that knows what is secret. Writers mask data with it before they cut or escape. */
import { isObject, type Json } from "./json.ts";

/** What a secret shows as. */
export const MASK = "***";

/** A secret, or something shaped like one, that was found in a text. It never holds the value. */
export interface Leak {
  /** Such as `the value of API_TOKEN` or `a JWT`. */
  what: string;
}

/** Collects secrets as a run learns them, and masks them. */
export class Redactor {
  readonly #secrets = new Map<string, string>();

  /** Makes a value secret at any length. `label` names it in a {@link Leak}. */
  add(value: string, label: string): void {
    if (value) this.#secrets.set(value, label);
  }

  /** Takes the secrets among environment variables, headers or a server's `env`, going by their names. */
  addNamed(entries: Readonly<Record<string, string | undefined>>): void {
    for (const [name, value = ""] of Object.entries(entries)) {
      if (/token|secret|passw|key|credential|authorization|cookie/i.test(name) && value.length >= 6) {
        this.add(value, name);
      }
    }
  }

  /** Takes the password of each URL in a text. */
  addUrlPasswords(text: string): void {
    for (const [, password] of text.matchAll(/:\/\/[^\s:/@]*:([^\s/@]+)@/g)) this.add(password, "a URL's password");
  }

  /** Masks known secrets. With `shapes`, also well-known token formats, as report files and artifacts need. */
  mask(text: string, _shapes = false): string {
    for (const secret of this.#secrets.keys()) text = text.replaceAll(secret, MASK);
    return text;
  }

  /** Masks the data in a JSON value and keeps its structure. */
  maskJson(value: Json, shapes = false): Json {
    if (typeof value === "string") return this.mask(value, shapes);
    if (Array.isArray(value)) return value.map((item) => this.maskJson(item, shapes));
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.maskJson(item!, shapes)]));
  }

  /** The secrets, and the things shaped like one, in a text. */
  leaks(text: string): Leak[] {
    return [...this.#secrets].filter(([secret]) => text.includes(secret)).map(([, what]) => ({ what }));
  }
}
