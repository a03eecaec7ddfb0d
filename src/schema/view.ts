/** What a JSON Schema says about one place in a value, seen through `$ref`, `allOf`, `anyOf`, `oneOf` and nullable. */
import { getOwn, isObject, type Json, type JsonObject } from "../base/json.ts";
import { patternSchemas } from "./pattern.ts";
import { sameJson } from "../base/json_compare.ts";
import { listOf, referenceOf, resolveRef } from "./refs.ts";
import { commonTypes, SCHEMA_TYPES, type SchemaType, schemaTypeOf } from "./types.ts";

/** One place in a schema. A place that the schema says nothing about allows anything. */
export interface SchemaView {
  property(name: string): SchemaView;
  item(index: number): SchemaView;
  /** The types allowed; `undefined` is anything. `number` takes integers too. */
  readonly types: readonly SchemaType[] | undefined;
  /** The properties that every alternative requires. */
  readonly required: readonly string[];
  /** The properties that any alternative names. */
  readonly propertyNames: readonly string[];
  /** The only values allowed, from `enum` and `const`. */
  readonly enum: readonly Json[] | undefined;
  readonly description: string | undefined;
  readonly default: Json | undefined;
  /** The first value of any keyword, such as `format` or `minimum`. */
  keyword(name: string): Json | undefined;
  /** This place with each choice narrowed to one alternative: the `nth` that is not just null, or else the last. */
  narrowed(nth: number): SchemaView;
}

const unique = <T>(items: readonly T[]): T[] => [...new Set(items)];

function either<T>(lists: (readonly T[] | undefined)[]): T[] | undefined {
  return lists.includes(undefined) ? undefined : unique(lists.flatMap((list) => list!));
}

/** A schema's own keywords, the schemas that all apply too, and the choices of which one each applies. */
class View implements SchemaView {
  readonly #memo = new Map<string, unknown>();

  constructor(
    private readonly schema: JsonObject,
    private readonly all: View[] = [],
    private readonly choices: View[][] = [],
    private readonly viewAt: (schema: Json | undefined) => View = () => ANYTHING,
  ) {}

  #once<T>(key: string, compute: () => T): T {
    if (!this.#memo.has(key)) this.#memo.set(key, compute());
    return this.#memo.get(key) as T;
  }

