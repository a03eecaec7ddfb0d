import assert from "node:assert/strict";
import * as fc from "fast-check";
import { failureOf } from "../../tests/support/failure_of.ts";
import { isObject, type Json, parseJson } from "../base/json.ts";
import { differences, pathText } from "../base/json_compare.ts";
import { applyPath, compilePath, removePath } from "./path.ts";

const document = parseJson(
  `{"name": {"first": "Tom", "last": "Ek"}, "a.b": 1, "@type": "T", "$ref": "r", "none": [], "nil": null,
  "ids": [9007199254740992, 9007199254740993, 6.0], "grid": [[1, 2], [3]], "team": [
  {"n": "Dale", "age": 44, "nets": ["ig", "fb"], "ok": true},
  {"n": "Ro.g)er|", "age": 68, "nets": ["fb"], "ok": false},
  {"n": "Jane", "age": 47, "nets": [], "x": 1}]}`,
);
const grab = (path: string, value = document) => JSON.stringify(applyPath(compilePath(path), value));

Deno.test("every form of path", () => {
  const cases = {
    "name.first": '"Tom"',
    ".name|last": '"Ek"',
    "$.team[2].n": '"Jane"',
    "grid[0][1]": "2",
    "grid.1.0": "3",
    "a\\.b": "1",
    "@type": '"T"',
    "$ref": '"r"',
    "nil": "null",
    "team.#": "3",
    "team.#.age": "[44,68,47]",
    "team.#.x": "[1]",
    "none.#.x": "[]",
    "team.#.nets.#": "[2,1,0]",
    "team.#.nets|#": "3",
    "team.#.nets.0": '["ig","fb"]',
    "team.#(age>44).age": "68",
    "team.#[age <= 47]#.age": "[44,47]",
    "team.#(age>44)#|#": "2",
    "team.#(age>99)#": "[]",
    'team.#(n=="Ro.g)er|").age': "68",
    "team.#(n=Jane).age": "47",
    'team.#(n%"?a*e")#.age': "[44,47]",
    'team.#(n!%"D*")#.age': "[68,47]",
    "team.#(ok!=true)#.age": "[68]",
    "team.#(x)#.age": "[47]",
    'team.#(nets.#(=="fb"))#.age': "[44,68]",
    "ids.#(==9007199254740993)": "9007199254740993",
    "ids.#(>9007199254740992)#": "[9007199254740993]",
    "ids.#(==6)": "6.0",
    "te*.0.age": "44",
    "*.last": '"Ek"',
    '{name.first,"count":team.#,missing}': '{"first":"Tom","count":3}',
    "team.#.{age,x}": '[{"age":44},{"age":68},{"age":47,"x":1}]',
    "grid|@reverse|0": "[3]",
    "name.@keys": '["first","last"]',
    "name.@values": '["Tom","Ek"]',
  };
  for (const [path, expected] of Object.entries(cases)) assert.equal(grab(path), expected, path);
  for (const path of [".", "$"]) assert.equal(grab(path, [1]), "[1]");
  for (const path of ["[0]", "$[0]", ".0"]) assert.equal(grab(path, [1]), "1");
});

Deno.test("a path that matches nothing says what is there", () => {
  const cases = {
    "name.frist": /^1 .*no "frist"; the keys there are first, last; did you mean "first"/,
    "name.constructor": /the keys there are first, last/,
    "team.#.nme": /the keys there are n, age, nets, ok, x/,
    "team.#(aeg>1)#": /did you mean "age"/,
    "team.#(age>99)": /nothing in a list of 3 items fits/,
    "team.3": /no "3" in a list of 3 items/,
    "team.length": /#\.length for every/,
    "name.#": /needs a list/,
    "nil.a": /in null/,
    "name.first.0": /in a string/,
    "name.{a,b}": /the keys there are/,
    "z*": /the keys there are/,
  };
  for (const [path, expected] of Object.entries(cases)) assert.match(failureOf(() => grab(path)), expected, path);
});

Deno.test("a form that is not read is a mistake", () => {
  const paths = [
    "",
    "a.",
    "a..b",
    "..0",
    "$..a",
    "a.@flatten",
    "@pretty:{}",
    "[a,b]",
    "a[*]",
    "a[-1]",
    "a[?(@.b)]",
    "!true",
    "#(a",
    "#()",
    "#(a==~true)",
    "#(a=='x')",
    '#(a=="x" && b==1)',
    "#(a==1&&b==1)",
    "#(a==)",
    "#(a==1)x",
    "{}",
    "{a,}",
    "a\\",
    "{".repeat(500),
  ];
  for (const path of paths) assert.match(failureOf(() => compilePath(path)), /^2 bad path/, path);
});

Deno.test("removePath leaves out what a path names, and keeps the original", () => {
  const text = '{"at":1,"at_ms":2,"rows":[{"id":1,"n":"a"},{"id":2,"n":"b"}]}';
  const value = parseJson(text);
  const cases = {
    "at*": '{"rows":[{"id":1,"n":"a"},{"id":2,"n":"b"}]}',
    "rows.#.id": '{"at":1,"at_ms":2,"rows":[{"n":"a"},{"n":"b"}]}',
    "*.*.{id,n}": '{"at":1,"at_ms":2,"rows":[{},{}]}',
    "rows.0": '{"at":1,"at_ms":2,"rows":[null,{"id":2,"n":"b"}]}',
    "rows.#(id>0).n": '{"at":1,"at_ms":2,"rows":[{"id":1},{"id":2,"n":"b"}]}',
    "rows.#(id>1)#": '{"at":1,"at_ms":2,"rows":[{"id":1,"n":"a"}]}',
    "no.such": text,
    "at.deeper": text,
  };
  for (const [path, expected] of Object.entries(cases)) {
    assert.equal(JSON.stringify(removePath(compilePath(path), value)), expected, path);
  }
  assert.equal(JSON.stringify(value), text);
  for (const path of [".", "rows.@reverse", "rows.#.id|0"]) {
    assert.match(failureOf(() => removePath(compilePath(path), value)), /^2 /);
  }
});

function* places(value: Json, path: (string | number)[] = []): Generator<[(string | number)[], Json]> {
  if (path.length > 0) yield [path, value];
  const entries = Array.isArray(value) ? [...value.entries()] : isObject(value) ? Object.entries(value) : [];
  for (const [key, item] of entries) yield* places(item!, [...path, key]);
}

Deno.test("the path that a diff prints finds its place, and removing it changes nothing else", async () => {
  const key = fc.string({ unit: fc.constantFrom(...'ab0.#*?|@\\[]{}()" ,:é'), minLength: 1, maxLength: 4 });
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.nat(),
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(key, tie("value"), { maxKeys: 3 }),
    ),
  }));
  const property = fc.property(value, (json) => {
    for (const [place, expected] of places(json as Json)) {
      const path = compilePath(pathText(place));
      assert.equal(applyPath(path, json as Json), expected);
      assert.deepEqual([...differences(json as Json, removePath(path, json as Json))].map((each) => each.path), [
        place,
      ]);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

Deno.test("any text is a path or a mistake, and any path gives a value or a failure", async () => {
  const piece = fc.constantFrom("team", "age", "0", ...'.|#*?()[]{},:"\\=<%!@$ ', "#(", ")#", "@keys", "==");
  const property = fc.property(fc.string({ unit: piece, maxLength: 10 }), (text) => {
    for (const use of [applyPath, removePath]) {
      assert.doesNotMatch(failureOf(() => use(compilePath(text), document)), /internal error/);
    }
  });
  await fc.assert(property, { seed: 2, numRuns: 3000 });
});
