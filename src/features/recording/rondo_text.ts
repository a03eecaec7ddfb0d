/** The text of a recorded rondo: its head, and each step. */
import { type Json, type JsonObject, objectsIn } from "../../base/json.ts";
import { serverFields } from "../../language/compile/server_fields.ts";
import { SecretTemplates } from "../../language/yaml/secret_templates.ts";
import { blockYaml, flowYaml, type Writable } from "../../language/yaml/write.ts";
import { looksLikeError } from "../../mcp/protocol/error_body.ts";
import { DEFAULT_REVISION } from "../../mcp/protocol/messages.ts";
import { taskSupportOf } from "../../mcp/protocol/tasks.ts";
import { REVISIONS, type ServerSpec } from "../../mcp/protocol/types.ts";
import type { Host } from "../../process/host.ts";
import { MASK, sourcesIn, type StoredText, storedText } from "../../secrets/masks.ts";
import type { RecordedExchange } from "./exchange.ts";
import { type RecordedStep, stepOf } from "./step.ts";

const MAX_FLOW_LENGTH = 100;

/** `configured` is the server's name in a client's config, where it was given by that name. */
export type RondoOptions = { spec: ServerSpec; configured?: string; withResults: boolean; host: Host };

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

function baselineText({ text, exact }: StoredText): string {
  const style = { untagged: true };
  const margin = "        ";
  const field = text.includes("\n") ? blockYaml({ text }, margin, style) : `${margin}text: ${flowYaml(text, style)}\n`;
  return `    result:\n      - type: text\n${field}${exact ? `${margin}exact: true\n` : ""}`;
}

export class RondoText {
  readonly #secrets: SecretTemplates;
  /** The JSON of the roots in the head, once that is written. A step with other roots names its own. */
  #defaultRoots?: string;
  readonly #taskOnlyTools = new Set<unknown>();

  constructor(private readonly options: RondoOptions) {
    const { spec, host } = options;
    this.#secrets = new SecretTemplates(host, host.env, spec.transport === "stdio" ? spec.env ?? {} : {});
  }

  /** Takes the result of a `tools/list`, to learn which tools require a task. */
  noteTools({ tools }: JsonObject): void {
    for (const tool of objectsIn(tools)) {
      if (taskSupportOf(tool) === "required") this.#taskOnlyTools.add(tool.name);
      else this.#taskOnlyTools.delete(tool.name);
    }
  }

  /** All that comes before the steps. */
  head(revision: Json | undefined, roots: Json[]): string {
    const { spec, configured } = this.options;
    const protocol = spec.protocol ?? REVISIONS.find((each) => each === revision && each !== DEFAULT_REVISION);
    const server = configured ?? serverFields({ ...spec, protocol });
    const defaults = roots.length > 0 ? { respond: { roots } } : undefined;
    this.#defaultRoots = JSON.stringify(roots);
    return `${blockYaml(this.#secrets.of({ server, defaults }))}rondo:\n`;
  }

  step(exchange: RecordedExchange, roots: Json[]): string {
    const rootsChanged = this.#defaultRoots !== undefined && JSON.stringify(roots) !== this.#defaultRoots;
    const step = stepOf(exchange, rootsChanged ? roots : undefined, this.#taskOnlyTools);
    const text = this.#stepText(step);
    const isUnmarkedError = exchange.method === "tools/call" && !step.expect && looksLikeError(step.output);
    if (!isUnmarkedError) return text;
    // The step stays, because a recording tells what happened, and the session may have provoked the error.
    const tool = `the tool "${exchange.params.name}"`;
    this.options.host.warn(`an output of ${tool} looks like an error, though not marked as one; its step will pass`);
    return `  # This output looked like an error, though not marked as one.\n${text}`;
  }

  /** The step that waits for a change. It has no baseline, since a server may add what it likes to a notification. */
  wait({ method, params: { uri } }: RecordedExchange): string {
    // A condition is no template, so it could not take a secret from a variable.
    const isPlain = typeof uri === "string" && !this.options.host.redactor.hasSecret(uri) && !uri.includes("{{");
    const where = isPlain ? `output.uri == ${JSON.stringify(uri)}` : undefined;
    return itemText({ wait: method, where, snapshot: this.options.withResults ? false : undefined });
  }

  #stepText({ fields: unmasked, expect, output }: RecordedStep): string {
    const { host, withResults } = this.options;
    // This comes first, because it adds the secrets in the arguments to the redactor.
    const fields = this.#secrets.of(unmasked);
    if (!withResults) return itemText({ ...fields, expect });
    // A subscription that works has no output worth keeping.
    if (!expect && (fields.subscribe ?? fields.unsubscribe)) return itemText({ ...fields, snapshot: false });
    const text = host.redactor.maskForExport(output);
    const isComparable = text === output || text === host.redactor.mask(output);
    if (isComparable) {
      const baseline = text === output ? output : host.redactor.maskForComparison(output);
      for (const source of sourcesIn(baseline)) host.warn(`the value of ${source} is masked in a baseline`);
      return itemText({ ...fields, expect }) + baselineText(storedText(baseline));
    }
    // `play` masks only the secrets that it knows, so this baseline would never match.
    host.warn("an output has something shaped like a secret: its step checks the text around it, and has no baseline");
    const contains = text.split(MASK).filter((piece) => piece.trim() !== "");
    return itemText({ ...fields, expect: contains.length > 0 ? { ...expect, contains } : expect, snapshot: false });
  }
}