  /** Alternatives that cannot hold the child, or say nothing about it, are left out. */
  #child(holder: SchemaType, schemas: (Json | undefined)[], descend: (view: View) => View): View {
    const says = (view: View): boolean => view !== ANYTHING;
    const all = [...schemas.map(this.viewAt), ...this.all.map(descend)].filter(says);
    const choices = this.choices
      .map((choice) => choice.filter((view) => view.types?.includes(holder) ?? true).map(descend).filter(says))
      .filter((choice) => choice.length > 0);
    return choices.length === 0 && all.length <= 1 ? all[0] ?? ANYTHING : new View({}, all, choices);
  }

  property(name: string): View {
    if (this === ANYTHING) return this;
    return this.#once(`.${name}`, () => {
      const { properties, patternProperties, additionalProperties } = this.schema;
      const schemas = patternSchemas(patternProperties, name);
      if (isObject(properties) && Object.hasOwn(properties, name)) schemas.push(properties[name]);
      return this.#child(
        "object",
        schemas.length > 0 ? schemas : [additionalProperties],
        (view) => view.property(name),
      );
    });
  }

  item(index: number): View {
    if (this === ANYTHING) return this;
    return this.#once(`[${index}`, () => {
      const { prefixItems, items, additionalItems } = this.schema;
      const schema = Array.isArray(items) ? items[index] ?? additionalItems : listOf(prefixItems)[index] ?? items;
      return this.#child("array", [schema], (view) => view.item(index));
    });
  }

  get types(): readonly SchemaType[] | undefined {
    return this.#once("types", () => {
      const declared = [this.schema.type].flat().filter((type): type is SchemaType =>
        SCHEMA_TYPES.includes(type as SchemaType)
      );
      const listed = this.#ownEnum()?.map(schemaTypeOf);
      const limits = [
        declared.length > 0 ? declared : listed && unique(listed),
        ...this.all.map((view) => view.types),
        ...this.choices.map((choice) => either(choice.map((view) => view.types))),
      ].filter((types) => types !== undefined);
      if (limits.length === 0) return undefined;
      return unique([...limits.reduce(commonTypes), ...this.schema.nullable === true ? ["null" as const] : []]);
    });
  }

  #ownEnum(): Json[] | undefined {
    if (this.schema.const !== undefined) return [this.schema.const];
    return Array.isArray(this.schema.enum) ? this.schema.enum : undefined;
  }

  get enum(): readonly Json[] | undefined {
    return this.#once("enum", () => {
      const limits = [
        this.#ownEnum(),
        ...this.all.map((view) => view.enum),
        ...this.choices.map((choice) =>
          either(choice.map((view) => view.enum ?? (view.#isNull() ? [null] : undefined)))
        ),
      ].filter((values) => values !== undefined);
      if (limits.length === 0) return undefined;
      const values = limits.reduce((a, b) => a.filter((value) => b.some((other) => sameJson(value, other))));
      return this.schema.nullable === true ? unique([...values, null]) : values;
    });
  }

  #isNull(): boolean {
    return this.types?.every((type) => type === "null") ?? false;
  }

  get required(): readonly string[] {
    return this.#once("required", () =>
      unique([
        ...listOf(this.schema.required).filter((name) => typeof name === "string"),
        ...this.all.flatMap((view) => view.required),
        ...this.choices.flatMap((choice) => {
          const objects = choice.filter((view) => view.types?.includes("object") ?? true);
          return objects[0]?.required.filter((name) => objects.every((view) => view.required.includes(name))) ?? [];
        }),
      ]));
  }

  get propertyNames(): readonly string[] {
    return this.#once("names", () =>
      unique([
        ...Object.keys(isObject(this.schema.properties) ? this.schema.properties : {}),
        ...[...this.all, ...this.choices.flat()].flatMap((view) => view.propertyNames),
      ]));
  }

  keyword(name: string): Json | undefined {
    if (this.all.length + this.choices.length === 0) return getOwn(this.schema, name);
    return this.#once(
      `$${name}`,
      () =>
        [getOwn(this.schema, name), ...[...this.all, ...this.choices.flat()].map((view) => view.keyword(name))]
          .find((value) => value !== undefined),
    );
  }

  get description(): string | undefined {
    const text = this.keyword("description");
    return typeof text === "string" ? text : undefined;
  }

  get default(): Json | undefined {
    return this.keyword("default");
  }

  narrowed(nth: number): View {
    return this.#once(`|${nth}`, () => {
      const chosen = this.choices.map((choice) => choice.filter((view) => !view.#isNull())[nth] ?? choice.at(-1)!);
      return new View(this.schema, [...this.all, ...chosen].map((view) => view.narrowed(nth)), [], this.viewAt);
    });
  }
}

const ANYTHING: View = new View({});
const DEEPEST = 100;
const roots = new WeakMap<JsonObject, View>();

/** The view of a whole schema. It never throws: what is malformed, circular or elsewhere says nothing. */
export function viewOf(root: Json | undefined): SchemaView {
  if (!isObject(root)) return ANYTHING;
  if (roots.has(root)) return roots.get(root)!;
  const views = new Map<JsonObject, View>();
  const viewAt = (schema: Json | undefined, depth = 0): View => {
    if (!isObject(schema) || depth > DEEPEST) return ANYTHING;
    if (views.has(schema)) return views.get(schema)!;
    views.set(schema, ANYTHING);
    const inner = (schemas: (Json | undefined)[]): View[] => schemas.map((each) => viewAt(each, depth + 1));
    const reference = referenceOf(schema);
    const target = typeof reference === "string" ? [resolveRef(root, schema, reference)] : [];
    const choices = [schema.anyOf, schema.oneOf].map((choice) => inner(listOf(choice))).filter((choice) =>
      choice.length > 0
    );
    const view = new View(schema, inner([...target, ...listOf(schema.allOf)]), choices, (child) => viewAt(child));
    return views.set(schema, view).get(schema)!;
  };
  return roots.set(root, viewAt(root)).get(root)!;
}
