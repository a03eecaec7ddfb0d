/** The one place that knows what is secret. */
import { attempt } from "../base/errors.ts";
import { isObject, type Json } from "../base/json.ts";
import { oneLine, truncate } from "../base/text.ts";
import { findThroughEscapes } from "./escapes.ts";
import { hasNamedMask, mapTexts, MASK, NAMED_MASK, namedMask } from "./masks.ts";
import { secretsIn } from "./names.ts";
import { type Hit, SecretSearch } from "./search.ts";
import { findShapes } from "./shapes.ts";
import { urlPasswords } from "./url_passwords.ts";

export { MASK };

/** The sources of a secret that no variable or header holds: a password in a URL, and what a login uses or gives. */
const URL_SOURCE = "url";
const AUTH_SOURCE = "auth";

/** A shorter password in a URL is masked only between its `:` and `@`, or it would be found in many words. */
const MIN_PASSWORD_LENGTH = 4;

/** `known` is the secrets that were added. `shapes` also takes in well-known token formats. */
type Reach = "known" | "shapes";

/** A masked text is a text. Other JSON keeps its structure, but a number that contains a secret becomes a string. */
type Masked<T> = T extends string ? string : Json;

/** `oneLine` also escapes control characters. `forExport` masks as {@link Redactor.maskForExport} does. */
type ShortenOptions = { maxLength: number; oneLine?: boolean; forExport?: boolean };

/** Leaves out each hit that lies inside another, and sorts the rest. */
function outermost(hits: Hit[]): Hit[] {
  let reached = 0;
  const knownFirst = (a: Hit, b: Hit): number => Number(!a.sources) - Number(!b.sources);
  return hits.sort((a, b) => a.start - b.start || b.end - a.end || knownFirst(a, b)).filter(({ end }) => {
    const isOutermost = end > reached;
    reached = Math.max(reached, end);
    return isOutermost;
  });
}

/** Many secrets have `url` or `auth` as a source, so a mask names these only if it has no other. */
function maskOf({ sources }: Hit): string {
  if (!sources) return MASK;
  const specific = sources.filter((source) => source !== URL_SOURCE && source !== AUTH_SOURCE);
  return namedMask(specific.length > 0 ? specific : sources);
}

/**
 * Collects secrets while a run learns them, and never forgets one. Most code only adds secrets: texts stay whole and
 * unmasked until they leave the process, because a secret that was cut or reformatted is not found again.
 * tests/layers_test.ts lists the files that mask.
 */
export class Redactor {
  readonly #search = new SecretSearch();

  /** The secrets of `parents` are masked first, or a short secret of ours could break up a longer one of theirs. */
  constructor(readonly parents: Redactor[] = []) {}

  /** Whether {@link mask} has nothing to look for. */
  get isEmpty(): boolean {
    return this.#search.isEmpty && this.parents.length === 0;
  }

  /** Makes a value secret at any length. {@link leaks} reports it by its `label`, and a named mask by its `source`. */
  add(value: string, label: string, source = AUTH_SOURCE): void {
    this.#search.add(value, { what: label, source });
  }

  /** Adds the secrets among environment variables or headers: by their names, and the passwords in their URLs. */
  addNamed(entries: Readonly<Record<string, string | undefined>>): void {
    for (const [name, value = ""] of Object.entries(entries)) {
      for (const secret of secretsIn(name, value)) this.add(secret, `the value of ${name}`, name);
      this.addUrlPasswords(value, name);
    }
  }

  addUrlPasswords(text: string, source = URL_SOURCE): void {
    for (const { start, end, what } of urlPasswords(text)) {
      const password = text.slice(start, end);
      if (password.length < MIN_PASSWORD_LENGTH) this.#search.addBetween(":", password, "@", { what, source });
      else this.add(password, what, source);
      const decoded = attempt(() => decodeURIComponent(password)) ?? "";
      if (decoded.length >= MIN_PASSWORD_LENGTH) this.add(decoded, what, source);
    }
  }

  /** Makes whatever word follows `prefix` secret, for values that change too often to keep each one. */
  addAfter(prefix: string, label: string): void {
    this.#search.addAfter(prefix, label);
  }

  /** Masks the known secrets, for a terminal or a client. */
  mask<T extends Json>(value: T): Masked<T> {
    return this.#maskValue(value, "known") as Masked<T>;
  }

  /** Also masks what is shaped like a secret, for reports, artifacts and other files that are passed on. */
  maskForExport<T extends Json>(value: T): Masked<T> {
    return this.#maskValue(value, "shapes") as Masked<T>;
  }

