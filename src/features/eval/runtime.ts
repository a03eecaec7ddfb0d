/** Gets a model ready, either at an existing endpoint or in a runtime that we start and stop. */
import { failuresOf, type Note, noteOf, OcarinaError, unreachableError, usageError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { isLoopback } from "../../mcp/server/address.ts";
import { type Child, exitText, startChild } from "../../process/child.ts";
import { freePort } from "../../process/free_port.ts";
import type { Host } from "../../process/host.ts";
import type { Model } from "./chat.ts";
import { addressOf, type ModelEndpoint, send } from "./endpoint.ts";
import { assertUsable, probeModel, waitForModels } from "./probe.ts";

const PORT_TEMPLATE = "{{free_port}}";
const DEFAULT_TIMEOUT_MS = 600_000;

export interface ModelOptions {
  baseUrl?: string;
  /** The command line of a runtime to start. */
  runtime?: string[];
  name?: string;
  context?: number;
  maxTokens?: number;
  /** For one reply. Both timeouts default to 10 minutes. */
  timeoutMs?: number;
  startupTimeoutMs?: number;
}

export interface OpenModel extends Model {
  /** Identifies what was scored. It is the `runtime` field of reports and artifacts. */
  evidence: JsonObject;
  close(): Promise<void>;
}

function resolveBaseUrl({ baseUrl, runtime }: ModelOptions, port: number): URL {
  if (!baseUrl && !runtime) {
    throw usageError("no model is given", { hint: "give --base-url URL (or OPENAI_BASE_URL), or --runtime COMMAND" });
  }
  if (!baseUrl && !runtime?.some((word) => word.includes(PORT_TEMPLATE))) {
    const hint = `put ${PORT_TEMPLATE} in it, or give --base-url`;
    throw usageError("--runtime does not say where it will listen", { hint });
  }
  const text = baseUrl ?? `http://127.0.0.1:${PORT_TEMPLATE}/v1`;
  const url = URL.parse(runtime ? text.replaceAll(PORT_TEMPLATE, String(port)) : text);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw usageError(`"${text}" is not an http:// or https:// URL`, { hint: "write it like http://127.0.0.1:8080/v1" });
  }
  if (url.username || url.password) throw usageError("the base URL has a password", { hint: "set OPENAI_API_KEY" });
  if (runtime && !isLoopback(url.hostname)) {
    throw usageError(`a runtime that we start is on this machine, and --base-url names ${url.hostname}`);
  }
  url.pathname = url.pathname.replace(/\/chat\/completions\/*$/, "");
  return url;
}

/** Validates the options before anything is started, and registers the secrets in them. */
export function checkModelOptions(options: ModelOptions, { redactor }: Host): void {
  redactor.addUrlPasswords(options.baseUrl ?? "");
  const anyPort = 1;
  redactor.addNamed(Object.fromEntries(resolveBaseUrl(options, anyPort).searchParams));
  const words = (options.runtime ?? []).flatMap((word) => word.startsWith("--") ? word.split(/=(.*)/s, 2) : word);
  for (const [index, word] of words.entries()) {
    if (/^--.*(key|token)$/.test(word)) redactor.addNamed({ [word]: words[index + 1] });
  }
}

const outputNotes = (child: Child | undefined): Note[] => noteOf("the runtime's output", child?.stderrTail() ?? "");

async function startRuntime([command, ...args]: string[], endpoint: ModelEndpoint): Promise<Child> {
  const addressIsTaken = await send({ ...endpoint, timeoutMs: 5000 }, "models").then(() => true, () => false);
  if (addressIsTaken) {
    const hint = `stop it, or use ${PORT_TEMPLATE}`;
    throw unreachableError(`something that we did not start already answers at ${addressOf(endpoint)}`, { hint });
  }
  const child = await startChild({ command, args }, { host: endpoint.host });
  let ending: string | undefined;
  child.exited.then((exit) => {
    ending = exitText(exit);
  });
  endpoint.assertRunning = () => {
    if (ending) throw unreachableError(`the runtime ${command} ${ending}`, { notes: outputNotes(child) });
  };
  return child;
}

/** Starts or reaches the model, waits for it, and checks it. If that fails, no process is left running. */
export async function openModel(options: ModelOptions, host: Host): Promise<OpenModel> {
  const apiKey = host.env.OPENAI_API_KEY?.trim();
  if (/[^ -~]/.test(apiKey ?? "")) throw usageError("OPENAI_API_KEY has a character that is not allowed in a header");
  const port = options.runtime ? await freePort() : 0;
  const command = options.runtime?.map((word) => word.replaceAll(PORT_TEMPLATE, String(port)));
  const timeoutMs = Math.ceil(options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
  const endpoint = {
    baseUrl: resolveBaseUrl(options, port),
    apiKey,
    timeoutMs,
    host,
    startedByUs: command !== undefined,
  };
  const child = command && await startRuntime(command, endpoint);
  try {
    const models = await waitForModels(endpoint, options.startupTimeoutMs ?? DEFAULT_TIMEOUT_MS).catch((error) => {
      const [failure] = failuresOf(error);
      throw new OcarinaError([{ ...failure, notes: failure.notes ?? outputNotes(child) }]);
    });
    const info = await probeModel(endpoint, models, options.name);
    assertUsable(endpoint, info, options.context);
    // The evidence shares this object with the requests, so it shows the settings that were really sent.
    const sampling = { temperature: 0, seed: 1, max_tokens: options.maxTokens };
    const evidence = {
      started_by: child ? "ocarina" : "external",
      command,
      base_url: addressOf(endpoint),
      model: info.servedModel ?? info.name ?? null,
      build: info.build,
      context: info.context ?? null,
      context_asked: options.context ?? null,
      supports_tools: info.supportsTools ?? null,
      sampling,
    };
    const context = options.context ?? info.context;
    return { ...info, endpoint, context, sampling, evidence, close: async () => await child?.stop() };
  } catch (error) {
    await child?.stop();
    throw error;
  }
}
