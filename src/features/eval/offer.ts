/** What a model is offered: the server's tools as functions, and two more for its resources. */
import { runError } from "../../base/errors.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { isReadOnly } from "../../engine/tool_gate.ts";
import type { Session } from "../../mcp/protocol/types.ts";
import { functionNames } from "./function_names.ts";

/** Something that the model could call. */
export interface Callable {
  kind: "tool" | "list_resources" | "read_resource";
  /** The server's name for a tool, and ours for the other two. */
  name: string;
  functionName: string;
  description: string;
  schema: JsonObject;
  /** False for a tool that is neither read-only nor allowed: the model is not told of it, and it never runs. */
  offered: boolean;
}

type Unnamed = Omit<Callable, "functionName">;

const RESOURCE_FUNCTIONS: Unnamed[] = [{
  kind: "list_resources",
  name: "list_resources",
  description: "Lists the server's resources and the templates of their URIs.",
  schema: { type: "object", properties: {} },
  offered: true,
}, {
  kind: "read_resource",
  name: "read_resource",
  description: "Reads one of the server's resources.",
  schema: { type: "object", properties: { uri: { type: "string" } }, required: ["uri"] },
  offered: true,
}];

/** Whether the server has a resource or a template. Many declare the capability and have none. */
export async function hasResources(session: Session, signal: AbortSignal): Promise<boolean> {
  if (!session.discovery.capabilities.resources) return false;
  for (const kind of ["resources", "resource_templates"] as const) {
    if ((await session.list(kind, { signal })).items.length > 0) return true;
  }
  return false;
}

/** All that the server has now, offered or not. */
export async function callablesOf(
  session: Session,
  resources: boolean,
  allowed: readonly string[],
  signal: AbortSignal,
): Promise<Callable[]> {
  const listed = resources && !session.discovery.capabilities.tools ? [] : await session.tools({ signal });
  const tools = [...listed].map(([name, tool]): Unnamed => ({
    kind: "tool",
    name,
    description: typeof tool.description === "string" ? tool.description : "",
    schema: isObject(tool.inputSchema) ? tool.inputSchema : {},
    offered: isReadOnly(tool) || allowed.includes(name),
  }));
  const all = resources ? [...tools, ...RESOURCE_FUNCTIONS] : tools;
  if (all.length === 0) {
    throw runError("the server has no tool and no resource for a model to use", { code: "no_tools" });
  }
  const names = functionNames(all.map(({ name }) => name));
  return all.map((each, index) => ({
    ...each,
    name: each.kind === "tool" ? each.name : names[index],
    functionName: names[index],
  }));
}

/** The `tools` of a chat request. Some APIs refuse a schema without `properties`, which means the same as none. */
export function functionsOf(callables: readonly Callable[]): JsonObject[] {
  return callables.filter(({ offered }) => offered).map(({ functionName, description, schema }) => ({
    type: "function",
    function: { name: functionName, description, parameters: { type: "object", properties: {}, ...schema } },
  }));
}
