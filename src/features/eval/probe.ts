/** Waits for an endpoint and reads what it reports about its model, before any question is asked. */
import { formatDuration } from "../../base/duration.ts";
import { unreachableError, usageError } from "../../base/errors.ts";
import { getOwn, isNumber, isObject, type Json, type JsonObject, objectsIn } from "../../base/json.ts";
import { didYouMean } from "../../base/suggest.ts";
import { addressOf, isConnectionError, type ModelEndpoint, send } from "./endpoint.ts";
import { firstForm, type RequestForm } from "./request_form.ts";

/** What the user asked for. If the endpoint lists one model, `name` may be left out. */
export type ModelChoice = { name?: string; context?: number; maxTokens?: number; params: JsonObject };

export interface Model {
  endpoint: ModelEndpoint;
  name?: string;
  listedModels: string[];
  /** How requests are written. It changes when the endpoint refuses one form and accepts another. */
  form: RequestForm;
  /** The endpoint has sent a completion, so the address, the key and the model's name are right. */
  hasAnswered?: boolean;
  /** How many tokens a conversation may have, if that is known. */
  context?: number;
  /** Identifies what was scored. It is the `runtime` field of reports and artifacts. */
  evidence: JsonObject;
}

function valueAt(value: Json | undefined, ...path: string[]): Json | undefined {
  return path.reduce((parent, key) => isObject(parent) ? getOwn(parent, key) : undefined, value);
}

/** An endpoint need not list its models, so one that keeps failing to is not waited for. */
const MAX_FAILED_POLLS = 2;

/** Polls until the endpoint has loaded. Only a runtime that we started may refuse connections for all that time. */
export async function waitForModels(endpoint: ModelEndpoint, timeoutMs: number): Promise<JsonObject[]> {
  const { clock, signal } = endpoint.host;
  const deadline = clock.now() + timeoutMs;
  let failedPolls = 0;
  for (let pauseMs = 25; clock.now() < deadline; pauseMs = Math.min(pauseMs * 2, 500)) {
    const remainingMs = Math.ceil(Math.min(endpoint.timeoutMs, Math.max(1000, deadline - clock.now())));
    const mayFail = failedPolls < MAX_FAILED_POLLS;
    const response = await send(endpoint, { path: "models", timeoutMs: remainingMs }).catch((error) => {
      if (!isConnectionError(error) || !(endpoint.runtime || mayFail)) throw error;
    });
    const isLoading = response?.status === 503 && (endpoint.runtime || /\bload/i.test(response.text));
    const hasFailed = !response || response.status === 429 || response.status >= 500;
    if (hasFailed && !isLoading) failedPolls++;
    if (response && !isLoading && !(hasFailed && mayFail)) {
      const models = valueAt(response.json, "data") ?? response.json;
      return objectsIn(models);
    }
    await clock.sleep(pauseMs, signal);
  }
  signal.throwIfAborted();
  const message = `the model at ${addressOf(endpoint)} was not ready in ${formatDuration(timeoutMs)}`;
  throw unreachableError(message, { hint: "raise --startup-timeout" });
}

/** Reads the list of models and llama.cpp's `/props`. Refuses a model whose score would only reflect a wrong set-up. */
export async function probeModel(endpoint: ModelEndpoint, models: JsonObject[], wanted: ModelChoice): Promise<Model> {
  const { host, runtime } = endpoint;
  const listedModels = models.map(({ id }) => id).filter((id) => typeof id === "string");
  if (wanted.name === undefined && listedModels.length > 1) {
    const hint = didYouMean("", listedModels, "models");
    throw usageError("the endpoint has several models: choose one with --model", { hint });
  }
  const props = await send(endpoint, { path: "../props", timeoutMs: 30_000 }).then(({ json }) => json, () => undefined);
  host.signal.throwIfAborted();
  const name = wanted.name ?? listedModels.at(0);
  const slotContext = valueAt(props, "default_generation_settings", "n_ctx");
  // A runtime with only one model answers with it, whatever name it is sent.
  const servedModel = slotContext && listedModels.length === 1 ? listedModels[0] : name;
  const entry = models.find(({ id }) => id === servedModel) ?? {};

  const toolsInTemplate = valueAt(props, "chat_template_caps", "supports_tools");
  const parameters = entry.supported_parameters;
  const toolsInList = Array.isArray(parameters) ? parameters.includes("tools") : null;
  const supportsTools = typeof toolsInTemplate === "boolean" ? toolsInTemplate : toolsInList;
  if (supportsTools === false) {
    const hint = "choose a model that does; for llama.cpp, pass --jinja and a chat template that shows the tools";
    throw unreachableError("the model does not support tools, and would answer without seeing them", { hint });
  }

  const inList = [valueAt(entry, "meta", "n_ctx"), entry.max_model_len, entry.context_length, entry.context_window];
  const sizes = [slotContext, ...inList].filter(isNumber).map(Number).filter((size) => size > 0);
  const context = sizes.length > 0 ? Math.min(...sizes) : undefined;
  if (wanted.context && !context) {
    host.warn(`the endpoint does not report its context size, so --context ${wanted.context} cannot be verified`);
  } else if (wanted.context && context && context < wanted.context) {
    const message = `the model has a context of ${context} tokens, and --context asks for ${wanted.context}`;
    throw unreachableError(message, { hint: "start the runtime with a larger context, or choose another model" });
  }
  if (servedModel !== name) host.warn(`the runtime has no model "${name}"; it answers with ${servedModel}`);

  const build = valueAt(props, "build_info");
  const form = firstForm(wanted.maxTokens, wanted.params);
  const evidence = {
    started_by: runtime ? "ocarina" : "external",
    command: runtime,
    base_url: addressOf(endpoint),
    model: servedModel ?? null,
    build: typeof build === "string" ? build : undefined,
    context: context ?? null,
    context_asked: wanted.context ?? null,
    supports_tools: supportsTools,
    sampling: form.settings,
  };
  return { endpoint, name, listedModels, form, context: wanted.context ?? context, evidence };
}
