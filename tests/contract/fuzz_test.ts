/** Schemas that are cyclic or malformed, and damaged locks and wire files, give a result or a clear error. */
import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { OcarinaError } from "../../src/base/errors.ts";
import { parseJson } from "../../src/base/json.ts";
import { Redactor } from "../../src/secrets/redactor.ts";
import { checkArguments } from "../../src/features/contract/argument_checks.ts";
import { driftOf } from "../../src/features/contract/drift.ts";
import { lockText, readLock } from "../../src/features/contract/lock_file.ts";
import { contractOf } from "../../src/features/contract/lock_form.ts";
import { referenceOf } from "../../src/features/generate/reference.ts";
import { RpcException } from "../../src/mcp/server/service.ts";
import { coerce } from "../../src/schema/coerce.ts";
import { sampleArguments } from "../../src/schema/sample.ts";
import { viewOf } from "../../src/schema/view.ts";
import { mockService } from "../../src/features/recording/mock_service.ts";
import { readWire } from "../../src/features/recording/wire_file.ts";
import { fuzz } from "../support/fuzz.ts";
import { folder } from "../support/ocarina.ts";
import { LIBRARY } from "./support.ts";

const some = (...values) => fc.constantFrom(...values);
const key = some("a", "b", "__proto__", "toString", "constructor", "", "%", "a/b", "(", "\ud800");
const JUNK =
  '[null,true,false,0,-1,2,0.5,1e999,-1e-999,99999999999999999999,"","a","(",[],{},[[]],[null],{"toString":1}]';
const junk = some(...parseJson(JUNK));
const map = (values) => fc.array(fc.tuple(key, values), { maxLength: 3 }).map(Object.fromEntries);

const { schema } = fc.letrec((tie) => {
  const inner = tie("schema"), list = fc.array(inner, { maxLength: 3 });
  const kinds = [
    ["type", some("object", "array", "string", "integer", "number", ["null", "object"])],
    [
      "$ref $ref $dynamicRef",
      some("#", "#/$defs/a", "#/$defs/b", "#/properties/a", "#/allOf/0", "#x", "#/%", "#/required"),
    ],
    ["properties properties $defs patternProperties dependentSchemas dependencies", map(inner)],
    ["items additionalProperties not if then else contains propertyNames unevaluatedProperties", inner],
    ["allOf anyOf oneOf prefixItems items", list],
    ["required enum examples", fc.array(key, { maxLength: 3 })],
    ["dependentRequired", map(fc.array(key, { maxLength: 2 }))],
    ["pattern format $id $anchor $dynamicAnchor $schema title", some("x", "^(a+)+$", "a{99999}", "uri", "//[", "#x")],
    ["minimum exclusiveMaximum multipleOf minItems maxItems minLength maxLength minProperties const default", junk],
    ["nullable uniqueItems description", fc.boolean()],
  ];
  const keyword = fc.oneof(
    ...kinds.map(([names, values]) =>
      fc.tuple(some(...names.split(" ")), fc.oneof({ weight: 12, arbitrary: values }, { weight: 1, arbitrary: junk }))
    ),
  );
  const whole = fc.array(keyword, { maxLength: 5, size: "max" }).map(Object.fromEntries);
  return {
    schema: fc.oneof({ maxDepth: 3, depthSize: "max" }, some({}, true, false), { weight: 8, arbitrary: whole }),
  };
});

const catalogOf = (lists) => ({
  tools: new Map(lists.tools.map((each) => [each.name, each])),
  prompts: new Map(lists.prompts.map((each) => [each.name, each])),
  resources: new Map(),
  resource_templates: new Map(),
});
const contract = (catalog) => contractOf(catalog, (value) => value);
const textOfLock = (server) => lockText({ servers: new Map([["s", server]]), configEntries: new Map() });

