/** Holds a call's arguments against a tool's input schema, where some of their values may be unknown. */
import { isObject, type Json, type JsonObject, sortedJson } from "../../base/json.ts";
import { pathText, sameJson } from "../../base/json_compare.ts";
import { closest, didYouMean } from "../../base/suggest.ts";
import { coerce } from "../../schema/coerce.ts";
import { allows, schemaTypeOf } from "../../schema/types.ts";
import { schemaProblem, schemaViolations } from "../../schema/validate.ts";
import { type SchemaView, viewOf } from "../../schema/view.ts";
import { listed } from "./change.ts";
import type { Known } from "./known_value.ts";

type Path = readonly (string | number)[];

/** Something wrong with the arguments. A `stranger` is one that the schema neither names nor forbids. */
export interface Misfit {
  kind: "wrong" | "stranger" | "unchecked";
  /** The top-level argument that it is about. */
  argument?: string;
  message: string;
  hint?: string;
  actual?: Json;
}

/** The arguments as they would be sent. Each place that only a run can fill holds a text, and is in `unknown`. */
class Sent {
  /** By path: whether it is one whole template, which may become any type. */
  readonly unknown = new Map<string, boolean>();

  of(known: Known, view: SchemaView, path: Path = []): Json {
    if (known.kind === "literal") return known.value;
    if (known.kind === "list") {
      return known.items.map((item, index) => this.of(item, view.item(index), [...path, index]));
    }
    if (known.kind === "map") {
      return Object.fromEntries(
        known.entries.map(([name, item]) => [name, this.of(item, view.property(name), [...path, name])]),
      );
    }
    if (known.text !== undefined) return known.whole ? coerce(known.text, view) : known.text;
    this.unknown.set(pathText(path), known.whole);
    return "";
  }

  /** The mistakes that people make most, in our own words. */
  *misfits(value: Json, view: SchemaView, path: Path): Generator<Misfit> {
    const [name, argument] = [`the argument "${pathText(path)}"`, String(path[0])];
    const [whole, type, { types }] = [this.unknown.get(pathText(path)), schemaTypeOf(value), view];
    if (whole) return;
    if (path.length > 0 && types && !allows(types, type)) {
      const hint = types.includes("string") && typeof value !== "object" ? "quote it to make it text" : undefined;
      const message = `${name} must be ${types.join(" or ")}, not ${type}`;
      yield { kind: "wrong", argument, message, hint, actual: whole === undefined ? value : undefined };
    } else if (Array.isArray(value)) {
      for (const [index, item] of value.entries()) yield* this.misfits(item, view.item(index), [...path, index]);
    } else if (isObject(value)) yield* this.#properties(value, view, path);
    else if (whole === undefined && view.enum?.every((each) => !sameJson(each, value))) {
      const near = typeof value === "string"
        ? closest(value, view.enum.filter((each) => typeof each === "string"))
        : undefined;
      const message = `${name} must be one of ${listed(view.enum)}`;
      yield { kind: "wrong", argument, message, actual: value, hint: near && `did you mean "${near}"?` };
    }
  }

  *#properties(value: JsonObject, view: SchemaView, path: Path): Generator<Misfit> {
    const at = (name: string): string => pathText([...path, name]);
    const open = view.keyword("additionalProperties");
    const isFree = open === true || isObject(open) ||
      (path.length > 0 && view.propertyNames.length === 0 && open !== false);
    const strangers = Object.keys(value).filter((name) =>
      !isFree && !view.propertyNames.includes(name) && !view.required.includes(name) &&
      view.property(name) === viewOf(undefined)
    );
    for (const name of view.required.filter((each) => !Object.hasOwn(value, each))) {
      const [near, argument] = [closest(name, strangers), path.length > 0 ? String(path[0]) : undefined];
      const hint = near ? `did you mean "${name}" for "${near}"?` : view.property(name).description;
      yield { kind: "wrong", argument, message: `the required argument "${at(name)}" is missing`, hint };
    }
    for (const name of Object.keys(value)) {
      if (!strangers.includes(name)) yield* this.misfits(value[name]!, view.property(name), [...path, name]);
      else {
        const [argument, hint] = [String(path[0] ?? name), didYouMean(name, view.propertyNames, "arguments")];
        const message = `the schema ${open === false ? "does not allow" : "does not name"} the argument "${at(name)}"`;
        yield { kind: open === false ? "wrong" : "stranger", argument, message, hint };
      }
    }
  }

  /** The validator's lines that hold whatever the unknown values turn out to be. */
  certain(lines: readonly string[]): string[] {
    const top = pathText([]);
    const within = (line: string, path: string): boolean =>
      path === top || line.startsWith(`${path}: `) || line.startsWith(`${path}.`);
    const holders = [...this.unknown.keys()].flatMap((
      path,
    ) => [top, ...[...path.matchAll(/\./g)].map(({ index }) => path.slice(0, index))]);
    // A choice, or a rule on a whole list or object, may turn on a value inside it.
    const undecided = holders.filter((path) =>
      lines.some((line) =>
        line.startsWith(`${path}: `) &&
        /subschema|match|duplicate|contain/.test(
          line.slice(path.length).replace(/"[^"]*"/g, (word) => word === '"not"' ? word : ""),
        )
      )
    );
    return lines.filter((line) => ![...this.unknown.keys(), ...undecided].some((path) => within(line, path)));
  }
}

