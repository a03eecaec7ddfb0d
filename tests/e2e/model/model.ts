/**
 * The lane's model: llama.cpp from conda-forge, and weights from Hugging Face or from a file.
 * The environment overrides each setting, as in `E2E_MODEL_THREADS=2`.
 */
import { existsSync, readFileSync, rmSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { cached, conda, must, pypi } from "../support/install.ts";

const HERE = import.meta.dirname!;
const SMOL = "HuggingFaceTB/SmolLM2-360M-Instruct";

const setting = (name: string, fallback: string) => Deno.env.get(`E2E_${name}`) || fallback;

/** A GGUF file here, or `OWNER/REPOSITORY/FILE.gguf` on Hugging Face. The default is converted from safetensors. */
const MODEL = setting("MODEL", SMOL);

/** The context that the runtime is started with, and that `eval` demands of it. */
export const CONTEXT = Number(setting("MODEL_CONTEXT", MODEL === SMOL ? "8192" : "32768"));

/** The chat template that replaces the model's own, if one does. */
export const TEMPLATE = MODEL === SMOL ? join(HERE, "tool_template.jinja") : undefined;

/** Bounds a reply, since a small model may repeat itself until its context is full. Thinking needs more room. */
export const MAX_TOKENS = setting("MODEL_MAX_TOKENS", MODEL === SMOL ? "96" : "2048");

const python = async () => join(await pypi("model-tools", "huggingface_hub==2.8.0", "gguf==0.19.0"), "python");

async function download(repository: string, files: string[], folder: string) {
  const script = "import sys, huggingface_hub as hub\n" +
    "for name in sys.argv[3:]: hub.hf_hub_download(sys.argv[1], name, local_dir=sys.argv[2])";
  await must([await python(), "-c", script, repository, folder, ...files]);
}

export async function weights() {
  if (MODEL === SMOL) {
    const converter = join(HERE, "to_gguf.py");
    const name = `${basename(SMOL)}-Q8_0.gguf`;
    const folder = await cached("smollm2", [SMOL, readFileSync(converter, "utf8")], async (folder) => {
      const source = join(folder, basename(SMOL));
      await download(SMOL, ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"], source);
      await must([await python(), converter, source, join(folder, name)]);
      rmSync(source, { recursive: true });
    });
    return join(folder, name);
  }
  if (existsSync(MODEL)) return resolve(MODEL);
  const [, repository, file] = /^([\w.-]+\/[\w.-]+)\/(.+\.gguf)$/.exec(MODEL) ?? [];
  if (!file) throw new Error(`E2E_MODEL is neither a file nor OWNER/REPOSITORY/FILE.gguf: ${MODEL}`);
  return join(await cached("model", MODEL, (folder) => download(repository, [file], folder)), file);
}

export async function llamaServer() {
  return setting("LLAMA_SERVER", "") ||
    join(await conda("llama", "llama.cpp=9222=cpu_mkl_h261e0c4_0"), "llama-server");
}

/** The value of `--runtime`. Without `template`, the model has its own chat template. */
export async function runtimeCommand(template?: string) {
  const server = await llamaServer();
  const threads = setting("MODEL_THREADS", "");
  return [
    ...[server, "--model", await weights(), "--host", "127.0.0.1", "--port", "{{free_port}}"],
    ...["--jinja", "--ctx-size", `${CONTEXT}`, "--parallel", "1", "--no-ui"],
    ...template ? ["--chat-template-file", template] : [],
    ...threads ? ["--threads", threads] : [],
  ].map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(" ");
}
