import assert from "node:assert/strict";
import { checkArguments } from "./argument_checks.ts";

/** Values that only a run can know: a whole template, and a template inside a string. */
const LATER = Symbol("any type");
const TEXT = Symbol("a string");

function replaceUnknown(value, unknown, path = []) {
  if (typeof value === "symbol") {
    unknown.push({ path, anyType: value === LATER });
    return "";
  }
  if (Array.isArray(value)) return value.map((item, index) => replaceUnknown(item, unknown, [...path, index]));
  if (typeof value !== "object") return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, replaceUnknown(item, unknown, [...path, name])]),
  );
}

const small = { type: "integer", maximum: 9 };
const of = (properties, more = {}) => ({ properties, ...more });
const either = { anyOf: [of({ a: small }, { additionalProperties: false }), { minProperties: 1 }] };
const branching = of({ kind: {}, n: small }, {
  if: of({ kind: { const: "a" } }),
  then: { required: ["width"] },
  else: of({ n: { minimum: 5 } }),
});

/** The case, a schema, the arguments, and the kind and argument of each problem. */
const CALLS = [
  ["a limit beside a condition on an unknown value", branching, { kind: LATER, n: 10 }, "invalid n"],
  ["a limit under a condition on an unknown value", branching, { kind: LATER, n: 1 }],
  ["a limit under a condition on a known value", branching, { kind: "b", n: 1 }, "invalid n"],
  ["a limit beside an argument named if", of({ if: {}, n: small }), { if: LATER, n: 10 }, "invalid n"],
  [
    "what one alternative forbids, beside an unknown value",
    of({ either, n: small }),
    { either: { b: 1 }, n: LATER },
    "unknown_argument either",
  ],
  [
    "what one alternative refuses, beside a wrong value",
    of({ either, n: small }),
    { either: { a: "x" }, n: 10 },
    "invalid n",
  ],
  ["a text with an unknown part, for an enum", of({ a: { enum: ["x1"] } }), { a: TEXT }],
  ["a text with an unknown part, for a number", of({ a: small }), { a: TEXT }, "invalid a"],
  ["two wrong arguments", of({ a: small, b: small }), { a: "x", b: 10 }, "invalid a", "invalid b"],
  ["a missing argument, reported once", of({ a: small }, { required: ["a"] }), {}, "invalid"],
  ["too few arguments", of({ a: small }, { minProperties: 2 }), { a: 1 }, "invalid"],
  ["too few arguments, and a wrong one", of({ a: small }, { minProperties: 2 }), { a: "x" }, "invalid a", "invalid"],
  ["a missing property, reported once", of({ a: { required: ["b"] } }), { a: {} }, "invalid a"],
  ["an argument for a tool that names none", { type: "object" }, { a: 1 }, "unknown_argument a"],
  ["a declared argument that may be anything", of({ a: true }), { a: 1 }],
  ["an unknown argument in a list", of({ a: { items: of({ b: {} }) } }), { a: [{ c: 1 }] }, "unknown_argument a"],
  ["a limit beside an unknown item", of({ a: { items: small } }), { a: [LATER, 10] }, "invalid a"],
  ["unknown items that must differ", of({ a: { uniqueItems: true } }), { a: [LATER, LATER] }],
  ["a missing property with a name like a rule's", of({ a: small }, { dependentRequired: { a: ["match"] } }), {
    a: LATER,
  }, "invalid"],
  ["an optional value out of range", of({ a: { anyOf: [small, { type: "null" }] } }), { a: 10 }, "invalid a"],
  [
    "a draft 7 dependency beside an unknown value",
    of({ a: {} }, { dependencies: { a: ["b"] } }),
    { a: LATER },
    "invalid",
  ],
  ["a dependent schema on an unknown value", of({ a: {} }, { dependencies: { a: of({ a: small }) } }), { a: LATER }],
  ["a schema that cannot be used", of({ a: { $ref: "gone.json" } }), { a: 1 }, "unusable_schema"],
];

for (const [name, schema, args, ...wanted] of CALLS) {
  Deno.test(`arguments: ${name}`, async () => {
    const unknown = [];
    const problems = await checkArguments(schema, replaceUnknown(args, unknown), unknown);
    const found = problems.map(({ kind, argument = "" }) => `${kind} ${argument}`.trim());
    assert.deepEqual(found, wanted, JSON.stringify(problems));
  });
}
