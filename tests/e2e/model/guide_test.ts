/** Runs the local model of docs/guides/eval.md, with the lane's runtime and weights. */
import assert from "node:assert/strict";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { blocksOf, readersFolder, shellScript } from "../../support/manual.ts";
import { assertExit } from "../../support/ocarina.ts";
import { llamaServer, TEMPLATE, weights } from "./model.ts";

const PAGE = "docs/guides/eval.md";

Deno.test("the guide's command starts a real model, and gets a score", async () => {
  const runtime = [await llamaServer(), ...TEMPLATE ? ["--chat-template-file", TEMPLATE] : []];
  using dir = readersFolder(PAGE, { "llama-server": shellScript(runtime) });
  symlinkSync(await weights(), join(dir.path, "model.gguf"));
  const { text } = blocksOf(PAGE, "sh").find((block) => block.text.includes("--runtime"))!;
  const env = { OPENAI_BASE_URL: undefined, OPENAI_API_KEY: undefined };
  const result = await dir.shell(text, { env, timeoutMs: 3600_000 });
  assertExit(result, 0);
  assert.match(result.stdout, /score \d+%/);
});
