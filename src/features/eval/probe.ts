/** Waits for an endpoint, and finds out what it tells of its model before a question is put. */
import { formatDuration } from "../../base/duration.ts";
import { unreachableError, usageError } from "../../base/errors.ts";
import { getOwn, isNumber, isObject, type Json, type JsonObject } from "../../base/json.ts";
import { didYouMean } from "../../base/suggest.ts";
import { addressOf, type Endpoint, isConnectionError, send } from "./endpoint.ts";

/** What an endpoint told. A field is absent where it did not. */
export interface Findings {
  /** The name to ask for. */
  name?: string;
  listed: string[];
  /** The model that answers, where the runtime has one and ignores the name. */
  served?: string;
  context?: number;
  supportsTools?: boolean;
  build?: string;
}

function at(value: Json | undefined, ...path: string[]): Json | undefined {
  return path.reduce((inner, key) => isObject(inner) ? getOwn(inner, key) : undefined, value);
}

const textOrNone = (value: Json | undefined): string | undefined => typeof value === "string" ? value : undefined;

/** The endpoint's models, once it has loaded. Only a runtime that we started may refuse connections meanwhile. */
export async function modelsWhenLoaded(endpoint: Endpoint, timeoutMs: number): Promise<JsonObject[]> {
  const { clock, signal } = endpoint.host;
  const deadline = clock.now() + timeoutMs;
  for (let pause = 25; clock.now() < deadline; pause = Math.min(pause * 2, 500)) {
    const left = Math.ceil(Math.min(endpoint.timeoutMs, Math.max(1000, deadline - clock.now())));
    const answered = await send({ ...endpoint, timeoutMs: left }, "models").catch((error) => {
      if (!endpoint.ours || !isConnectionError(error)) throw error;
    });
    if (answered && !(answered.status === 503 && (endpoint.ours || /load/i.test(answered.text)))) {
      const models = at(answered.json, "data") ?? answered.json;
      return Array.isArray(models) ? models.filter(isObject) : [];
    }
    await clock.sleep(pause, signal);
  }
  signal.throwIfAborted();
  throw unreachableError(`the model at ${addressOf(endpoint)} was not ready in ${formatDuration(timeoutMs)}`, {
    hint: "raise --startup-timeout",
  });
}

/** Reads the list of models, and llama.cpp's `/props`. With one model in the list, `wanted` may be left out. */
export async function probe(endpoint: Endpoint, models: JsonObject[], wanted?: string): Promise<Findings> {
  const listed = models.flatMap(({ id }) => textOrNone(id) ?? []);
  if (wanted === undefined && listed.length > 1) {
    throw usageError("the endpoint has several models: choose one with --model", {
      hint: didYouMean("", listed, "models"),
    });
  }
  const props = await send({ ...endpoint, timeoutMs: 30_000 }, "../props").then(({ json }) => json, () => undefined);
  endpoint.host.signal.throwIfAborted();
  const name = wanted ?? listed.at(0);
  const slot = at(props, "default_generation_settings", "n_ctx");
  const served = slot && listed.length === 1 ? listed[0] : undefined;
  const entry = models.find(({ id }) => id === (served ?? name));
  const sizes = [slot, at(entry, "meta", "n_ctx"), entry?.max_model_len, entry?.context_length, entry?.context_window]
    .filter(isNumber).map(Number).filter((size) => size > 0);
  const byTemplate = at(props, "chat_template_caps", "supports_tools");
  const parameters = entry?.supported_parameters;
  const byList = Array.isArray(parameters) ? parameters.includes("tools") : undefined;
  return {
    name,
    listed,
    served,
    context: sizes.length > 0 ? Math.min(...sizes) : undefined,
    supportsTools: typeof byTemplate === "boolean" ? byTemplate : byList,
    build: textOrNone(at(props, "build_info")),
  };
}

/** Refuses a model that would be scored for what its set-up lacks. */
export function assertFit({ host }: Endpoint, findings: Findings, context?: number): void {
  if (findings.supportsTools === false) {
    throw unreachableError("the model does not support tools, and would answer without seeing them", {
      hint: "choose a model that does; for llama.cpp, pass --jinja and a chat template that shows the tools",
    });
  }
  if (context !== undefined && (findings.context ?? context) < context) {
    throw unreachableError(`the model has a context of ${findings.context} tokens, and --context asks for ${context}`, {
      hint: "start the runtime with a larger context, or choose a model that holds one",
    });
  }
  if (context !== undefined && findings.context === undefined) {
    host.warn(`the endpoint does not tell its context size, so --context ${context} is taken on trust`);
  }
  if (findings.served !== undefined && findings.served !== findings.name) {
    host.warn(`the runtime has no model "${findings.name}"; it answers with ${findings.served}`);
  }
}
