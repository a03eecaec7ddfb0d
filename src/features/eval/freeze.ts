/** A passed case as a rondo that replays its calls with no model. */
import { join } from "node:path";
import { readSource } from "../../base/files.ts";
import type { Host } from "../../process/host.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import { oneLine } from "../../base/text.ts";
import type { ServerSpec } from "../../mcp/protocol/types.ts";
import { serverFields } from "../../language/compile/server_fields.ts";
import { SecretTemplates } from "../../language/yaml/secret_templates.ts";
import { blockYaml } from "../../language/yaml/write.ts";
import { writeScanned } from "./artifacts.ts";
import type { Attempt, Call } from "./transcript.ts";

const OPENING = "# The calls with which a model answered";

/** Whether there is a rondo at a path that `freeze` wrote. */
export function isFrozen(path: string): boolean {
  try {
    return readSource(path).text.startsWith(OPENING);
  } catch {
    return false;
  }
}

/** Where a question's rondo goes. */
export function frozenPath(folder: string, slug: string): string {
  return join(folder, `${slug}.yaml`);
}

/** The server as a rondo names it. A configured one keeps its name, and with it its settings. */
function serverBlock(spec: ServerSpec): Json {
  return spec.name === "default" ? serverFields(spec) : spec.name;
}

function actionOf({ kind, name, args }: Call): JsonObject {
  if (kind === "list_resources") return { list_resources: "all" };
  if (kind === "read_resource") return { resource: args!.uri };
  return { tool: name, args: Object.keys(args!).length > 0 ? args : undefined };
}

function expectOf({ outcome, rpcError }: Call, answer: string | undefined): JsonObject | undefined {
  if (rpcError) return { error: { code: rpcError.code } };
  if (outcome === "error") return { is_error: true };
  return answer === undefined ? undefined : { contains: answer };
}

/** A baseline is masked on both sides for known secrets only, so an output with an unknown token can have none. */
function baselineOf({ output, rpcError, name }: Call, { redactor, warn }: Host): JsonObject {
  const text = redactor.mask(rpcError?.message ?? output!);
  if (redactor.mask(text, true) === text) return { result: [{ type: "text", text }] };
  warn(`a result of ${name} holds something shaped like a secret, so its frozen step has no baseline`);
  return { snapshot: false };
}

/**
 * Writes the calls that the server answered, errors included, each with its baseline. The last output that holds the
 * answer is also checked for it, so that the rondo says something without `--snapshot` too. Gives false where no call
 * can be a step.
 */
export function freeze(folder: string, attempt: Attempt, server: ServerSpec, host: Host): boolean {
  const { question } = attempt;
  const path = frozenPath(folder, question.slug);
  const secrets = new SecretTemplates(host, host.env);
  const mask = (text: string): string => host.redactor.mask(text, true);
  const calls = attempt.calls.filter(({ output, rpcError }) => output !== undefined || rpcError);
  if (calls.length === 0) {
    host.warn(`${question.id} is not frozen: the model only listed resource templates`);
    return false;
  }
  const answer = question.answer.text;
  const source = calls.findLast(({ outcome, output }) => outcome === "ok" && mask(output!).includes(answer));
  const steps = calls.map((call) => {
    const step = { ...actionOf(call), expect: expectOf(call, call === source ? answer : undefined) };
    const lines = blockYaml(secrets.of(step), "    ");
    return `  - ${lines.trimStart()}${blockYaml(baselineOf(call, host), "    ", { untagged: true })}`;
  });
  const head = blockYaml({ description: mask(question.text), "x-answer": mask(answer) }, "", { untagged: true }) +
    blockYaml(secrets.of({ server: serverBlock(server) }));
  const comment = `${OPENING} "${oneLine(mask(question.id), 80)}".\n` +
    "# Replay them with: ocarina play --snapshot FILE\n";
  writeScanned(path, `${comment}${head}rondo:\n${steps.join("")}`, host.redactor);
  return true;
}
