/** What a mock says of itself and lists: as recorded, or else made from the recorded calls. */
import { isObject, type JsonObject, textOf } from "../../base/json.ts";
import { VERSION } from "../../base/version.ts";
import type { Service } from "../../mcp/server/service.ts";
import { marksOf } from "../../mcp/transport/http/mirrored_headers.ts";
import { META, metaOf } from "../../mcp/protocol/messages.ts";
import type { Exchange } from "./exchange.ts";

const CAPABILITY_BY_PREFIX = new Map([
  ["tools", "tools"],
  ["prompts", "prompts"],
  ["resources", "resources"],
  ["completion", "completions"],
]);

/** The recorded server's name, capabilities and instructions, and what its tools want in headers. */
export function profileOf(exchanges: readonly Exchange[]): Omit<Service, "answer" | "revisions"> {
  const answered = exchanges.filter(({ result }) => result);
  const handshakes = answered.filter(({ method }) => method === "initialize" || method === "server/discover");
  const handshake = handshakes.at(-1)?.result ?? {};
  const serverInfos = [handshake.serverInfo, ...answered.map(({ result }) => metaOf(result)[META + "serverInfo"])];
  const declared = isObject(handshake.capabilities) ? handshake.capabilities : {};
  const used = answered.flatMap(({ method }) => CAPABILITY_BY_PREFIX.get(method.split("/")[0]) ?? []);
  const tools = answered.flatMap(({ method, result }) => method === "tools/list" ? result!.tools : []).filter(isObject);
  return {
    serverInfo: serverInfos.find(isObject) ?? { name: "ocarina-mock", version: VERSION },
    capabilities: { ...Object.fromEntries(used.map((name) => [name, {}])), ...declared },
    instructions: typeof handshake.instructions === "string" ? handshake.instructions : undefined,
    headerMarks: new Map(tools.map((tool) => [textOf(tool.name ?? null), marksOf(tool).filter(({ path }) => path)])),
  };
}

/** A list that the recorded client never asked for: the things that it used, with no schemas. */
export function listFromCalls(method: string, exchanges: readonly Exchange[]): JsonObject | undefined {
  function used(callMethod: string, key: string): string[] {
    const calls = exchanges.filter((each) => each.method === callMethod && each.result);
    return [...new Set(calls.map(({ params }) => textOf(params[key] ?? null)))];
  }
  switch (method) {
    case "tools/list":
      return { tools: used("tools/call", "name").map((name) => ({ name, inputSchema: { type: "object" } })) };
    case "prompts/list":
      return { prompts: used("prompts/get", "name").map((name) => ({ name })) };
    case "resources/list":
      return { resources: used("resources/read", "uri").map((uri) => ({ uri, name: uri })) };
    case "resources/templates/list":
      return { resourceTemplates: [] };
  }
}
