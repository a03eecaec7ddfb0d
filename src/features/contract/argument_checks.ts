/** Validates a call's arguments against an input schema, although some of their values may be unknown. */
import { messageOf } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject, parseJson } from "../../base/json.ts";
import { type JsonPath, pathText, sameJson } from "../../base/json_compare.ts";
import { closest, didYouMean } from "../../base/suggest.ts";
import { requiredWithoutDefault } from "../../schema/required.ts";
import { allows, schemaTypeOf } from "../../schema/types.ts";
import { findViolations, schemaProblem } from "../../schema/validate.ts";
import { type SchemaView, viewOf } from "../../schema/view.ts";
import { type SchemaViolation, violationText } from "../../schema/violation.ts";
import { listValues } from "../../schema/compare/change.ts";

/** A value in the arguments that only a run can know. The arguments have "" in its place. */
export interface UnknownValue {
  path: JsonPath;
  /** It is one whole template, so it may have any type. Otherwise it is a string. */
  anyType: boolean;
}

export interface ArgumentProblem {
  /** An `unknown_argument` is one that the schema neither names nor forbids. */
  kind: "invalid" | "unknown_argument" | "unusable_schema";
  /** The top-level argument that it is about. */
  argument?: string;
  message: string;
  hint?: string;
  actual?: Json;
}

/** A problem that the validator has yet to confirm. If it does not, the problem gets the kind `otherwise`, or is dropped. */
type Suspicion = ArgumentProblem & { otherwise?: "unknown_argument" };

const argumentOf = (path: JsonPath): string | undefined => path.length > 0 ? String(path[0]) : undefined;
const isWithin = (path: JsonPath, outer: JsonPath): boolean => outer.every((key, index) => key === path[index]);
const samePath = (a: JsonPath, b: JsonPath): boolean => a.length === b.length && isWithin(a, b);

/** Finds the most common problems, for which we can give a better message and hint than the validator. */
function* checkValue(
  value: Json,
  view: SchemaView,
  path: JsonPath,
  unknown: UnknownValue[],
): Generator<Suspicion> {
  const unknownHere = value === "" ? unknown.find((each) => samePath(each.path, path)) : undefined;
  if (unknownHere?.anyType) return;
  const subject = `the argument "${pathText(path)}"`;
  const problem = { kind: "invalid", argument: argumentOf(path), actual: unknownHere ? undefined : value } as const;
  const type = schemaTypeOf(value);
  if (path.length > 0 && view.types && !allows(view.types, type)) {
    const hint = view.types.includes("string") && typeof value !== "object" ? "quote it to make it text" : undefined;
    const rule = view.types.length > 0 ? `must be ${view.types.join(" or ")}, not ${type}` : "can have no valid value";
    yield { ...problem, message: `${subject} ${rule}`, hint };
  } else if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* checkValue(item, view.item(index), [...path, index], unknown);
  } else if (isObject(value)) {
    yield* checkObject(value, view, path, unknown);
  } else if (!unknownHere && view.enum?.length && !view.enum.some((each) => sameJson(each, value))) {
    const strings = view.enum.filter((each) => typeof each === "string");
    const near = typeof value === "string" ? closest(value, strings) : undefined;
    const hint = near && `did you mean "${near}"?`;
    yield { ...problem, message: `${subject} must be one of ${listValues(view.enum)}`, hint };
  }
}

function* checkObject(
  value: JsonObject,
  view: SchemaView,
  path: JsonPath,
  unknown: UnknownValue[],
): Generator<Suspicion> {
  const additional = view.keyword("additionalProperties");
  const isClosed = additional === false;
  const isFreeForm = path.length > 0 && view.propertyNames.length === 0 && !isClosed;
  const takesAnyName = additional === true || isObject(additional) || isFreeForm;
  const isNamed = (name: string): boolean =>
    view.propertyNames.includes(name) || view.required.includes(name) || view.property(name) !== viewOf(undefined);
  const unnamed = takesAnyName ? [] : Object.keys(value).filter((name) => !isNamed(name));
  for (const name of view.required.filter((each) => !Object.hasOwn(value, each))) {
    const near = closest(name, unnamed);
    const hint = near ? `did you mean "${name}" for "${near}"?` : view.property(name).description;
    const message = `the required argument "${pathText([...path, name])}" is missing`;
    yield { kind: "invalid", argument: argumentOf(path), message, hint };
  }
  for (const name of Object.keys(value)) {
    const inner = [...path, name];
    if (unnamed.includes(name)) {
      const kind = isClosed ? "invalid" : "unknown_argument";
      const message = `the schema does not ${isClosed ? "allow" : "name"} the argument "${pathText(inner)}"`;
      const hint = didYouMean(name, view.propertyNames, "arguments");
      yield { kind, otherwise: "unknown_argument", argument: argumentOf(inner), message, hint };
    } else yield* checkValue(value[name]!, view.property(name), inner, unknown);
  }
}

