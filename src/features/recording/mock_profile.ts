/** What a mock says of itself, as far as the recording shows it. */
import { isObject, type Json, type JsonObject, objectOrEmpty, textOf } from "../../base/json.ts";
import { VERSION } from "../../base/version.ts";
import { META_PREFIX, metaOf } from "../../mcp/protocol/messages.ts";
import { LIST_CHANGES } from "../../mcp/protocol/notifications.ts";
import { TASKS_EXTENSION } from "../../mcp/protocol/tasks.ts";
import type { Service } from "../../mcp/server/service.ts";
import { annotationsOf } from "../../mcp/transport/http/mirrored_headers.ts";
import { type RecordedExchange, SUBSCRIBE } from "./exchange.ts";

function capabilityOf(method: string): string | undefined {
  const [prefix] = method.split("/");
  return prefix === "completion" ? "completions" : ["tools", "prompts", "resources"].find((name) => name === prefix);
}

export function listedTools(exchanges: readonly RecordedExchange[]): JsonObject[] {
  return exchanges.flatMap(({ method, result }) => method === "tools/list" ? result?.tools : []).filter(isObject);
}

/** Adds what the recorded tasks and changes need, also for a client of another revision than the recorded one. */
function withUsedFeatures(declared: JsonObject, exchanges: readonly RecordedExchange[]): JsonObject {
  const capabilities = { ...declared };
  function add(name: string, fields: JsonObject): void {
    const present: Json | undefined = capabilities[name];
    capabilities[name] = { ...objectOrEmpty(present), ...fields };
  }
  if (exchanges.some(({ task }) => task)) {
    capabilities.tasks ??= { cancel: {}, requests: { tools: { call: {} } } };
    add("extensions", { [TASKS_EXTENSION]: {} });
  }
  if (exchanges.some(({ method }) => method === SUBSCRIBE)) add("resources", { subscribe: true });
  for (const { method } of exchanges.flatMap(({ changes = [] }) => changes)) {
    if (LIST_CHANGES.has(method)) add(method.split("/")[1], { listChanged: true });
  }
  return capabilities;
}

/** The recorded server's name, capabilities and instructions, and what its tools want in headers. */
export function profileOf(exchanges: readonly RecordedExchange[]): Omit<Service, "answer" | "revisions"> {
  const answered = exchanges.filter(({ result }) => result);
  const handshakes = answered.filter(({ method }) => method === "initialize" || method === "server/discover");
  const handshake = handshakes.at(-1)?.result ?? {};
  const serverInfos = [
    handshake.serverInfo,
    ...answered.map(({ result }) => metaOf(result)[META_PREFIX + "serverInfo"]),
  ];
  const declared = objectOrEmpty(handshake.capabilities);
  const accepted = exchanges.filter(({ result, task }) => result ?? task);
  const used = accepted.flatMap(({ method }) => capabilityOf(method) ?? []);
  const capabilities = { ...Object.fromEntries(used.map((name) => [name, {}])), ...declared };
  return {
    serverInfo: serverInfos.find(isObject) ?? { name: "ocarina-mock", version: VERSION },
    capabilities: withUsedFeatures(capabilities, accepted),
    instructions: typeof handshake.instructions === "string" ? handshake.instructions : undefined,
    headerAnnotations: new Map(
      listedTools(exchanges).map((tool) => [textOf(tool.name ?? null), annotationsOf(tool).filter(({ path }) => path)]),
    ),
  };
}

/** A list that the recorded client never asked for: the things that it used, with no schemas. */
export function listFromCalls(method: string, exchanges: readonly RecordedExchange[]): JsonObject | undefined {
  function used(callMethod: string, key: string): string[] {
    const calls = exchanges.filter((each) => each.method === callMethod && (each.result ?? each.task));
    return [...new Set(calls.map(({ params }) => textOf(params[key] ?? null)))];
  }
  function toolOf(name: string): JsonObject {
    const ranAsTask = exchanges.some(({ params, task }) => task && params.name === name);
    return { name, inputSchema: { type: "object" }, execution: ranAsTask ? { taskSupport: "optional" } : undefined };
  }
  if (method === "tools/list") return { tools: used("tools/call", "name").map(toolOf) };
  if (method === "prompts/list") return { prompts: used("prompts/get", "name").map((name) => ({ name })) };
  if (method === "resources/templates/list") return { resourceTemplates: [] };
  if (method !== "resources/list") return undefined;
  return { resources: used("resources/read", "uri").map((uri) => ({ uri, name: uri })) };
}
