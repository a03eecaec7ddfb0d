import assert from "node:assert/strict";
import * as sdk from "@modelcontextprotocol/sdk/types.js";
import { findResultRefusals } from "./client_shapes.ts";

const annotations = { audience: ["user"], priority: 0.5, lastModified: "2026-01-31T09:30:00.5+01:00" };
const icons = [{ src: "https://example.com/i.png", mimeType: "image/png", sizes: ["48x48"], theme: "dark" }];
const described = { name: "n", title: "t", description: "d", icons, _meta: {} };
const resource = { ...described, uri: "a://b", mimeType: "text/plain", size: 1, annotations };
const contents = [{ uri: "a://b", text: "t", mimeType: "text/plain", _meta: {} }, { uri: "a://b", blob: "YQ==" }];
const content = [
  { type: "text", text: "t", annotations, _meta: {} },
  { type: "image", data: "YQ==", mimeType: "image/png" },
  { type: "audio", data: "YQ==", mimeType: "audio/wav" },
  { type: "resource", resource: contents[0] },
  { type: "resource_link", ...resource },
];
const schema = () => ({ type: "object", properties: { a: {} }, required: ["a"] });
const tool = {
  ...described,
  inputSchema: schema(),
  outputSchema: schema(),
  annotations: { title: "t", readOnlyHint: true, destructiveHint: true, idempotentHint: true, openWorldHint: true },
  execution: { taskSupport: "optional" },
};
const prompt = { ...described, arguments: [{ name: "a", description: "d", required: true }] };
const template = { ...described, uriTemplate: "a://{b}", mimeType: "text/plain", annotations };
const capabilities = { tools: { listChanged: true }, prompts: {}, resources: { subscribe: true }, logging: {} };

const RESULTS = [
  ["tools/call", sdk.CallToolResultSchema, { content, structuredContent: {}, isError: false, _meta: {} }],
  ["tools/call", sdk.CallToolResultSchema, { content: [{ type: "text", text: "a" }] }],
  ["tools/list", sdk.ListToolsResultSchema, { tools: [tool], nextCursor: "2" }],
  ["resources/list", sdk.ListResourcesResultSchema, { resources: [resource] }],
  ["resources/templates/list", sdk.ListResourceTemplatesResultSchema, { resourceTemplates: [template] }],
  ["resources/read", sdk.ReadResourceResultSchema, { contents }],
  ["prompts/list", sdk.ListPromptsResultSchema, { prompts: [prompt] }],
  ["prompts/get", sdk.GetPromptResultSchema, { description: "d", messages: [{ role: "user", content: content[0] }] }],
  ["completion/complete", sdk.CompleteResultSchema, { completion: { values: ["a"], total: 1, hasMore: true } }],
];
const INITIALIZE = { capabilities, serverInfo: { name: "s", version: "1", websiteUrl: "w", icons }, instructions: "i" };
const withVersion = { safeParse: (all) => sdk.InitializeResultSchema.safeParse({ ...all, protocolVersion: "" }) };

const TIMES = ["2026-01-31T09:30:00", "2026-01-31T09:30Z", "2026-02-30T09:30:00Z", "2026-01-31T09:30:00Z"];
const REPLACEMENTS = [undefined, null, true, 1, 1.5, -1, "", "a-_b", "YQ", {}, [], Array(101).fill("a"), ...TIMES];

/** Every copy of a value in which one member, at any depth, is replaced. */
function* mutations(value) {
  if (typeof value !== "object") return;
  for (const [key, member] of Object.entries(value)) {
    for (const other of [...REPLACEMENTS, ...mutations(member)]) {
      yield Array.isArray(value) ? value.with(Number(key), other ?? null) : { ...value, [key]: other };
    }
  }
}

for (const [method, model, valid] of [...RESULTS, ["initialize", withVersion, INITIALIZE]]) {
  Deno.test(`a result of ${method} is refused exactly where the TypeScript SDK's model refuses it`, () => {
    assert.equal(findResultRefusals(method, valid, "2025-11-25"), undefined);
    for (const text of [...mutations(valid)].map((each) => JSON.stringify(each))) {
      const refusals = findResultRefusals(method, JSON.parse(text), "2025-11-25") ?? [];
      if (!model.safeParse(JSON.parse(text)).success) assert.notDeepEqual(refusals, [], text);
      else assert.deepEqual(refusals.filter(({ client }) => !client.startsWith("Python")), [], text);
    }
  });
}
