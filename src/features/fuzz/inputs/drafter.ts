/** Makes a tool's arguments from known values and made-up ones, and learns which of them the tool accepts. */
import type { Json, JsonObject } from "../../../base/json.ts";
import { looksLikeError } from "../../../mcp/protocol/error_body.ts";
import { coerce } from "../../../schema/coerce.ts";
import { type Field, fieldOf, snakeCase, valuesOfferedBy } from "../../../schema/generate/field.ts";
import { isReservedHost } from "../../../schema/generate/harmless.ts";
import type { Random } from "../../../schema/generate/random.ts";
import { madeUpWord, plainValue, type Source } from "../../../schema/generate/values.ts";
import type { SchemaView } from "../../../schema/view.ts";
import {
  type Call,
  type Draft,
  type DraftObject,
  isAccepted,
  Known,
  type Path,
  resolve,
  type Scalar,
} from "../call.ts";
import { FIT, fitOf, isIdentifier, meaningOf, PAGE_SIZE, PAGE_START, sameName, SEARCH, wordsOf } from "../names.ts";
import type { Operation } from "../operations.ts";
import type { Pool, Shelf } from "./pool.ts";

const MAX_DEPTH = 6;
const MAX_LIST_LENGTH = 50;
/** How much a shelf is tried at first, by its {@link FIT}. A made-up value has 1. */
const WEIGHTS_BY_FIT = [0.02, 0.5, 5, 15];

/** What the user knows: `--value`, and the literal arguments of the calls in `--rondo`. */
export interface Given {
  values: ReadonlyMap<string, string>;
  calls: readonly { tool: string; args: JsonObject }[];
}

/** What to put at one place of the arguments. The objects and lists on the way there are made too. */
export interface Change {
  path: Path;
  /** The branch of each union on the way. */
  branch: number;
  /** Gets a way to make the ordinary value. `undefined` leaves the argument out. */
  make(source: Source, ordinary: () => Draft): Draft | undefined;
}

/** How often a tool has accepted one source of values for one argument. */
type Score = { tried: number; accepted: number };
type Choice = { score: Score; name: string; value: Draft };
type Option = { name: string; weight: number; make(): Draft };

/** The state of one draft. */
interface Work extends Source {
  operation: Operation;
  pool: Pool;
  change?: Change;
  /** The chance that an optional argument is given. */
  fullness: number;
  taken: Known[];
  choices: Choice[];
}

/** The value in the type of the field, if it can have that type. */
export function converted(value: Scalar, { type, view, textKind }: Field): Scalar | undefined {
  if (view.enum) return view.enum.includes(value) ? value : undefined;
  if (textKind === "host" && !isReservedHost(String(value)) && /[.:]/.test(String(value))) return undefined;
  if (type === "string") return view.types ? String(value) : value;
  if (type !== "integer" && type !== "number") return undefined;
  const number = typeof value === "number" || /^[1-9]\d{0,14}$/.test(value) ? Number(value) : NaN;
  return Number.isInteger(number) || (type === "number" && Number.isFinite(number)) ? number : undefined;
}

export class Drafter {
  readonly #scores = new Map<string, Score>();
  /** By tool and argument, the values that its errors have offered, as in "unit must be one of: m, km". */
  readonly #offered = new Map<string, string[]>();
  /** By tool, the optional arguments that its errors have named. */
  readonly #askedFor = new Map<Operation, Set<string>>();
  readonly #choicesOfDraft = new WeakMap<DraftObject, Choice[]>();
  #wordCount: number;

  constructor(private readonly random: Random, private readonly given: Given) {
    this.#wordCount = random.below(10_000);
  }

  draft(operation: Operation, pool: Pool, fullness: number, change?: Change): DraftObject {
    const { random } = this;
    const word = (): string => madeUpWord(this.#wordCount++);
    const work: Work = {
      random,
      word,
      day: random.below(300),
      operation,
      pool,
      change,
      fullness,
      taken: [],
      choices: [],
    };
    const draft = this.#object(fieldOf(this.#narrowed(operation.view, [], work), ""), [], work);
    this.#choicesOfDraft.set(draft, work.choices);
    return draft;
  }

  learn(call: Call): void {
    if (call.broken) return;
    const choices = this.#choicesOfDraft.get(call.draft) ?? [];
    // An error that quotes a value says nothing against the others. In "n1 has no heading x" it is about x.
    const isMentioned = ({ name, value }: Choice): boolean =>
      call.text.includes(name) || call.text.includes(String(resolve(value)));
    const quoted = isAccepted(call) ? [] : choices.filter(isMentioned);
    const others = call.isUnusual && !isAccepted(call) ? [] : choices;
    const guessed = quoted.filter(({ value }) => !(value instanceof Known && isIdentifier(value.meaning)));
    for (const { score } of [guessed, quoted].find((each) => each.length > 0) ?? others) {
      score.tried++;
      if (isAccepted(call)) score.accepted++;
    }
    if (isAccepted(call) || call.isUnusual) return;
    const { operation } = call;
    const text = call.text.slice(0, 1000);
    const named = operation.view.propertyNames.filter((name) =>
      text.includes(name) || text.includes(`${call.args[name]}`)
    );
    const offered = valuesOfferedBy(text).filter((value) => !/zq[a-z]{3}/.test(value) && !named.includes(value));
    for (const name of offered.length > 0 ? named : []) this.#offered.set(`${operation.name} ${name}`, offered);
    const missing = named.filter((name) => call.args[name] === undefined);
    if (missing.length > 0) this.#askedFor.set(operation, new Set(missing));
  }

  #narrowed(view: SchemaView, path: Path, work: Work): SchemaView {
    if (view.choices.length === 0) return view;
    if (work.change && leadsTo(path, work.change)) return view.narrowed(work.change.branch);
    const count = view.choices[0].filter(({ types }) => types?.some((type) => type !== "null") ?? true).length;
    return view.narrowed(this.random.below(count));
  }

