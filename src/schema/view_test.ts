import assert from "node:assert/strict";
import { type Json, parseJson } from "../base/json.ts";
import { coerce } from "./coerce.ts";
import { viewOf } from "./view.ts";

const node = { $ref: "#/$defs/Node" };
const root = viewOf({
  $defs: {
    Node: {
      type: "object",
      required: ["id"],
      properties: { id: { type: "integer", description: "Its number" }, kids: { type: "array", items: node } },
    },
    "a/b c": { $anchor: "level", enum: [1, 2], default: 2 },
    Loop: { allOf: [{ $ref: "#/$defs/Loop" }, { type: "boolean" }] },
  },
  allOf: [{ required: ["tree"] }],
  oneOf: [
    { required: ["kind", "size"], properties: { kind: { const: "box" }, size: { type: "number" } } },
    { required: ["kind"], properties: { kind: { const: "dot" } } },
  ],
  properties: {
    tree: { anyOf: [node, { type: "null" }], default: null },
    level: { anyOf: [{ $ref: "#/$defs/a~1b%20c" }, { type: "null" }] },
    anchored: { $ref: "#level" },
    loop: { $ref: "#/$defs/Loop" },
    far: { $ref: "https://example.com/schema" },
    both: { allOf: [{ type: ["number", "string"] }, { type: "integer" }] },
    old: { type: "integer", nullable: true },
    pair: { prefixItems: [{ type: "string" }], items: { type: "boolean" } },
    tuple: { items: [{ type: "integer" }] },
    counts: { additionalProperties: { type: "integer" }, patternProperties: { "^is_": { type: "boolean" } } },
  },
});
const at = (...path: (string | number)[]) =>
  path.reduce((view, part) => typeof part === "string" ? view.property(part) : view.item(part), root);

Deno.test("types are seen through references, choices and nullable", () => {
  const cases: [(string | number)[], string | undefined][] = [
    [["tree"], "object,null"],
    [["tree", "kids", 3, "kids", 0, "id"], "integer"],
    [["level"], "integer,null"],
    [["anchored"], "integer"],
    [["loop"], "boolean"],
    [["both"], "integer"],
    [["old"], "integer,null"],
    [["size"], "number"],
    [["pair", 0], "string"],
    [["pair", 1], "boolean"],
    [["tuple", 0], "integer"],
    [["tuple", 1], undefined],
    [["counts", "constructor"], "integer"],
    [["counts", "is_on"], "boolean"],
    [["far"], undefined],
    [["constructor", "x"], undefined],
  ];
  for (const [path, types] of cases) assert.equal(at(...path).types?.join(), types, path.join("."));
});

Deno.test("names, values and annotations are seen through them too", () => {
  assert.deepEqual([root.required, at("tree").required, at("tree").propertyNames], [["tree", "kind"], ["id"], [
    "id",
    "kids",
  ]]);
  assert.deepEqual([at("kind").enum, at("level").enum, at("old").enum], [["box", "dot"], [1, 2, null], undefined]);
  assert.deepEqual([at("tree").default, at("level").default, at("tree", "id").description], [null, 2, "Its number"]);
});

Deno.test("a schema that branches at every level is looked through once", () => {
  const level = (index: number) => ({ $ref: `#/$defs/${index}` });
  const $defs = Object.fromEntries(
    Array.from(
      { length: 45 },
      (
        _,
        index,
      ) => [
        index,
        index < 44 ? { anyOf: [level(index + 1), level(index + 1)] } : { properties: { n: { type: "integer" } } },
      ],
    ),
  );
  assert.deepEqual(viewOf({ $defs, ...level(0) }).property("n").types, ["integer"]);
});

Deno.test("a whole template takes the schema's type, or stays as it is", () => {
  const cases: [Json | undefined, Record<string, string>][] = [
    ["integer", {
      "3": "3",
      " 3\n": "3",
      "5.0": "5",
      "1.2e+12": "1200000000000",
      "007": "7",
      "+0": "0",
      "-08": "-8",
      "9007199254740993": "9007199254740993",
      "3.5": '"3.5"',
      "0x10": '"0x10"',
      "": '""',
      "1,000": '"1,000"',
      true: '"true"',
    }],
    ["number", { "1.10": "1.10", "-.5": "-0.5", "0.5": "0.5", "2": "2", NaN: '"NaN"' }],
    ["boolean", { true: "true", FALSE: "false", yes: '"yes"', "1": '"1"' }],
    ["array", { '[1, "a"]': '[1,"a"]', "{}": '"{}"', "a,b": '"a,b"' }],
    ["object", { '{"id": 9007199254740993}': '{"id":9007199254740993}' }],
    [["integer", "null"], { "": "null", null: "null", "1": "1" }],
    [["integer", "string"], { "3": '"3"' }],
    [undefined, { "3": '"3"' }],
  ];
  for (const [type, texts] of cases) {
    for (const [text, sent] of Object.entries(texts)) {
      assert.equal(JSON.stringify(coerce(text, viewOf({ type }))), sent, `${type} ${text}`);
    }
  }
  assert.equal(coerce("2", viewOf(parseJson('{"enum": [1.0, 2.5]}'))), 2);
});
