/**
 * The shapes that the official clients' models demand of a result. A session judges every reply by them, and loading the
 * SDK's own types would take longer than most runs. A test compares the two.
 */
import { isNumber, isObject, type Json, type JsonObject } from "../../base/json.ts";
import type { OfficialClient, Refusal } from "../../schema/clients/refusal.ts";
import { STATELESS } from "./messages.ts";
import type { Revision } from "./types.ts";

/** Gives `undefined`, and not an empty list, for a value that has the shape: that is the case on nearly every call. */
type Shape = (value: Json | undefined) => Refusal[] | undefined;
type Fields = Record<string, Shape>;

function must(expected: string, test: (value: Json) => boolean, client: OfficialClient = "TypeScript"): Shape {
  return (value) => {
    if (value !== undefined && test(value)) return undefined;
    const actual = value === null ? "is null, not" : "is not";
    return [{ client, path: [], message: value === undefined ? "is missing" : `${actual} ${expected}` }];
  };
}

const both = (first: Shape, second: Shape): Shape => (value) => first(value) ?? second(value);

function addUnder(key: string | number, refusals: Refusal[], found: Refusal[] = []): Refusal[] {
  for (const refusal of refusals) found.push({ ...refusal, path: [key, ...refusal.path] });
  return found;
}

const isObjectOrList = (value: Json): boolean => isObject(value) || Array.isArray(value);
const anyObject = must("an object", isObject);

/** An object with these fields, and perhaps more. */
function object(required: Fields, others: Fields = {}): Shape {
  const fields = [
    ...Object.entries(required).map(([name, shape]) => ({ name, shape, isRequired: true })),
    ...Object.entries(others).map(([name, shape]) => ({ name, shape, isRequired: false })),
  ];
  return (value) => {
    if (!isObject(value)) return anyObject(value);
    let found: Refusal[] | undefined;
    for (const { name, shape, isRequired } of fields) {
      const member = value[name];
      const refusals = member !== undefined || isRequired ? shape(member) : undefined;
      if (refusals) found = addUnder(name, refusals, found);
    }
    return found;
  };
}

function members(shape: Shape): Shape {
  return (value) => {
    let found: Refusal[] | undefined;
    function check(member: Json | undefined, key: string | number): void {
      const refusals = shape(member);
      if (refusals) found = addUnder(key, refusals, found);
    }
    if (Array.isArray(value)) value.forEach(check);
    else for (const [key, member] of Object.entries(value!)) check(member, key);
    return found;
  };
}

const list = (item: Shape): Shape => both(must("a list", Array.isArray), members(item));
const oneOf = (...values: string[]): Shape => must(values.join(" or "), (value) => values.includes(value as string));

const text = must("a string", (value) => typeof value === "string");
const flag = must("a boolean", (value) => typeof value === "boolean");
const isSafeInteger = (value: Json): boolean => isNumber(value) && Number.isSafeInteger(Number(value));
const integer = must("an integer", isSafeInteger);
const role = oneOf("user", "assistant");

function isBase64(value: Json): boolean {
  try {
    return typeof value === "string" && typeof atob(value) === "string";
  } catch {
    return false;
  }
}

const ZONED_TIME = /^(\d{4}-\d\d-\d\d)T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;

function isZonedTime(value: Json): boolean {
  const day = typeof value === "string" ? ZONED_TIME.exec(value)?.[1] : undefined;
  return day !== undefined && new Date(day).toJSON()?.startsWith(day) === true;
}

const base64 = must("standard base64", isBase64);
const annotations = object({}, {
  audience: list(role),
  priority: must("a number from 0 to 1", (value) => isNumber(value) && Number(value) >= 0 && Number(value) <= 1),
  lastModified: must("a time with seconds and a zone, such as 2026-01-31T09:30:00Z", isZonedTime),
});
const icons = list(object({ src: text }, { mimeType: text, sizes: list(text), theme: oneOf("light", "dark") }));
const described = { title: text, description: text, icons, _meta: anyObject };

function contentsShape(stateless: boolean): Shape {
  const uri = uriShape(stateless);
  const common = { mimeType: text, _meta: anyObject };
  const withText = object({ uri, text }, common);
  const withBlob = object({ uri, blob: base64 }, common);
  return (value) => {
    const isBlob = isObject(value) && typeof value.text !== "string" && value.blob !== undefined;
    return isBlob ? withBlob(value) : withText(value);
  };
}

function blockShape(stateless: boolean): Shape {
  const common = { annotations, _meta: anyObject };
  const media = object({ data: base64, mimeType: text }, common);
  const byType: Fields = {
    text: object({ text }, common),
    image: media,
    audio: media,
    resource: object({ resource: contentsShape(stateless) }, common),
    resource_link: resourceShape(stateless),
  };
  const typed = object({ type: oneOf(...Object.keys(byType)) });
  return both(typed, (block) => byType[(block as JsonObject).type as string](block));
}