  #value(view: SchemaView, name: string, path: Path, work: Work, description?: string): Draft | undefined {
    const field = fieldOf(this.#narrowed(view, path, work), name, description);
    const ordinary = (): Draft => {
      const isOnTheWay = work.change !== undefined && leadsTo(path, work.change) &&
        path.length < work.change.path.length;
      const given = isOnTheWay ? undefined : this.#givenValue(field, path, work);
      if (given !== undefined) return given;
      if (field.type === "object") return this.#object(field, path, work);
      return field.type === "array" ? this.#list(field, path, work) : this.#scalar(field, work);
    };
    const { change } = work;
    const isChanged = change?.path.length === path.length && leadsTo(path, change);
    return isChanged ? change!.make(work, ordinary) : ordinary();
  }

  #givenValue({ name, view, type }: Field, path: Path, { operation }: Work): Json | undefined {
    const text = this.given.values.get(name);
    const isForItems = type === "array" && !text?.startsWith("[");
    if (text !== undefined && !isForItems) return coerce(text, view);
    if (path.length > 1 || this.given.calls.length === 0) return undefined;
    const examples = this.given.calls.filter(({ tool, args }) => tool === operation.name && Object.hasOwn(args, name));
    return examples.length > 0 && this.random.chance(0.6) ? this.random.pick(examples).args[name] : undefined;
  }

  #object(field: Field, path: Path, work: Work): DraftObject {
    const { view } = field;
    if (view.propertyNames.length === 0 && path.length > 0) return this.#freeObject(field, path, work);
    const changed = work.change && leadsTo(path, work.change) ? work.change.path[path.length] : undefined;
    const askedFor = this.#askedFor.get(work.operation);
    const isIncluded = (name: string): boolean => {
      if (view.required.includes(name) || name === changed || this.given.values.has(name)) return true;
      if (path.length >= MAX_DEPTH / 2 || PAGE_START.test(snakeCase(name))) return false;
      // A default may wait for a long time.
      if (fieldOf(view.property(name), name).isWait && view.property(name).default !== undefined) return true;
      return this.random.chance(
        changed === undefined && askedFor?.has(name) ? Math.max(0.4, work.fullness) : work.fullness,
      );
    };
    const names = [...new Set([...view.propertyNames, ...view.required])].filter(isIncluded);
    if (path.length >= MAX_DEPTH) return {};
    return Object.fromEntries(
      names.map((name) => [name, this.#value(view.property(name), name, [...path, name], work)]),
    );
  }

  /** An object whose schema names no keys takes those of an object that was read, or names that go with its arguments. */
  #freeObject({ view, name }: Field, path: Path, work: Work): DraftObject {
    const { random } = this;
    const objects = [...work.pool.objects];
    const alike = objects.filter(([key]) => sameName(key, name));
    const model = objects.length > 0 && random.chance(0.7)
      ? random.pick(alike.length > 0 ? alike : objects)[1]
      : undefined;
    const entries = Object.entries(model ?? { [work.word()]: "" }).filter(([key]) => key !== "id");
    return Object.fromEntries(entries.map(([key, example]) => {
      const hasSchema = view.property(key).types !== undefined;
      if (hasSchema && typeof example === "string") {
        return [key, this.#value(view.property(key), key, [...path, key], work)];
      }
      return [key, typeof example === "string" ? work.word() : typeof example === "object" ? undefined : example];
    }));
  }

  #list({ view, name }: Field, path: Path, work: Work): Draft[] {
    const tuple = view.keyword("prefixItems") ?? view.keyword("items");
    const usual = Array.isArray(tuple) ? tuple.length : path.length >= MAX_DEPTH ? 0 : 1 + this.random.below(2);
    const length = Math.min(Math.max(usual, view.number("minItems") ?? 0), view.number("maxItems") ?? MAX_LIST_LENGTH);
    const itemAt = (index: number) => this.#value(view.item(index), name, [...path, index], work, view.description);
    return Array.from({ length }, (_, index) => itemAt(index) ?? null);
  }

  #scalar(field: Field, work: Work): Draft {
    const { random } = this;
    const { operation } = work;
    if (field.type === "boolean" || field.view.enum || field.isWait || PAGE_SIZE.test(snakeCase(field.name))) {
      return plainValue(field, work);
    }
    const options = this.#shelfOptions(field, work);
    if (field.type === "string" && field.textKind === "text") options.push(...this.#relatedTextOptions(field, work));
    options.push({ name: "made up", weight: 1, make: () => plainValue(field, work) });
    const suggested = [...field.suggestions, ...this.#offered.get(`${operation.name} ${field.name}`) ?? []];
    if (field.textKind === "file" && operation.action === "read") suggested.push(".");
    if (suggested.length > 0) options.push({ name: "suggested", weight: 1, make: () => random.pick(suggested) });
    const scoreOf = ({ name }: Option): Score => {
      const key = `${operation.name} ${field.name} ${name}`;
      if (!this.#scores.has(key)) this.#scores.set(key, { tried: 0, accepted: 0 });
      return this.#scores.get(key)!;
    };
    const option = random.weighted(options, (each) => {
      const { tried, accepted } = scoreOf(each);
      return each.weight * ((accepted + 1) / (tried + 1)) ** 2;
    });
    const value = option.make();
    work.choices.push({ score: scoreOf(option), name: field.name, value });
    return value;
  }

  #shelfOptions(field: Field, work: Work): Option[] {
    const { action, nouns, view } = work.operation;
    const wanted = meaningOf(field.name, nouns);
    const isSearch = field.type === "string" && SEARCH.test(snakeCase(field.name));
    // A write mostly needs a new title, and the id of something that exists.
    const isOwnName = action === "create" && wanted.attribute !== "id" && wanted.of === nouns;
    const isNewName = isOwnName || wordsOf(field.name)[0] === "new" ||
      !view.required.includes(field.name) && wanted.attribute === "name";
    const options: Option[] = [];
    for (const shelf of work.pool.shelves.values()) {
      const first = shelf.values.values().next().value;
      if (!first || converted(first.value, field) === undefined) continue;
      const fit = fitOf(wanted, shelf.meaning);
      if (isSearch && typeof first.value === "string") {
        options.push({
          name: shelf.name,
          weight: work.taken.length > 0 ? 0.05 : 0.5,
          make: () => this.#piece(this.#take(shelf, field, work)),
        });
      } else if (fit > FIT.none || isIdentifier(shelf.meaning)) {
        const refers = isIdentifier(wanted) ? !isNewName : wanted.attribute !== shelf.meaning.attribute;
        const weight = WEIGHTS_BY_FIT[fit] * (action === "read" || refers ? 1 : 0.01);
        options.push({ name: shelf.name, weight, make: () => this.#take(shelf, field, work) });
      }
    }
    return options;
  }

  /** Pieces of the texts that came with the values which the call has already, such as the body of the note it names. */
  #relatedTextOptions(field: Field, { taken, pool, operation }: Work): Option[] {
    if (taken.length === 0) return [];
    const isRelated = ({ value, context }: Known): boolean =>
      typeof value === "string" && taken.some((other) => other.value !== value && context.has(String(other.value)));
    const weight = SEARCH.test(snakeCase(field.name)) ? 5 : 0.03;
    return [...pool.shelves.values()].flatMap(({ name, meaning, values }) => {
      const newest = isIdentifier(meaning) ? undefined : values.values().filter(isRelated).toArray().at(-1);
      if (!newest || !/\p{L}{4}/u.test(String(newest.value))) return [];
      const isLikely = operation.nouns.includes(meaning.attribute) || /^(?:body|content|text)$/.test(meaning.attribute);
      return { name: `piece of ${name}`, weight: isLikely ? 10 * weight : weight / 5, make: () => this.#piece(newest) };
    });
  }

  /** It prefers a value that goes with those that the call has already, such as a task of the same project. */
  #take(shelf: Shelf, field: Field, work: Work): Known {
    const all = [...shelf.values.values()];
    const isUnused = (known: Known): boolean => !work.taken.some(({ value }) => value === known.value);
    const isRelated = (known: Known): boolean =>
      work.taken.some((other) => known.context.has(String(other.value)) || other.context.has(String(known.value)));
    const unused = this.random.chance(0.9) ? all.filter(isUnused) : all;
    const related = work.taken.length > 0 && this.random.chance(0.85) ? unused.filter(isRelated) : [];
    const candidates = [related, unused, all].find((each) => each.length > 0)!;
    // The first values are the server's own, which have more to them than ours.
    const known = this.random.pick(this.random.chance(0.4) ? candidates.slice(0, 4) : candidates);
    work.taken.push(known);
    return known.as(converted(known.value, field) ?? known.value);
  }

  #piece({ value, meaning, origin, context }: Known): Known {
    const wordsOrLines = this.random.chance(0.7) ? /\p{L}{3,}/gu : /\p{L}[\p{L}\d ]{1,60}\p{L}/gu;
    // A reply that gave such a word back would read as an error.
    const pieces = String(value).match(wordsOrLines)?.filter((each) => !looksLikeError(each)) ?? [];
    const piece = this.random.pick(pieces) ?? String(value).slice(0, 3);
    return new Known(piece, meaning, { call: origin.call }, context);
  }
}

function leadsTo(path: Path, change: Change): boolean {
  return path.every((key, index) => change.path[index] === key);
}
