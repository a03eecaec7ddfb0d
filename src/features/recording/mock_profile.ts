/** What a mock says of itself and lists: as recorded, or else made from the recorded calls. */
import { isObject, type JsonObject, textOf } from "../../base/json.ts";
import { VERSION } from "../../base/version.ts";
import { metaOf } from "../../mcp/server/eras.ts";
import type { Service } from "../../mcp/server/service.ts";
import { marksOf } from "../../mcp/transport/http/mirrored_headers.ts";
import { META } from "../../mcp/protocol/messages.ts";
import type { Exchange } from "./exchange.ts";

const CAPABILITY_OF = new Map([
  ["tools", "tools"],
  ["prompts", "prompts"],
  ["resources", "resources"],
  ["completion", "completions"],
]);

/** The recorded server's name, capabilities and instructions, and what its tools want in headers. */
export function profileOf(exchanges: readonly Exchange[]): Omit<Service, "answer" | "revisions"> {
  const answered = exchanges.filter(({ result }) => result);
  const hello = answered.findLast(({ method }) => method === "initialize" || method === "server/discover")?.result ??
    {};
  const serverInfo = [hello.serverInfo, ...answered.map(({ result }) => metaOf(result)[META + "serverInfo"])].find(
    isObject,
  );
  const used = answered.flatMap(({ method }) => CAPABILITY_OF.get(method.split("/")[0]) ?? []);
  const tools = answered.flatMap(({ method, result }) => method === "tools/list" ? result!.tools : []).filter(isObject);
  return {
    serverInfo: serverInfo ?? { name: "ocarina-mock", version: VERSION },
    capabilities: {
      ...Object.fromEntries(used.map((name) => [name, {}])),
      ...isObject(hello.capabilities) && hello.capabilities,
    },
    instructions: typeof hello.instructions === "string" ? hello.instructions : undefined,
    headerMarks: new Map(tools.map((tool) => [textOf(tool.name ?? null), marksOf(tool).filter(({ path }) => path)])),
  };
}

/** A list that the recorded client never asked for: the things that it used, with no schemas. */
export function listFromCalls(method: string, exchanges: readonly Exchange[]): JsonObject | undefined {
  const used = (call: string, key: string): string[] => [
    ...new Set(
      exchanges.filter((each) => each.method === call && each.result).map(({ params }) => textOf(params[key] ?? null)),
    ),
  ];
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