function toolShape(stateless: boolean): Shape {
  const dialect = {
    $schema: must("a string", (uri) => typeof uri === "string" || (uri === null && !stateless), "Python 2.x"),
  };
  const expected = "a schema that is an object";
  const schema = both(must(expected, isObjectOrList, "TypeScript 1.x"), must(expected, isObject, "Python 2.x"));
  const keywords: Fields = stateless ? {} : { properties: both(anyObject, members(schema)), required: list(text) };
  const objectSchema = object({ type: oneOf("object") }, { ...dialect, ...keywords });
  const hints = { title: text, readOnlyHint: flag, destructiveHint: flag, idempotentHint: flag, openWorldHint: flag };
  return object({ name: text, inputSchema: objectSchema }, {
    ...described,
    outputSchema: stateless ? object({}, dialect) : objectSchema,
    annotations: object({}, hints),
    ...!stateless && { execution: object({}, { taskSupport: oneOf("required", "optional", "forbidden") }) },
  });
}

function uriShape(stateless: boolean): Shape {
  const absoluteUri = must("a valid URL with a scheme", (value) => URL.canParse(String(value)), "Python 1.x");
  return stateless ? text : both(text, absoluteUri);
}

function resourceShape(stateless: boolean): Shape {
  const size = both(
    must("a number", isNumber),
    must("an integer", (value) => Number.isInteger(Number(value)), "Python"),
  );
  return object({ uri: uriShape(stateless), name: text }, { ...described, mimeType: text, size, annotations });
}

function capabilitiesShape(): Shape {
  const notifying = object({}, { listChanged: flag });
  const resources = object({}, { listChanged: flag, subscribe: flag });
  // TypeScript takes PHP's `[]` for an empty capability.
  const present = both(must("an object", isObjectOrList), must("an object", isObject, "Python"));
  return object({}, { tools: notifying, prompts: notifying, resources, logging: present, completions: present });
}

function resultShape(method: string, stateless: boolean): Shape | undefined {
  const typed: Fields = stateless
    ? { resultType: must("a string", (type) => typeof type === "string", "TypeScript 2.x") }
    : {};
  const cached: Fields = !stateless ? {} : {
    ttlMs: must("an integer of 0 or more", (ttl) => isSafeInteger(ttl) && Number(ttl) >= 0, "TypeScript 2.x"),
    cacheScope: must("public or private", (scope) => scope === "public" || scope === "private", "TypeScript 2.x"),
  };
  const result = (fields: Fields, others: Fields = {}): Shape =>
    object({ ...typed, ...fields }, { _meta: anyObject, ...others });
  const page = (key: string, item: Shape): Shape => result({ ...cached, [key]: list(item) }, { nextCursor: text });
  switch (method) {
    case "initialize": {
      const about = { title: text, description: text, websiteUrl: text, icons };
      const serverInfo = object({ name: text, version: text }, about);
      return result({ serverInfo, capabilities: capabilitiesShape() }, { instructions: text });
    }
    case "tools/list":
      return page("tools", toolShape(stateless));
    case "tools/call": {
      const content = both(must("a list", Array.isArray, "Python"), members(blockShape(stateless)));
      return result({ content }, { isError: flag, ...!stateless && { structuredContent: anyObject } });
    }
    case "resources/list":
      return page("resources", resourceShape(stateless));
    case "resources/templates/list": {
      const template = object({ uriTemplate: text, name: text }, { ...described, mimeType: text, annotations });
      return page("resourceTemplates", template);
    }
    case "resources/read":
      return result({ ...cached, contents: list(contentsShape(stateless)) });
    case "prompts/list": {
      const argument = object({ name: text }, { description: text, required: flag });
      return page("prompts", object({ name: text }, { ...described, arguments: list(argument) }));
    }
    case "prompts/get":
      return result({ messages: list(object({ role, content: blockShape(stateless) })) }, { description: text });
    case "completion/complete": {
      const values = both(list(text), must("a list of 100 values at most", (all) => (all as Json[]).length <= 100));
      return result({ completion: object({ values }, { total: integer, hasMore: flag }) });
    }
  }
}

/** By method. A shape is made on first use, since a short run needs few of them. */
const sessionShapes = new Map<string, Shape | undefined>();
const statelessShapes = new Map<string, Shape | undefined>();

function isBareText(block: Json): boolean {
  if (!isObject(block) || block.type !== "text" || typeof block.text !== "string") return false;
  for (const key in block) if (key !== "type" && key !== "text") return false;
  return true;
}

/** The usual result of a tool, which is known to be right without a walk through the shapes. */
function hasOnlyText(result: JsonObject): boolean {
  for (const key in result) if (key !== "content") return false;
  return Array.isArray(result.content) && result.content.every(isBareText);
}

/** What the clients refuse in a final result, or `undefined` if they take it. */
export function findResultRefusals(method: string, result: JsonObject, revision: Revision): Refusal[] | undefined {
  const stateless = revision === STATELESS;
  if (!stateless && method === "tools/call" && hasOnlyText(result)) return undefined;
  const shapes = stateless ? statelessShapes : sessionShapes;
  if (!shapes.has(method)) shapes.set(method, resultShape(method, stateless));
  return shapes.get(method)?.(result);
}

/** The TypeScript clients drop a reply that has any other member than its three, even `"error": null`. */
export function findEnvelopeRefusal(reply: JsonObject): Refusal | undefined {
  const outcome = isObject(reply.result) ? "result" : "error";
  for (const key in reply) {
    if (key === "jsonrpc" || key === "id" || key === outcome) continue;
    return { client: "TypeScript", path: [key], message: `is not allowed beside ${outcome}` };
  }
}
