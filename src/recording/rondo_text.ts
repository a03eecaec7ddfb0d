/** The text of a recorded rondo: its head, and each step. */
import type { Host } from "../base/host.ts";
import type { Json, JsonObject } from "../base/json.ts";
import { MASK } from "../base/redactor.ts";
import { type Program, REVISIONS, type ServerSpec } from "../mcp/types.ts";
import { blockYaml } from "../rondo/write.ts";
import type { SecretTemplates } from "./secret_templates.ts";
import type { Step } from "./step.ts";

/** What playing speaks unless it is told otherwise. */
const USUAL_REVISION = "2025-11-25";

function serverBlock(spec: ServerSpec, used: Json | undefined): JsonObject {
  const protocol = spec.protocol ?? REVISIONS.find((each) => each === used && each !== USUAL_REVISION);
  const program = ({ command, args, env, cwd }: Program): JsonObject => ({
    command,
    args: args.length ? args : undefined,
    env,
    cwd,
  });
  if (spec.transport === "stdio") return { ...program(spec), protocol };
  return { url: spec.url, headers: spec.headers, transport: spec.transport === "sse" ? "sse" : undefined, protocol };
}

/** All that comes before the steps. A server that was given by its configured name is written by that name. */
export function headText(
  server: ServerSpec | string,
  revision: Json | undefined,
  roots: Json[],
  secrets: SecretTemplates,
): string {
  const head = {
    server: typeof server === "string" ? server : serverBlock(server, revision),
    defaults: roots.length > 0 ? { respond: { roots } } : undefined,
  };
  return `${blockYaml(secrets.of(head))}rondo:\n`;
}

/** One item of the list of steps, with its baseline unless `withResult` is false. */
export function stepText(
  { sent, expect, output }: Step,
  withResult: boolean,
  secrets: SecretTemplates,
  host: Host,
): string {
  // Secrets are learnt from what was sent before the output is masked.
  const fields = secrets.of(sent);
  if (!withResult) return blockYaml([{ ...fields, expect }], "  ");
  const text = host.redactor.mask(output, true);
  if (text === output || text === host.redactor.mask(output)) {
    const baseline = `    result:\n      - type: text\n${blockYaml({ text }, "        ", { untagged: true })}`;
    return blockYaml([{ ...fields, expect }], "  ") + baseline;
  }
  // Playing masks only the secrets that it knows, so the texts around this one are checked in the baseline's place.
  host.warn("an output has something shaped like a secret: its step checks the text around it, and has no baseline");
  const contains = text.split(MASK).filter((piece) => piece.trim() !== "");
  return blockYaml(
    [{ ...fields, expect: contains.length > 0 ? { ...expect, contains } : expect, snapshot: false }],
    "  ",
  );
}
