import assert from "node:assert/strict";
import { checkArguments } from "./argument_checks.ts";

const [LATER, TEXT] = [{ kind: "text", whole: true }, { kind: "text", whole: false }];
const known = (value) =>
  value === LATER || value === TEXT
    ? value
    : Array.isArray(value)
    ? { kind: "list", items: value.map(known) }
    : value?.constructor === Object
    ? { kind: "map", entries: Object.entries(value).map(([name, item]) => [name, known(item)]) }
    : { kind: "literal", value };

const small = { type: "integer", maximum: 9 };
const of = (properties, more = {}) => ({ properties, ...more });
const either = { anyOf: [of({ a: small }, { additionalProperties: false }), { minProperties: 1 }] };
const branching = of({ kind: {}, n: small }, {
  if: of({ kind: { const: "a" } }),
  then: { required: ["width"] },
  else: of({ n: { minimum: 5 } }),
});

/** The case, a schema, the arguments, and the kind and argument of each misfit. */
const CALLS = [
  ["a limit beside a condition on an unknown value", branching, { kind: LATER, n: 10 }, "wrong n"],
  ["a limit under a condition on an unknown value", branching, { kind: LATER, n: 1 }],
  ["a limit under a condition on a known value", branching, { kind: "b", n: 1 }, "wrong n"],
  ["a limit beside an argument named if", of({ if: {}, n: small }), { if: LATER, n: 10 }, "wrong n"],
  [
    "what one alternative forbids, beside an unknown value",
    of({ either, n: small }),
    { either: { b: 1 }, n: LATER },
    "stranger either",
  ],
  [
    "what one alternative refuses, beside a wrong value",
    of({ either, n: small }),
    { either: { a: "x" }, n: 10 },
    "wrong n",
  ],
  ["a text with an unknown part, for an enum", of({ a: { enum: ["x1"] } }), { a: TEXT }],
  ["a text with an unknown part, for a number", of({ a: small }), { a: TEXT }, "wrong a"],
  ["two wrong arguments", of({ a: small, b: small }), { a: "x", b: 10 }, "wrong a", "wrong b"],
  ["a missing argument, told once", of({ a: small }, { required: ["a"] }), {}, "wrong"],
  ["too few arguments", of({ a: small }, { minProperties: 2 }), { a: 1 }, "wrong"],
  ["too few arguments, and a wrong one", of({ a: small }, { minProperties: 2 }), { a: "x" }, "wrong a", "wrong"],
  ["a missing property, told once", of({ a: { required: ["b"] } }), { a: {} }, "wrong a"],
  ["an argument for a tool that names none", { type: "object" }, { a: 1 }, "stranger a"],
  ["a declared argument that may be anything", of({ a: true }), { a: 1 }],
  ["a stranger in a list", of({ a: { items: of({ b: {} }) } }), { a: [{ c: 1 }] }, "stranger a"],
  ["a limit beside an unknown item", of({ a: { items: small } }), { a: [LATER, 10] }, "wrong a"],
  ["unknown items that must differ", of({ a: { uniqueItems: true } }), { a: [LATER, LATER] }],
  ["a missing property with a name like a rule's", of({ a: small }, { dependentRequired: { a: ["match"] } }), {
    a: LATER,
  }, "wrong"],
  ["an optional value out of range", of({ a: { anyOf: [small, { type: "null" }] } }), { a: 10 }, "wrong a"],
  ["a schema that cannot be used", of({ a: { $ref: "gone.json" } }), { a: 1 }, "unchecked"],
];

for (const [name, schema, args, ...wanted] of CALLS) {
  Deno.test(`arguments: ${name}`, async () => {
    const { misfits } = await checkArguments(schema, known(args));
    const found = misfits.map(({ kind, argument = "" }) => `${kind} ${argument}`.trim());
    assert.deepEqual(found, wanted, JSON.stringify(misfits));
  });
}
