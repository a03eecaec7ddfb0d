/** A session's cache of its tools, and what their definitions mean for a call. */
import type { Clock } from "../../base/clock.ts";
import { isNumber, type JsonObject } from "../../base/json.ts";
import { isReadOnlyMethod, STATELESS } from "../protocol/messages.ts";
import { toolHints } from "../protocol/result_text.ts";
import type { Listing, Revision, Tools, ToolsOptions } from "../protocol/types.ts";

/** A name that is listed twice may stand for either tool. The last one counts, with only the hints that both have. */
function toolsByName(items: readonly JsonObject[]): Tools {
  const tools = new Map<string, JsonObject>();
  for (const tool of items) {
    if (typeof tool.name !== "string") continue;
    const earlier = tools.get(tool.name);
    const shared = earlier && Object.entries(toolHints(tool)).filter(([key, hint]) => toolHints(earlier)[key] === hint);
    tools.set(tool.name, shared ? { ...tool, annotations: Object.fromEntries(shared) } : tool);
  }
  return tools;
}

/**
 * How long a list may be used. Up to 2025-11-25 the server notifies us of a change. From 2026-07-28 each page has a
 * `ttlMs` instead, and the specification reads one that is absent or negative as 0: stale at once.
 */
function lifetimeMs({ replies }: Listing, revision: Revision): number {
  if (revision !== STATELESS) return Infinity;
  return Math.min(...replies.map(({ result }) => isNumber(result?.ttlMs) ? Number(String(result.ttlMs)) : 0));
}

/** A list that is on its way, or that has `arrived`. */
type CachedList = { tools: Promise<Tools>; arrived?: Tools; expiresAt: number };

export class ToolList {
  /** The last list that arrived, also once it is stale. */
  latest?: Tools;
  #latestItems: JsonObject[] = [];
  #cached?: CachedList;

  constructor(private readonly clock: Clock) {}

  /** The list that is cached or on its way, if the options allow its use. Else calls `list`, and caches what it gives. */
  get(options: ToolsOptions, revision: Revision, list: () => Promise<Listing>): Promise<Tools> {
    const usable = this.#usable(options);
    if (usable) return usable.tools;
    const now = this.clock.now();
    const tools: Promise<Tools> = list().then((arrived) => {
      cached.expiresAt = now + lifetimeMs(arrived, revision);
      cached.arrived = this.#update(arrived.items);
      return cached.arrived;
    });
    const cached: CachedList = { tools, arrived: undefined, expiresAt: Infinity };
    this.#cached = cached;
    tools.catch(() => {
      if (this.#cached === cached) this.invalidate();
    });
    return tools;
  }

  /** What `get` would give, if that is at hand. */
  peek(options: ToolsOptions): Tools | undefined {
    return this.#usable(options)?.arrived;
  }

  invalidate(): void {
    this.#cached = undefined;
  }

  /** Whether a request that may have run already can be sent again. */
  isRepeatable(method: string, params?: JsonObject): boolean {
    if (method === "tasks/get" || method === "tasks/result") return true;
    if (method !== "tools/call") return isReadOnlyMethod(method);
    const { readOnlyHint, idempotentHint } = toolHints(this.calledBy(params));
    return readOnlyHint === true || idempotentHint === true;
  }

  #usable({ fresh, allowExpired }: ToolsOptions): CachedList | undefined {
    const cached = this.#cached;
    if (!cached || fresh) return undefined;
    // Most lists never expire, and every call asks, so those are answered without the clock.
    return allowExpired || cached.expiresAt === Infinity || this.clock.now() < cached.expiresAt ? cached : undefined;
  }

  /** An unchanged list keeps its objects, because compiled schemas are cached by their identity. */
  #update(items: JsonObject[]): Tools {
    if (this.latest && JSON.stringify(items) === JSON.stringify(this.#latestItems)) return this.latest;
    this.#latestItems = items;
    this.latest = toolsByName(items);
    return this.latest;
  }

  /** The definition of the tool that the params of `tools/call` name. */
  calledBy(params: JsonObject | undefined): JsonObject | undefined {
    return typeof params?.name === "string" ? this.latest?.get(params.name) : undefined;
  }
}