/** The keywords that judge a list or an object as a whole, so that any value inside it may change the outcome. */
const WHOLE_VALUE_KEYWORDS = new Set(
  ["anyOf", "oneOf", "not", "const", "enum", "uniqueItems", "contains", "minContains", "maxContains", "propertyNames"],
);

function withEveryIf(schema: Json, outcome: boolean): Json {
  return parseJson(JSON.stringify(schema, (keyword, value) => keyword === "if" ? outcome : value));
}

/** The violations that remain whatever the unknown values turn out to be. */
async function keepCertain(violations: SchemaViolation[], schema: Json, value: Json, unknown: UnknownValue[]) {
  const undecided = violations.filter(({ keyword, path }) =>
    WHOLE_VALUE_KEYWORDS.has(keyword) && unknown.some((each) => isWithin(each.path, path))
  );
  const uncertain = [...unknown, ...undecided];
  let certain = violations.filter(({ path }) => !uncertain.some((each) => isWithin(path, each.path)));
  if (unknown.length === 0 || certain.length === 0 || !JSON.stringify(schema).includes('"if":')) return certain;
  // An `if` may depend on an unknown value, so a violation must occur with both of its outcomes.
  for (const outcome of [true, false]) {
    const found = await findViolations(withEveryIf(schema, outcome), value).catch(() => []);
    const texts = new Set(found.map(violationText));
    certain = certain.filter((each) => texts.has(violationText(each)));
  }
  return certain;
}

/** For an optional value that is wrong inside, the validator also says that it is not null and matches no `anyOf`. */
function withoutNullBranches(violations: SchemaViolation[]): SchemaViolation[] {
  const notNull = violations.filter(({ keyword, expected }) => keyword === "type" && String(expected) === "null");
  const noise = notNull.flatMap((branch) => {
    const choice = violations.find(({ keyword, path }) => keyword === "anyOf" && samePath(path, branch.path));
    return choice ? [branch, choice] : [];
  });
  const rest = violations.filter((each) => !noise.includes(each));
  return rest.length > 0 ? rest : violations;
}

/** A required argument that has a default may be left out. The server fills it in, so it is added as an unknown value. */
function withDefaults(value: Json, view: SchemaView, path: JsonPath, unknown: UnknownValue[]): Json {
  if (Array.isArray(value)) return value.map((item, at) => withDefaults(item, view.item(at), [...path, at], unknown));
  if (!isObject(value)) return value;
  const entries = Object.entries(value)
    .map(([name, item]) => [name, withDefaults(item!, view.property(name), [...path, name], unknown)]);
  const needed = requiredWithoutDefault(view);
  for (const name of view.required.filter((each) => !Object.hasOwn(value, each) && !needed.includes(each))) {
    entries.push([name, ""]);
    unknown.push({ path: [...path, name], anyType: true });
  }
  return Object.fromEntries(entries);
}

export async function checkArguments(
  schema: Json,
  given: Json,
  unknownGiven: UnknownValue[],
): Promise<ArgumentProblem[]> {
  const unknown = [...unknownGiven];
  const value = withDefaults(given, viewOf(schema), [], unknown);
  const suspicions = [...checkValue(value, viewOf(schema), [], unknown)];
  let violations: SchemaViolation[];
  try {
    violations = await findViolations(schema, value);
  } catch (error) {
    const message = `its input schema is not usable: ${schemaProblem(schema) ?? messageOf(error)}`;
    return [...suspicions, { kind: "unusable_schema", message }];
  }
  // The validator has the last word, because the view of a union may ask for more than the union does.
  const violated = new Set(violations.map(({ path }) => argumentOf(path)));
  const problems = suspicions.flatMap(({ otherwise, ...problem }) => {
    if (violated.has(problem.argument) || violated.has(undefined)) return problem;
    return otherwise ? { ...problem, kind: otherwise } : [];
  });
  const reported = new Set(problems.filter(({ kind }) => kind === "invalid").map(({ argument }) => argument));
  for (const violation of withoutNullBranches(await keepCertain(violations, schema, value, unknown))) {
    const argument = argumentOf(violation.path);
    if (argument !== undefined) {
      const message = `the argument ${violationText(violation)}`;
      if (!reported.has(argument)) problems.push({ kind: "invalid", argument, message });
    } else if (reported.size === 0 || !["required", "anyOf", "oneOf"].includes(violation.keyword)) {
      problems.push({ kind: "invalid", message: `the arguments as a whole: ${violation.message}` });
    }
  }
  return problems;
}
