/** The text of a recorded rondo: its head, and each step. */
import type { Host } from "../../process/host.ts";
import type { Json } from "../../base/json.ts";
import { MASK } from "../../secrets/redactor.ts";
import { REVISIONS, type ServerSpec } from "../../mcp/protocol/types.ts";
import { serverFields } from "../../language/compile/server_fields.ts";
import { blockYaml, flowYaml, type Writable } from "../../language/yaml/write.ts";
import type { SecretTemplates } from "../../language/yaml/secret_templates.ts";
import type { RecordedStep } from "./step.ts";

/** `play` tries this revision first, so a rondo need not pin it. */
const DEFAULT_REVISION = "2025-11-25";

const MAX_FLOW_LENGTH = 100;

/** All that comes before the steps. A server that was given by its configured name is written by that name. */
export function headText(
  server: ServerSpec | string,
  revision: Json | undefined,
  roots: Json[],
  secrets: SecretTemplates,
): string {
  const used = REVISIONS.find((each) => each === revision && each !== DEFAULT_REVISION);
  const head = {
    server: typeof server === "string" ? server : serverFields({ ...server, protocol: server.protocol ?? used }),
    defaults: roots.length > 0 ? { respond: { roots } } : undefined,
  };
  return `${blockYaml(secrets.of(head))}rondo:\n`;
}

/** A step's fields. A short one goes on one line, which reads better and is much quicker to write. */
function itemText(fields: Record<string, Writable | undefined>): string {
  let text = "";
  for (const key in fields) {
    const value = fields[key];
    if (value === undefined) continue;
    const flow = flowYaml(value);
    text += flow.length <= MAX_FLOW_LENGTH ? `    ${key}: ${flow}\n` : blockYaml({ [key]: value }, "    ");
  }
  return `  - ${text.slice(4)}`;
}

function baselineText(text: string): string {
  const style = { untagged: true };
  const margin = "        ";
  const field = text.includes("\n") ? blockYaml({ text }, margin, style) : `${margin}text: ${flowYaml(text, style)}\n`;
  return `    result:\n      - type: text\n${field}`;
}

export function stepText(step: RecordedStep, secrets: SecretTemplates): string {
  return itemText({ ...secrets.of(step.fields), expect: step.expect });
}

export function stepTextWithBaseline(step: RecordedStep, secrets: SecretTemplates, host: Host): string {
  const { expect, output } = step;
  // This comes first, because it adds the secrets in the arguments to the redactor.
  const fields = secrets.of(step.fields);
  const text = host.redactor.maskForExport(output);
  if (text === output || text === host.redactor.maskForComparison(output)) {
    return itemText({ ...fields, expect }) + baselineText(text);
  }
  // `play` masks only the secrets that it knows, so this baseline would never match.
  host.warn("an output has something shaped like a secret: its step checks the text around it, and has no baseline");
  const contains = text.split(MASK).filter((piece) => piece.trim() !== "");
  return itemText({ ...fields, expect: contains.length > 0 ? { ...expect, contains } : expect, snapshot: false });
}
