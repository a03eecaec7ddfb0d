/** Waits for an endpoint and reads what it reports about its model, before any question is asked. */
import { formatDuration } from "../../base/duration.ts";
import { unreachableError, usageError } from "../../base/errors.ts";
import { getOwn, isNumber, isObject, type Json, type JsonObject } from "../../base/json.ts";
import { didYouMean } from "../../base/suggest.ts";
import { addressOf, isConnectionError, type ModelEndpoint, send } from "./endpoint.ts";

/** A field is absent if the endpoint did not report it. */
interface ModelInfo {
  /** The name to send in requests. */
  name?: string;
  listedModels: string[];
  /** The model that answers, if the runtime has only one and ignores the name. */
  servedModel?: string;
  context?: number;
  supportsTools?: boolean;
  build?: string;
}

function valueAt(value: Json | undefined, ...path: string[]): Json | undefined {
  return path.reduce((parent, key) => isObject(parent) ? getOwn(parent, key) : undefined, value);
}

/** Polls until the endpoint has loaded. Only a runtime that we started may refuse connections in that time. */
export async function waitForModels(endpoint: ModelEndpoint, timeoutMs: number): Promise<JsonObject[]> {
  const { clock, signal } = endpoint.host;
  const deadline = clock.now() + timeoutMs;
  for (let pauseMs = 25; clock.now() < deadline; pauseMs = Math.min(pauseMs * 2, 500)) {
    const remainingMs = Math.ceil(Math.min(endpoint.timeoutMs, Math.max(1000, deadline - clock.now())));
    const response = await send({ ...endpoint, timeoutMs: remainingMs }, "models").catch((error) => {
      if (!endpoint.startedByUs || !isConnectionError(error)) throw error;
    });
    const isLoading = !response || (response.status === 503 && (endpoint.startedByUs || /load/i.test(response.text)));
    if (!isLoading) {
      const models = valueAt(response.json, "data") ?? response.json;
      return Array.isArray(models) ? models.filter(isObject) : [];
    }
    await clock.sleep(pauseMs, signal);
  }
  signal.throwIfAborted();
  const message = `the model at ${addressOf(endpoint)} was not ready in ${formatDuration(timeoutMs)}`;
  throw unreachableError(message, { hint: "raise --startup-timeout" });
}

/** Reads the list of models and llama.cpp's `/props`. If the list has one model, `wanted` may be left out. */
export async function probeModel(endpoint: ModelEndpoint, models: JsonObject[], wanted?: string): Promise<ModelInfo> {
  const listedModels = models.map(({ id }) => id).filter((id) => typeof id === "string");
  if (wanted === undefined && listedModels.length > 1) {
    const hint = didYouMean("", listedModels, "models");
    throw usageError("the endpoint has several models: choose one with --model", { hint });
  }
  const props = await send({ ...endpoint, timeoutMs: 30_000 }, "../props").then(({ json }) => json, () => undefined);
  endpoint.host.signal.throwIfAborted();
  const name = wanted ?? listedModels.at(0);
  const slotContext = valueAt(props, "default_generation_settings", "n_ctx");
  const servedModel = slotContext && listedModels.length === 1 ? listedModels[0] : undefined;
  const entry = models.find(({ id }) => id === (servedModel ?? name)) ?? {};
  const inList = [valueAt(entry, "meta", "n_ctx"), entry.max_model_len, entry.context_length, entry.context_window];
  const sizes = [slotContext, ...inList].filter(isNumber).map(Number).filter((size) => size > 0);
  const toolsInTemplate = valueAt(props, "chat_template_caps", "supports_tools");
  const parameters = entry.supported_parameters;
  const toolsInList = Array.isArray(parameters) ? parameters.includes("tools") : undefined;
  const build = valueAt(props, "build_info");
  return {
    name,
    listedModels,
    servedModel,
    context: sizes.length > 0 ? Math.min(...sizes) : undefined,
    supportsTools: typeof toolsInTemplate === "boolean" ? toolsInTemplate : toolsInList,
    build: typeof build === "string" ? build : undefined,
  };
}

/** Refuses a model whose score would only reflect a wrong set-up. */
export function assertUsable({ host }: ModelEndpoint, info: ModelInfo, neededContext?: number): void {
  if (info.supportsTools === false) {
    throw unreachableError("the model does not support tools, and would answer without seeing them", {
      hint: "choose a model that does; for llama.cpp, pass --jinja and a chat template that shows the tools",
    });
  }
  if (neededContext && info.context && info.context < neededContext) {
    const message = `the model has a context of ${info.context} tokens, and --context asks for ${neededContext}`;
    throw unreachableError(message, { hint: "start the runtime with a larger context, or choose another model" });
  }
  if (neededContext && !info.context) {
    host.warn(`the endpoint does not report its context size, so --context ${neededContext} cannot be verified`);
  }
  if (info.servedModel !== undefined && info.servedModel !== info.name) {
    host.warn(`the runtime has no model "${info.name}"; it answers with ${info.servedModel}`);
  }
}