  /** The form in which a snapshot or a lock stores a value, with named masks. See match_masks.ts for comparing it. */
  maskForComparison<T extends Json>(value: T): Masked<T> {
    return (this.isEmpty ? value : mapTexts(value, (text) => this.#maskByName(text, "known"))) as Masked<T>;
  }

  /** As {@link maskForComparison}, for a value that a file has stored. It keeps the masks that are there already. */
  maskStored<T extends Json>(value: T): Masked<T> {
    const maskAroundMasks = (text: string): string => {
      if (!hasNamedMask(text)) return this.#maskByName(text, "known");
      // `split` puts the sources of each mask between the texts around it.
      const maskPart = (part: string, index: number): string =>
        index % 2 === 0 ? this.#maskByName(part, "known") : namedMask(part.split(","));
      return text.split(NAMED_MASK).map(maskPart).join("");
    };
    return (this.isEmpty ? value : mapTexts(value, maskAroundMasks)) as Masked<T>;
  }

  /** As {@link maskForComparison}, and what is only shaped like a secret gets a bare mask. */
  maskForRecording<T extends Json>(value: T): Masked<T> {
    return mapTexts(value, (text) => this.#maskByName(text, "shapes")) as Masked<T>;
  }

  /** For each named mask that a text would get, the first part of the text that it would replace. */
  spellingsIn(text: string): Map<string, string> {
    const hits = outermost(this.#findWithParents(text, "known")).reverse();
    return new Map(hits.map((hit) => [maskOf(hit), text.slice(hit.start, hit.end)]));
  }

  /** The only safe way to cut a text before it reaches an exit: it is masked first. */
  shorten(text: string, options: ShortenOptions): string {
    const masked = this.#maskText(text, options.forExport ? "shapes" : "known");
    return options.oneLine ? oneLine(masked, options.maxLength) : truncate(masked, options.maxLength);
  }

  /** Whether {@link maskForExport} would change a value. */
  hasSecret(value: Json): boolean {
    if (Array.isArray(value)) return value.some((item) => this.hasSecret(item));
    if (isObject(value)) {
      return Object.keys(value).some((key) => this.hasSecret(key) || this.hasSecret(value[key] ?? null));
    }
    return this.maskForExport(value) !== value;
  }

  /** What is secret in a text, or shaped like a secret, such as `the value of API_TOKEN` or `a JWT`. Never the value. */
  leaks(text: string): { what: string }[] {
    const found = [...this.#find(text, "shapes"), ...this.parents.flatMap((parent) => parent.leaks(text))];
    return [...new Set(found.map(({ what }) => what))].map((what) => ({ what }));
  }

  /** Where a text has a secret, or what is shaped like one. Only a hit on a known secret has `sources`. */
  locate(text: string): Hit[] {
    return outermost(this.#findWithParents(text, "shapes"));
  }

  #find(text: string, reach: Reach): Hit[] {
    const search = this.#search;
    if (reach === "known" && search.isEmpty) return [];
    const findKnown = (layer: string): Hit[] => search.find(layer);
    const findAll = (layer: string): Hit[] => search.find(layer).concat(findShapes(layer));
    return findThroughEscapes(text, reach === "known" ? findKnown : findAll, search.maxLength);
  }

  #findWithParents(text: string, reach: Reach): Hit[] {
    return this.#find(text, reach).concat(...this.parents.map((parent) => parent.#findWithParents(text, "known")));
  }

  #maskByName(text: string, reach: Reach): string {
    let masked = "";
    let previous = { end: 0, mask: "" };
    for (const hit of outermost(this.#findWithParents(text, reach))) {
      const mask = maskOf(hit);
      const continuesPrevious = hit.start < previous.end && mask === previous.mask;
      if (!continuesPrevious) masked += text.slice(previous.end, hit.start) + mask;
      previous = { end: hit.end, mask };
    }
    return masked + text.slice(previous.end);
  }

  #maskText(text: string, reach: Reach): string {
    for (const parent of this.parents) text = parent.#maskText(text, reach);
    const hits = this.#find(text, reach);
    if (hits.length === 0) return text;
    let masked = "";
    let maskedUpTo = -1;
    for (const { start, end } of hits.sort((a, b) => a.start - b.start)) {
      if (start > maskedUpTo) masked += text.slice(Math.max(maskedUpTo, 0), start) + MASK;
      maskedUpTo = Math.max(maskedUpTo, end);
    }
    return masked + text.slice(maskedUpTo);
  }

  #maskValue(value: Json, reach: Reach): Json {
    if (reach === "known" && this.isEmpty) return value;
    return mapTexts(value, (text) => this.#maskText(text, reach));
  }
}
