/** A session's tools: listed once, and kept until the server says that they changed. */
import { runError } from "../../base/errors.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { isRead } from "../protocol/messages.ts";
import type { Reply } from "../protocol/types.ts";

/** Tool definitions by name. */
export type Tools = ReadonlyMap<string, JsonObject>;

const hintsOf = ({ annotations }: JsonObject): JsonObject => isObject(annotations) ? annotations : {};

/** A name that is listed twice may stand for either tool. The last one counts, with only the hints that both have. */
function byName(all: readonly JsonObject[]): Tools {
  const tools = new Map<string, JsonObject>();
  for (const tool of all) {
    if (typeof tool.name !== "string") continue;
    const earlier = tools.get(tool.name);
    const shared = earlier && Object.entries(hintsOf(tool)).filter(([hint, value]) => hintsOf(earlier)[hint] === value);
    tools.set(tool.name, shared ? { ...tool, annotations: Object.fromEntries(shared) } : tool);
  }
  return tools;
}

/** The tools of one session, and what their definitions mean for a call. */
export class ToolList {
  /** The last list that was had, also once it is out of date. */
  known?: Tools;
  #current?: Promise<Tools>;

  /** The list that is up to date, or on its way. */
  get current(): Promise<Tools> | undefined {
    return this.#current;
  }

  /** Makes a list that is on its way the current one, unless it fails. */
  take(items: Promise<JsonObject[]>): Promise<Tools> {
    const tools: Promise<Tools> = items.then((all) => this.known = byName(all));
    tools.catch(() => this.#current === tools && this.forget());
    return this.#current = tools;
  }

  /** Has the tools listed again when they are next needed. */
  forget(): void {
    this.#current = undefined;
  }

  /** Whether a request that may have run already can be sent again. */
  isRepeatable(method: string, params?: JsonObject): boolean {
    if (method !== "tools/call") return isRead(method);
    const hints = this.known?.get(params?.name as string)?.annotations;
    return isObject(hints) && (hints.readOnlyHint === true || hints.idempotentHint === true);
  }

  /** A tool that runs only as a task has not run, whatever the step expects of its reply. */
  assertNoTask(params: JsonObject | undefined, { result, error }: Reply): void {
    const execution = this.known?.get(params?.name as string)?.execution;
    const required = isObject(execution) && execution.taskSupport === "required";
    if (params?.task || !(required || (isObject(result?.task) && !result.content))) return;
    throw runError(`the tool "${params?.name}" requires tasks, which Ocarina does not support`, {
      code: "tasks_required",
      notes: [{ label: "reply", text: JSON.stringify(result ?? error) }],
    });
  }
}
