/** Gets a model ready: at an endpoint that is there, or in a runtime that we start and stop. */
import { failuresOf, type Note, noteOf, OcarinaError, unreachableError, usageError } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import type { JsonObject } from "../../base/json.ts";
import { type Child, type Exit, exitText, startChild } from "../../process/child.ts";
import { freePort } from "../../process/free_port.ts";
import { isLoopback } from "../../mcp/server/address.ts";
import type { Model } from "./chat.ts";
import { addressOf, type Endpoint, send } from "./endpoint.ts";
import { assertFit, modelsWhenLoaded, probe } from "./probe.ts";

const PORT = "{{free_port}}";
const SEED = 1;

/** Which model, and how to reach it. */
export interface ModelOptions {
  baseUrl?: string;
  /** The command line of a runtime to start. */
  runtime?: string[];
  name?: string;
  context?: number;
  maxTokens?: number;
  timeoutMs: number;
  startupTimeoutMs: number;
}

/** A model that is ready. */
export interface OpenModel extends Model {
  /** Somebody else started it, so we cannot vouch for what answers. */
  external: boolean;
  label: string;
  /** What was scored, for reports and artifacts. */
  evidence: JsonObject;
  close(): Promise<void>;
}

function baseUrlOf({ baseUrl, runtime }: ModelOptions, port: number): URL {
  if (runtime && !baseUrl && !runtime.some((word) => word.includes(PORT))) {
    throw usageError(`--runtime does not say where it will listen`, { hint: `put ${PORT} in it, or give --base-url` });
  }
  if (!runtime && !baseUrl) {
    throw usageError("no model is given", { hint: "give --base-url URL (or OPENAI_BASE_URL), or --runtime COMMAND" });
  }
  const text = baseUrl ?? `http://127.0.0.1:${PORT}/v1`;
  const url = URL.parse(runtime ? text.replaceAll(PORT, String(port)) : text);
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

/** Throws where the options name no model, before anything is started, and tells the redactor of their secrets. */
export function assertModelOptions(options: ModelOptions, host: Host): void {
  host.redactor.addUrlPasswords(options.baseUrl ?? "");
  host.redactor.addNamed(Object.fromEntries(baseUrlOf(options, 1).searchParams));
  const words = (options.runtime ?? []).flatMap((word) => word.startsWith("--") ? word.split(/=(.*)/s, 2) : word);
  words.forEach((word, index) =>
    /^--.*(key|token)$/.test(word) && host.redactor.addNamed({ [word]: words[index + 1] })
  );
}

async function startRuntime([command, ...args]: string[], endpoint: Endpoint): Promise<Child> {
  if (await send({ ...endpoint, timeoutMs: 5000 }, "models").then(() => true, () => false)) {
    throw unreachableError(`something that we did not start already answers at ${addressOf(endpoint)}`, {
      hint: `stop it, or use ${PORT}`,
    });
  }
  const child = await startChild({ command, args }, { host: endpoint.host });
  let exit: Exit | undefined;
  child.exited.then((ended) => exit = ended);
  endpoint.assertRunning = () => {
    if (exit) throw unreachableError(`the runtime ${command} ${exitText(exit)}`, { notes: notesOf(child) });
  };
  return child;
}

const notesOf = (child: Child | undefined): Note[] => noteOf("the runtime's output", child?.stderrTail() ?? "");

/** Starts or reaches the model, waits for it, and checks it. Where that fails, no process is left. */
export async function openModel(options: ModelOptions, host: Host): Promise<OpenModel> {
  const port = options.runtime ? await freePort() : 0;
  const apiKey = host.env.OPENAI_API_KEY?.trim();
  if (/[^ -~]/.test(apiKey ?? "")) throw usageError("OPENAI_API_KEY has a character that no header can hold");
  const { timeoutMs, runtime } = options;
  const endpoint: Endpoint = { baseUrl: baseUrlOf(options, port), apiKey, timeoutMs, host, ours: !!runtime };
  const command = runtime?.map((word) => word.replaceAll(PORT, String(port)));
  const child = command && await startRuntime(command, endpoint);
  try {
    const models = await modelsWhenLoaded(endpoint, options.startupTimeoutMs).catch((error) => {
      const [found] = failuresOf(error);
      throw new OcarinaError([{ ...found, notes: found.notes ?? notesOf(child) }]);
    });
    const findings = await probe(endpoint, models, options.name);
    assertFit(endpoint, findings, options.context);
    const sampling = { temperature: 0, seed: SEED, max_tokens: options.maxTokens };
    const evidence = {
      started_by: child ? "ocarina" : "external",
      command,
      base_url: addressOf(endpoint),
      model: findings.served ?? findings.name ?? null,
      build: findings.build,
      context: findings.context ?? null,
      context_asked: options.context ?? null,
      supports_tools: findings.supportsTools ?? null,
      sampling,
    };
    return {
      endpoint,
      name: findings.name,
      listed: findings.listed,
      context: options.context ?? findings.context,
      sampling,
      external: !child,
      label: evidence.model ?? "of unknown name",
      evidence,
      close: async () => await child?.stop(),
    };
  } catch (error) {
    await child?.stop();
    throw error;
  }
}
