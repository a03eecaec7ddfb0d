/** Holds a node tree against a description of its fields, and gives back the part that fits. */
import { parseDuration } from "../base/duration.ts";
import { createFailure, EXIT, type Failure, failuresOf } from "../base/errors.ts";
import type { Span } from "../base/source.ts";
import { closest, didYouMean } from "../base/suggest.ts";
import { spellsTrue } from "../base/text.ts";
import { type Action, ACTIONS, type Fields, type Shape, STEP } from "./fields.ts";
import { type Entry, isNull, type Mapping, type Node, scalarText } from "./yaml/nodes.ts";

const MOST_PROBLEMS = 1000;
const FALSE = /^(false|no|off|n)$/i;

/** The value of a boolean field that was checked. */
export function isTrue(node: Node | undefined): boolean {
  return node !== undefined && spellsTrue(scalarText(node));
}

/** The actions among a step's fields. */
export function actionsIn(entries: ReadonlyMap<string, Entry>): Action[] {
  const actions = ACTIONS.filter((action) => entries.has(action));
  return actions.length === 0 && entries.has("always") ? ["block"] : actions;
}

function kindOf(shape: Shape): Node["kind"] {
  if (typeof shape === "string") return shape === "step" ? "map" : "scalar";
  return "list" in shape ? "list" : "choice" in shape ? "scalar" : "map";
}

function options(shape: Shape): Shape[] {
  return typeof shape === "object" && "either" in shape ? shape.either.flatMap(options) : [shape];
}

function describe(shape: Shape): string {
  if (typeof shape === "object") return "choice" in shape ? `one of ${shape.choice.join(", ")}` : `a ${kindOf(shape)}`;
  const words = { boolean: "true or false", duration: "a duration", integer: "a whole number", step: "a map" };
  return { ...words, count: "a whole number, 0 or more", text: "text", any: "a value" }[shape];
}

function fits(text: string, shape: Shape): boolean {
  if (typeof shape === "object") return "choice" in shape && shape.choice.includes(text);
  if (shape === "boolean") return spellsTrue(text) || FALSE.test(text);
  return shape === "integer" ? /^-?\d+$/.test(text) : shape !== "count" || /^\d+$/.test(text);
}

/** Checks nodes, and collects every mistake. What it returns has canonical names, and no ignored or empty field. */
export class ShapeChecker {
  constructor(readonly problems: Failure[]) {}