Deno.test("any schema can be viewed, sampled, checked against, locked, compared and documented", async () => {
  using dir = folder();
  const fresh = schema.map((each) => parseJson(JSON.stringify(each)));
  await fc.assert(
    fc.asyncProperty(fresh, fresh, map(junk), async (one, other, args) => {
      coerce("1", viewOf(one).property("a").item(0));
      for (const value of [sampleArguments(one), args]) {
        const problems = await checkArguments(one, value, []);
        for (const { message } of problems) assert.doesNotMatch(message, /Cannot |undefined|is not a function|URI/);
      }
      const [was, now] = [[one, other], [other, one]].map(([inputSchema, outputSchema]) =>
        catalogOf({
          tools: [{ name: "t", inputSchema, outputSchema, annotations: args, title: args.a }],
          prompts: [{ name: "p", arguments: [{ name: args.a, description: args.b, required: true }] }],
        })
      );
      assert.match(referenceOf({ serverInfo: args }, was, (value) => value), /^### t$/m);
      dir.write("lock", textOfLock(contract(was)));
      const locked = contract(readLock(join(dir.path, "lock")).servers.get("s"));
      assert.deepEqual(driftOf("s", locked, contract(was)), []);
      driftOf("s", locked, contract(now));
    }),
    fuzz(200),
  );
});

/** A JSON text with some of its tokens replaced by other values or marks. */
function damaged(text: string) {
  const put = fc.oneof(junk.map((each) => JSON.stringify(each)), some('"__proto__"', "", "\n", "é"), fc.nat());
  return fc.array(fc.tuple(fc.nat(), put), { minLength: 1, maxLength: 2 }).map((edits) => {
    const tokens = text.match(/\{[^{}[\]]*\}|"[^"]*"|[\w.]+|\n|\S/g)!;
    for (const [at, piece] of edits) {
      tokens[at % tokens.length] = typeof piece === "string" ? piece : tokens[piece % tokens.length];
    }
    return tokens.join("");
  });
}

function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof OcarinaError) || error.failures[0].exit !== 2) throw error;
    assert.doesNotMatch(error.message, /Cannot |is not a function/);
  }
}

Deno.test("a damaged lock is refused, or can be compared", async () => {
  using dir = folder();
  const live = contract(catalogOf(parseJson(LIBRARY)));
  await fc.assert(
    fc.property(damaged(textOfLock(live).replaceAll("\n", "")), (text) => {
      dir.write("lock", text);
      const lock = unlessRefused(() => readLock(join(dir.path, "lock")));
      for (const locked of lock?.servers.values() ?? []) {
        driftOf("s", contract(locked), live, { version: lock.version });
      }
    }),
    fuzz(300),
  );
});

const CALL = { method: "tools/call", params: { name: "t", arguments: { a: "x***", b: [1] } }, masked: true };
const EXCHANGES = [
  { method: "initialize", params: {}, result: { capabilities: { tools: {} }, serverInfo: { name: "s" } } },
  { n: 2, method: "tools/list", params: {}, result: { tools: [{ name: "t", inputSchema: { properties: {} } }] } },
  { ...CALL, questions: [{ method: "elicitation/create", params: {}, answer: { action: "accept" } }], result: {} },
  { ...CALL, notifications: [{ method: "notifications/progress", params: {} }], error: { code: 1, message: "m" } },
  { ...CALL, n: 3, task: "offered", namedParams: { name: "t", arguments: { a: "x***{env.A}" } }, result: {} },
  { n: 3, method: "notifications/resources/updated", params: { uri: "a://b" }, result: {} },
  { method: "prompts/get", params: { name: "p", arguments: {} }, result: { messages: [] } },
];

Deno.test("a damaged wire file is refused, or can be served", async () => {
  using dir = folder();
  const whole = [{ format: "ocarina-wire", version: 1 }, ...EXCHANGES].map((each) => `${JSON.stringify(each)}\n`).join(
    "",
  );
  const host = { redactor: new Redactor(), warn() {} };
  await fc.assert(
    fc.asyncProperty(damaged(whole), some("2025-11-25", "2026-07-28"), async (text, revision) => {
      dir.write("wire", text);
      const exchanges = unlessRefused(() => readWire(join(dir.path, "wire"), () => {}));
      const service = exchanges && mockService(exchanges, [revision], host);
      const ask = () => Promise.resolve({ result: { action: "accept" } });
      const client = { revision, client: {}, clientCapabilities: { elicitation: {} }, notify() {}, ask };
      for (const request of service ? [...EXCHANGES, { method: "prompts/list" }] : []) {
        await service.answer({ params: {}, ...request, ...client }).catch((error) => {
          if (!(error instanceof RpcException) || typeof error.code !== "number") throw error;
        });
      }
    }),
    fuzz(300),
  );
});

Deno.test("a wire file that is cut at any byte of its last line gives the lines before it", () => {
  using dir = folder();
  const line = (text: string) => Buffer.from(`{"method":"m","result":{"text":"${text}"}}\n`);
  const [head, last] = [
    Buffer.concat([Buffer.from('{"format":"ocarina-wire","version":1}\n'), line("é")]),
    line("😀é"),
  ];
  for (let length = 1; length < last.length - 1; length++) {
    dir.write("wire", Buffer.concat([head, last.subarray(0, length)]));
    const warnings: string[] = [], exchanges = readWire(join(dir.path, "wire"), (each) => warnings.push(each));
    assert.deepEqual([exchanges.map(({ result }) => result), warnings.length], [[{ text: "é" }], 1]);
  }
});
