/** The functions that a model can call: the server's tools, and two more for its resources. */
import { runError } from "../../base/errors.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { isReadOnly } from "../../mcp/protocol/result_text.ts";
import type { Session } from "../../mcp/protocol/types.ts";
import { functionNames } from "./function_names.ts";

export interface ModelFunction {
  kind: "tool" | "list_resources" | "read_resource";
  /** The name in questions and reports. For a tool, this is the server's name. */
  name: string;
  /** The name that the model sees. */
  functionName: string;
  description: string;
  schema: JsonObject;
  /** A tool that is neither read-only nor allowed is not shown to the model, and never runs. */
  offered: boolean;
}

const RESOURCE_FUNCTIONS = [{
  kind: "list_resources",
  description: "Lists the server's resources and the templates of their URIs.",
  schema: { type: "object", properties: {} },
}, {
  kind: "read_resource",
  description: "Reads one of the server's resources.",
  schema: { type: "object", properties: { uri: { type: "string" } }, required: ["uri"] },
}] satisfies Partial<ModelFunction>[];

/** Many servers declare the capability but have neither a resource nor a template. */
async function hasResources(session: Session, signal: AbortSignal): Promise<boolean> {
  if (!session.discovery.capabilities.resources) return false;
  for (const kind of ["resources", "resource_templates"] as const) {
    const { items } = await session.list(kind, { signal });
    if (items.length > 0) return true;
  }
  return false;
}

/** One session's functions. It keeps no tool list, because the session knows when its list is stale. */
export class FunctionCatalog {
  #hasResources?: boolean;

  constructor(readonly session: Session, readonly allowedTools: readonly string[], readonly signal: AbortSignal) {}

  /** Everything that the server has now, whether it is offered or not. */
  async list(): Promise<ModelFunction[]> {
    const { session, signal } = this;
    this.#hasResources ??= await hasResources(session, signal);
    const resourcesOnly = this.#hasResources && !session.discovery.capabilities.tools;
    const tools = resourcesOnly ? [] : await session.tools({ signal });
    const all = [...tools].map(([name, tool]): Omit<ModelFunction, "functionName"> => ({
      kind: "tool",
      name,
      description: typeof tool.description === "string" ? tool.description : "",
      schema: isObject(tool.inputSchema) ? tool.inputSchema : {},
      offered: this.#mayRun(name, tool),
    }));
    const forResources = this.#hasResources ? RESOURCE_FUNCTIONS : [];
    all.push(...forResources.map((each) => ({ ...each, name: each.kind, offered: true })));
    if (all.length === 0) {
      throw runError("the server has no tool and no resource for a model to use", { code: "no_tools" });
    }
    const names = functionNames(all.map(({ name }) => name));
    const named = all.map((each, index) => ({ ...each, functionName: names[index] }));
    // A resource function is renamed if the server has a tool with its name.
    return named.map((each) => each.kind === "tool" ? each : { ...each, name: each.functionName });
  }

  /** A tool can lose `readOnlyHint` while the model thinks, or through an earlier call of the same turn. */
  async mayStillRun({ kind, name }: ModelFunction): Promise<boolean> {
    if (kind !== "tool") return true;
    const tools = await this.session.tools({ signal: this.signal });
    return this.#mayRun(name, tools.get(name) ?? {});
  }

  #mayRun(name: string, tool: JsonObject): boolean {
    return isReadOnly(tool) || this.allowedTools.includes(name);
  }
}

/** The `tools` of a chat request. Some APIs refuse a schema without `properties`, so an empty map is filled in. */
export function toolDefinitionsOf(functions: readonly ModelFunction[]): JsonObject[] {
  return functions.filter(({ offered }) => offered).map(({ functionName, description, schema }) => ({
    type: "function",
    function: { name: functionName, description, parameters: { type: "object", properties: {}, ...schema } },
  }));
}