  #refuse(span: Span, message: string, hint?: string): undefined {
    if (this.problems.length < MOST_PROBLEMS) this.problems.push(createFailure(EXIT.usage, message, { span, hint }));
  }

  /** `what` names the node in messages. */
  check(node: Node, wanted: Shape, what: string): Node | undefined {
    if (wanted === "any") return node;
    const shape = options(wanted).find((each) => each === "any" || kindOf(each) === node.kind);
    if (shape === "any") return node;
    if (shape === undefined) {
      const found = node.kind === "scalar" ? isNull(node) ? "empty" : "text" : `a ${node.kind}`;
      const hint = wanted === "text" ? "quote it to make it text" : undefined;
      return this.#refuse(node, `${what} must be ${options(wanted).map(describe).join(" or ")}, not ${found}`, hint);
    }
    if (node.kind === "scalar") return this.#scalar(node, shape, what);
    if (node.kind === "list") {
      const item = (shape as { list: Shape }).list;
      const name = item === "step" ? "a step" : `an item of ${what}`;
      return { ...node, items: node.items.flatMap((each) => this.check(each, item, name) ?? []) };
    }
    if (shape === "step") return this.#step(node);
    if (typeof shape === "object" && "fields" in shape) return this.fields(node, shape.fields, what);
    const { map } = shape as { map: Shape };
    if (map === "any") return node;
    const entries = new Map<string, Entry>();
    for (const [name, entry] of node.entries) {
      const value = this.check(entry.value, map, `"${name}" in ${what}`);
      if (value) entries.set(name, { ...entry, value });
    }
    return { ...node, entries };
  }

  #scalar(node: Node, shape: Shape, what: string): Node | undefined {
    const text = scalarText(node);
    if (shape === "duration") {
      try {
        parseDuration(text, node);
      } catch (error) {
        return void this.problems.push(...failuresOf(error));
      }
    }
    if (fits(text, shape)) return node;
    const near = typeof shape === "object" && "choice" in shape ? closest(text, shape.choice) : undefined;
    return this.#refuse(node, `${what} must be ${describe(shape)}, not "${text}"`, near && `did you mean "${near}"?`);
  }

  /** Checks a mapping of known fields. One that lacks a required field is dropped. */
  fields(node: Mapping, fields: Fields, what: string): Mapping | undefined {
    const before = this.problems.length;
    const entries = new Map<string, Entry>();
    const seen = new Map<string, string>();
    for (const [key, entry] of node.entries) {
      if (key.startsWith("x-")) continue;
      const name = Object.hasOwn(fields, key) ? key : Object.keys(fields).find((n) => fields[n].aliases?.includes(key));
      if (name === undefined) this.#unknown(entry, fields, what);
      else if (seen.has(name)) this.#refuse(entry, `"${key}" and "${seen.get(name)}" are the same field`, "keep one");
      else {
        seen.set(name, key);
        const value = this.#field(entry, name, fields);
        if (value) entries.set(name, value === entry.value ? entry : { ...entry, value });
      }
    }
    for (const name in fields) {
      if (!fields[name].required || entries.has(name)) continue;
      return this.problems.length > before
        ? undefined
        : this.#refuse(node, `${what} needs "${name}"`, fields[name].doc);
    }
    const damaged = this.problems.length > before;
    const isSame = !damaged && entries.size === node.entries.size &&
      [...entries].every(([name, entry]) => node.entries.get(name) === entry);
    return isSame ? node : { ...node, entries, damaged };
  }

  #unknown(entry: Entry, fields: Fields, what: string): void {
    const names = Object.keys(fields).flatMap((name) => [name, ...fields[name].aliases ?? []]);
    const { expect } = STEP;
    const isCheck = fields === STEP && Object.hasOwn((expect.shape as { fields: Fields }).fields, entry.name);
    const hint = isCheck ? `put it under expect` : didYouMean(entry.name, names, "keys");
    this.#refuse(entry, `unknown key "${entry.name}" in ${what}`, hint);
  }

  #field(entry: Entry, name: string, fields: Fields): Node | undefined {
    const [{ value }, { shape, filled }] = [entry, fields[name]];
    const blank = value.kind === "scalar" && (value.text === "" || isNull(value));
    if (!filled) {
      const absent = blank && name !== "list_resources" && (isNull(value) || shape !== "any");
      return absent ? undefined : this.check(value, shape, entry.name);
    }
    if (shape === "any") {
      const hint = 'write "" for empty text, or null';
      return blank && value.plain && value.text === "" ? this.#refuse(entry, `${entry.name} is empty`, hint) : value;
    }
    const emptyList = value.kind === "list" && value.items.length === 0 && name !== "loop";
    if (!blank && !emptyList) return this.check(value, shape, entry.name);
    const isComment = /^: +#\S/.test(entry.source.text.slice(entry.end, entry.end + 20));
    const hint = isComment ? "# starts a comment; quote the value" : "give it a value, or remove it";
    return this.#refuse(entry, `${entry.name} is empty`, hint);
  }

  #step(node: Mapping): Mapping | undefined {
    const before = this.problems.length;
    const step = this.fields(node, STEP, "a step");
    const [action, second] = actionsIn(node.entries);
    if (second) {
      const hint = 'a step has one action; start another step with "- "';
      return this.#refuse(node.entries.get(second)!, `this step has two actions, ${action} and ${second}`, hint);
    }
    if (!action) {
      const hint = `give it one of ${ACTIONS.join(", ")}`;
      return this.problems.length > before ? undefined : this.#refuse(node, "this step has no action", hint);
    }
    for (const [name, entry] of step!.entries) {
      const { on } = STEP[name];
      if (name === "rescue" && !node.entries.has("block")) this.#refuse(entry, "rescue needs a block");
      else if (on && !on.includes(action)) {
        this.#refuse(entry, `a ${action} step cannot use ${entry.name}`, `${entry.name} is for ${on.join(", ")}`);
      }
    }
    return actionsIn(step!.entries).length === 1 ? step : undefined;
  }
}
