/** The official Python clients validate with `jsonschema`. These are the ways in which it is stricter than we are. */
import { type JsonObject, objectOrEmpty, parseJson } from "../../base/json.ts";
import { dialectOf, META_SCHEMA_URIS } from "../dialect.ts";
import { ATOM } from "../pattern.ts";
import { pointerKeys } from "../refs.ts";
import { subschemas } from "../subschemas.ts";
import { findViolations } from "../validate.ts";
import type { ClientValidator, Refusal } from "./refusal.ts";

const client = "Python";

const META_SCHEMAS = new Map(Object.entries(META_SCHEMA_URIS).map(([dialect, $ref]) => [dialect, { $ref }]));

/** It validates the schema itself before any value. */
async function findMalformedKeyword(schema: JsonObject): Promise<Refusal | undefined> {
  const metaSchema = META_SCHEMAS.get(dialectOf(schema) ?? "2020-12");
  const violations = metaSchema ? await findViolations(metaSchema, schema) : [];
  // A choice only announces the violations of its branches.
  const violation = violations.find(({ keyword }) => keyword !== "anyOf");
  return violation && { client, path: violation.path, message: violation.message };
}

/** The first piece of a JavaScript pattern that Python's `re` does not compile. */
function foreignSyntax(pattern: string): string | undefined {
  const escape = pattern.match(/\\[^]\{?/g)?.find((each) => /^\\(?:[pPkc]|u\{)/.test(each));
  if (escape) return escape;
  const atoms: string[] = pattern.match(ATOM) ?? [];
  // Python reads a first `]` as a member, so the class goes on to the next one.
  const last = atoms.findLast((atom) => atom.endsWith("]"));
  if (last === "[]" || last === "[^]") return last;
  const outline = atoms.map((atom) => atom.length > 1 ? "a" : atom).join("");
  return /\(\?<(?![=!])/.test(outline) ? "(?<name>" : undefined;
}

function findForeignPattern(schema: JsonObject): Refusal | undefined {
  for (const [pointer, { pattern, patternProperties }] of subschemas(schema)) {
    for (const each of [pattern, ...Object.keys(objectOrEmpty(patternProperties))]) {
      const syntax = typeof each === "string" && foreignSyntax(each);
      if (syntax) return { client, path: pointerKeys(pointer), message: `its patterns cannot have ${syntax}` };
    }
  }
}

export async function pythonValidator(schema: JsonObject): Promise<ClientValidator> {
  const unusable = findForeignPattern(schema) ?? await findMalformedKeyword(schema);
  if (unusable) return { unusable };
  const withoutNullable = parseJson(JSON.stringify(schema));
  const nullables = subschemas(withoutNullable).filter(([, { nullable }]) => nullable === true);
  if (nullables.length === 0) return {};
  for (const [, each] of nullables) delete each.nullable;
  return {
    async validate(value) {
      const violation = (await findViolations(withoutNullable, value)).find(({ actual }) => actual === null);
      const message = `${violation?.message}, and it does not know nullable: add "null" to the type`;
      return violation && { client, path: violation.path, message };
    },
  };
}
