import assert from "node:assert/strict";
import * as fc from "fast-check";
import { failureOf } from "../../../tests/support/failure_of.ts";
import { fuzz } from "../../../tests/support/fuzz.ts";
import { isObject, type Json, parseJson } from "../../base/json.ts";
import { differences, pathText } from "../../base/json_compare.ts";
import { Value } from "../value.ts";
import { applyPath, compilePath } from "./path.ts";
import { compileRemovablePath, removePath } from "./path/remove.ts";
import { expandPath, parseTemplate } from "./template.ts";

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
    "name.@reverse": '{"last":"Ek","first":"Tom"}',
    "[name.first,team.#,missing]": '["Tom",3]',
    "team.#.[age,x]": "[[44],[68],[47,1]]",
    "grid.[1,0]|0": "[3]",
    '{"n":!1.5,"s":!"a.b",[nil],name.@this}': '{"n":1.5,"s":"a.b","_":[null],"@this":{"first":"Tom","last":"Ek"}}',
    "team.#.nets|@flatten": '["ig","fb","fb"]',
    "[grid]|@flatten": "[[1,2],[3]]",
    '{"all":[grid]|@flatten:{"deep":true},grid.@flatten:{"deep":false}.0}': '{"0":1,"all":[1,2,3]}',
    "name.@flatten.@join.@valid.@ugly.@pretty.first.@reverse": '"Tom"',
    "team.@join.{age,ok,x}": '{"age":47,"ok":false,"x":1}',
    '{"id":ids,"row":grid,nil}.@group|@reverse':
      '[{"id":6.0},{"id":9007199254740993,"row":[3]},{"id":9007199254740992,"row":[1,2]}]',
    "ids.@tostr": '"[9007199254740992,9007199254740993,6.0]"',
    "name.@tostr.@fromstr.last": '"Ek"',
    "@dig:nets.0|@reverse": '["fb","ig"]',
    "{grid,none,name.{last}}.@pretty": JSON.stringify(
      '{\n  "grid": [[1, 2], [3]],\n  "none": [],\n  "_": {\n    "last": "Ek"\n  }\n}\n',
    ),
    '{none,grid}.@pretty:{"indent":"\\t","sortKeys":true,"width":8}': JSON.stringify(
      '{\n\t"grid": [\n\t\t[\n\t\t\t1,\n\t\t\t2\n\t\t],\n\t\t[3]\n\t],\n\t"none": []\n}\n',
    ),
    "team.#(ok==~true)#.age": "[44]",
    "team.#(ok==~false)#.age": "[68,47]",
    "team.#(x!=~null)#.age": "[47]",
    "team.#(x==~*)#.age": "[47]",
    "team.#(absent==~true)#": "[]",
    "team.#(nets!=null)#.age": "[44,68,47]",
    "team.#(nets==null)#": "[]",
    'team.#(nets.#(=="tw"))#': "[]",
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
    "team.#(age>99)": /nothing in a list of 3 items matches/,
    "team.3": /no "3" in a list of 3 items/,
    "team.length": /#\.length for every/,
    "name.#": /needs a list/,
    "nil.a": /in null/,
    "name.first.0": /in a string/,
    "name.{a,b}": /the keys there are/,
    "z*": /the keys there are/,
    "name.[a,b]": /the keys there are/,
    '{"n":!1,typo}': /no "typo"/,
    "@dig:typo": /no "@dig:typo"/,
    "name.@group": /@group gives no result for an object/,
    "ids.@join": /@join gives no result for a list/,
    "name.first.@fromstr": /@fromstr gives no result for a string/,
    "team.#(ok==True)#|#": /#\(ok==True\)# cannot compare a boolean/,
    "team.#(age>old)#": /cannot compare a number/,
    'team.#(age%"4*")#': /cannot compare a number/,
    'team.#(nets=="fb")#': /cannot compare a list/,
    'team.#(nest.#(=="fb"))#': /did you mean "nets"/,
    'team.#(nets.#(name=="fb"))#': /no "name" in a string/,
  };
  for (const [path, expected] of Object.entries(cases)) assert.match(failureOf(() => grab(path)), expected, path);
});

Deno.test("a form that is not supported is a usage error", () => {
  const paths = [
    "",
    "a.",
    "a..b",
    "..0",
    "$..a",
    'a.@flatten:{"depth":1}',
    'a.@join:{"preserve":true}',
    "@dig",
    "[]",
    "[*]",
    "[1:3]",
    "['a']",
    "$[0,1]",
    "a[0,1]",
    "[a]b",
    "a[*]",
    "a[-1]",
    "a[?(@.b)]",
    "!yes",
    "a.!5",
    "#(a",
    "#()",
    "#(a==~yes)",
    "#(a>~true)",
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

Deno.test("what fills a template in a path is one key or one compared value", () => {
  for (const text of ["1.5", "a@b.c", "~true", '"x"', "=>", "a&&b", "x)|#", "!1", "$", "*", "a\\"]) {
    const variables = { env: {}, get: () => Value.fromText(text, "given"), undefinedError: () => new Error() };
    const value = { [text]: [{ k: "other" }, { k: text === "1.5" ? 1.5 : text, n: 1 }] };
    for (const path of ["{{v}}.#(k=={{v}})#.n", '{{v}}.#(k=="{{v}}")#.n']) {
      const template = parseTemplate(path, { source: { path: "", text: "" }, start: 0, end: 0 });
      assert.deepEqual(applyPath(expandPath(template, variables), value), [1], `${path} with ${text}`);
    }
  }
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
  for (const path of [".", "rows.@reverse", "@dig:id", "!1", "rows.#.id|0"]) {
    assert.match(failureOf(() => compileRemovablePath(path)), /^2 /);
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
  await fc.assert(property, fuzz(500));
});

Deno.test("any text is a path or a usage error, and any path gives a value or a failure", async () => {
  const piece = fc.constantFrom(
    "team",
    "age",
    "0",
    ...'.|#*?()[]{},:"\\=<%!@$ ',
    "#(",
    ")#",
    "@keys",
    "==",
    "@dig:",
    "@flatten",
    "@pretty",
    "@group",
    "@join",
    "~true",
    "1",
  );
  const property = fc.property(fc.string({ unit: piece, maxLength: 10 }), (text) => {
    for (const use of [applyPath, removePath]) {
      assert.doesNotMatch(failureOf(() => use(compilePath(text), document)), /internal error/);
    }
  });
  await fc.assert(property, fuzz(3000));
});