/** For an optional value that is wrong inside, the validator also says that it is not null, and so fits no choice. */
function withoutNullNoise(lines: readonly string[]): string[] {
  const noise = new Set(lines.flatMap((line) => {
    const [, path] = /^(.*): is \w+, not null$/s.exec(line) ?? [];
    const choice = `${path}: does not match any subschemas`;
    return lines.includes(choice) ? [line, choice] : [];
  }));
  return noise.size < lines.length ? lines.filter((line) => !noise.has(line)) : [...lines];
}

/** A schema in which every `if` has one outcome. */
function decided(schema: Json, outcome: boolean): Json {
  if (Array.isArray(schema)) return schema.map((each) => decided(each, outcome));
  if (!isObject(schema)) return schema;
  return Object.fromEntries(
    Object.entries(schema).map(([name, each]) => [name, name === "if" ? outcome : decided(each!, outcome)]),
  );
}

/** An `if` may turn on an unknown value, so these are the validator's lines that hold whichever way it goes. */
async function unconditional(lines: string[], schema: Json, value: Json): Promise<string[]> {
  if (lines.length === 0 || !sortedJson(schema).includes('"if":')) return lines;
  for (const outcome of [true, false]) {
    const found = await schemaViolations(decided(schema, outcome), value).catch((): string[] => []);
    lines = lines.filter((line) => found.includes(line));
  }
  return lines;
}

/** What is wrong with some arguments, and how many of their values only a run can know. */
export async function checkArguments(
  schema: Json | undefined,
  args: Known | undefined,
): Promise<{ misfits: Misfit[]; unknown: number }> {
  const [view, sent] = [viewOf(schema), new Sent()];
  const value = args ? sent.of(args, view) : {};
  const unknown = sent.unknown.size;
  const own = [...sent.misfits(value, view, [])];
  let problem = schemaProblem(schema ?? {});
  const lines = problem
    ? []
    : await schemaViolations(schema ?? {}, value).catch((error) => (problem = error.message, []));
  if (problem) {
    return { misfits: [...own, { kind: "unchecked", message: `its input schema is not usable: ${problem}` }], unknown };
  }
  const argumentOf = (line: string): string | undefined =>
    Object.keys(value!).find((name) => [": ", "."].some((end) => line.startsWith(pathText([name]) + end)));
  // The validator has the last word: a view of a union may ask for more than the union does.
  const faulted = new Set(lines.map(argumentOf));
  const upheld = own.flatMap((each): Misfit[] => {
    if (each.kind === "stranger" || faulted.has(each.argument) || faulted.has(undefined)) return [each];
    return each.message.includes("not allow") ? [{ ...each, kind: "stranger" }] : [];
  });
  const told = upheld.filter(({ kind }) => kind === "wrong").map(({ argument }) => argument);
  const firm = unknown > 0 ? await unconditional(lines, schema ?? {}, value) : lines;
  const rest = withoutNullNoise(sent.certain(lines).filter((line) => firm.includes(line))).flatMap((line): Misfit[] => {
    const argument = argumentOf(line);
    const isEcho = argument === undefined
      ? told.length > 0 && /required|subschema/.test(line)
      : told.includes(argument);
    const message = argument === undefined
      ? `the arguments as a whole${line.slice(pathText([]).length)}`
      : `the argument ${line}`;
    return isEcho ? [] : [{ kind: "wrong", argument, message }];
  });
  return { misfits: [...upheld, ...rest], unknown };
}
