/** The one place that knows what is secret. Writers mask data with it before they cut or escape. */
import { isNumber, isObject, type Json } from "../base/json.ts";
import { findThroughEscapes } from "./escapes.ts";
import { secretsIn } from "./names.ts";
import { type Hit, SecretSearch } from "./search.ts";
import { findShapes, urlPasswords } from "./shapes.ts";

/** What a secret shows as. */
export const MASK = "***";

/** A secret, or something shaped like one, that was found in a text. It never holds the value. */
export interface Leak {
  /** Such as `the value of API_TOKEN` or `a JWT`. */
  what: string;
}

/** A URL's password that is shorter is masked only between its `:` and `@`, or it would blot out every word. */
const SHORTEST_PASSWORD = 4;

/** Collects secrets as a run learns them, and masks them. */
export class Redactor {
  readonly #search = new SecretSearch();

  /** Makes a value secret at any length. `label` names it in a {@link Leak}. */
  add(value: string, label: string): void {
    this.#search.add(value, label);
  }

  /** Takes the secrets among environment variables, headers or a server's `env`: by their names, and in their URLs. */
  addNamed(entries: Readonly<Record<string, string | undefined>>): void {
    for (const [name, value = ""] of Object.entries(entries)) {
      for (const secret of secretsIn(name, value)) this.add(secret, `the value of ${name}`);
      this.addUrlPasswords(value);
    }
  }

  /** Takes the password of each URL in a text. */
  addUrlPasswords(text: string): void {
    for (const { start, end, what } of urlPasswords(text)) {
      const password = text.slice(start, end);
      if (password.length < SHORTEST_PASSWORD) this.#search.addBetween(":", password, "@", what);
      else this.add(password, what);
      try {
        const decoded = decodeURIComponent(password);
        if (decoded.length >= SHORTEST_PASSWORD) this.add(decoded, what);
      } catch { /* It was not URL-encoded. */ }
    }
  }

  #find(text: string, shapes: boolean): Hit[] {
    if (this.#search.isEmpty && !shapes) return [];
    const find = (layer: string): Hit[] =>
      shapes ? this.#search.find(layer).concat(findShapes(layer)) : this.#search.find(layer);
    return findThroughEscapes(text, find, this.#search.longest);
  }

  /** Masks known secrets. With `shapes`, also well-known token formats, as report files and artifacts need. */
  mask(text: string, shapes = false): string {
    let [masked, done] = ["", -1];
    for (const { start, end } of this.#find(text, shapes).sort((a, b) => a.start - b.start)) {
      if (start > done) masked += text.slice(Math.max(done, 0), start) + MASK;
      done = Math.max(done, end);
    }
    return done < 0 ? text : masked + text.slice(done);
  }

  /** Masks the data in a JSON value and keeps its structure. A number that holds a secret becomes a string. */
  maskJson(value: Json, shapes = false): Json {
    if (this.#search.isEmpty && !shapes) return value;
    if (typeof value === "string" || isNumber(value)) {
      const masked = this.mask(String(value), shapes);
      return masked === String(value) ? value : masked;
    }
    if (Array.isArray(value)) return value.map((item) => this.maskJson(item, shapes));
    if (!isObject(value)) return value;
    const entries = new Map<string, Json>();
    for (const [key, item] of Object.entries(value)) {
      let name = this.mask(key, shapes);
      // Keys that mask alike must not become one.
      while (name !== key && (entries.has(name) || Object.hasOwn(value, name))) name += ` (${entries.size + 1})`;
      if (item !== undefined) entries.set(name, this.maskJson(item, shapes));
    }
    return Object.fromEntries(entries);
  }

  /** The secrets, and the things shaped like one, in a text. */
  leaks(text: string): Leak[] {
    return [...new Set(this.#find(text, true).map(({ what }) => what))].map((what) => ({ what }));
  }
}
