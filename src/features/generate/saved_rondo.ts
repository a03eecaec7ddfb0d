/** The file of `hum --save`: a rondo of version 2, which gets one more step or test. */
import { existsSync } from "node:fs";
import { assertWritable, writeAtomically } from "../../base/atomic_write.ts";
import { attempt, usageError } from "../../base/errors.ts";
import { withEditLock } from "../../base/file_lock.ts";
import { decodeSource, encodeText, encodingOf, readBytes } from "../../base/files.ts";
import type { JsonObject } from "../../base/json.ts";
import { sameJson } from "../../base/json_compare.ts";
import type { Source } from "../../base/source.ts";
import { unmadeTmpDir } from "../../language/analyze/preflight.ts";
import { allSteps } from "../../language/analyze/walk.ts";
import { serverFields } from "../../language/compile/server_fields.ts";
import { expandServer } from "../../language/compile/servers.ts";
import { HOOKS } from "../../language/fields.ts";
import { compilePlan } from "../../language/load.ts";
import type { RootPlan } from "../../language/plan.ts";
import { Scope } from "../../language/scope.ts";
import { appendItem } from "../../language/yaml/append.ts";
import { fieldOf, itemsOf, type Mapping, textAt } from "../../language/yaml/nodes.ts";
import { parseYaml } from "../../language/yaml/parse.ts";
import { SecretTemplates } from "../../language/yaml/secret_templates.ts";
import { blockYaml, type Writable } from "../../language/yaml/write.ts";
import type { ServerSpec } from "../../mcp/protocol/types.ts";
import type { Host } from "../../process/host.ts";

export interface SavedRondoOptions {
  path: string;
  host: Host;
  spec: ServerSpec;
  /** A configured name to write in place of the server's fields. */
  serverName?: string;
}

function listKeyOf({ entries }: Mapping): string {
  const key = ["tests", "rondo", "steps", "tasks"].find((each) => entries.has(each));
  return key ?? (HOOKS.some((hook) => entries.has(hook)) ? "tests" : "rondo");
}

function unusedName(wanted: string, root: Mapping): string {
  const taken = new Set(itemsOf(fieldOf(root, "tests")).map((test) => textAt(test, "name")?.trim()));
  let name = wanted;
  for (let count = 2; taken.has(name); count++) name = `${wanted} #${count}`;
  return name;
}

/** What makes two specs the same server. Their settings, such as `env` and headers, may differ. */
const addressOf = (spec: ServerSpec): string[] =>
  spec.transport === "stdio" ? [spec.command, ...spec.args] : [spec.url];

/** `check` comes before the call, so that a file that cannot take it costs no call. `add` reads the file again. */
export class SavedRondo {
  /** The tools that the file calls before the new step. */
  readonly earlierTools = new Set<string>();
  readonly #secrets: SecretTemplates;
  /** The name that the file has for the server, unless it is the file's default. */
  #stepServer?: string;

  constructor(private readonly options: SavedRondoOptions) {
    this.#secrets = new SecretTemplates(options.host, options.host.env);
  }

  async check(): Promise<void> {
    const { path } = this.options;
    assertWritable(path);
    if (!existsSync(path)) return;
    const source = decodeSource(path, readBytes(path));
    if (!parseYaml(source)) return;
    const plan = await compilePlan(this.#withStep(source, { sleep: 0 }, "a new test").source, { serverless: true });
    this.#findServer(plan);
    const laterHooks = [...plan.suite?.hooks.after_each ?? [], ...plan.suite?.hooks.teardown ?? []];
    const earlier = allSteps({ ...plan, steps: plan.steps.filter((step) => !laterHooks.includes(step)) });
    for (const { action } of earlier) {
      if (action.kind === "call" && action.target.kind === "tool") this.earlierTools.add(action.target.name.text);
    }
  }

  #findServer(plan: RootPlan): void {
    const { host, spec, path } = this.options;
    const scope = Scope.root(plan, { variables: new Map(), tmpDir: unmadeTmpDir }, host);
    const isCalled = (name: string) => attempt(() => sameJson(addressOf(expandServer(name, scope)), addressOf(spec)));
    const name = plan.servers.keys().find(isCalled);
    if (name === undefined) {
      return host.warn(`${path} does not name this server in the same words; check that the step is for its own`);
    }
    if (name !== plan.defaultServer) this.#stepServer = name;
    const inFile = serverFields(expandServer(name, scope));
    const called = serverFields(spec);
    const unused = ["env", "cwd", "headers"].filter((field) =>
      inFile[field] && !sameJson(inFile[field], called[field])
    );
    if (unused.length > 0) {
      host.warn(`the call is made without the server's ${unused.join(" and ")} in ${path}; play the file to be sure`);
    }
  }

  /** A file with nothing but comments is a new one. */
  #withHead({ path, text }: Source): Source {
    const { serverName, spec } = this.options;
    const server = serverName ?? this.#secrets.of(serverFields(spec));
    const lineEnd = text === "" || text.endsWith("\n") ? "" : "\n";
    return { path, text: `${text}${lineEnd}${blockYaml({ version: 2, server })}\nrondo:\n` };
  }

  #withStep(given: Source, step: Writable, testName: string): { source: Source; noun: string } {
    const root = parseYaml(given) ?? parseYaml(this.#withHead(given));
    if (root?.kind !== "map") throw usageError(`${given.path} is not a rondo`, { span: root });
    if (textAt(root, "version") !== "2") {
      const hint = "save to a new file, or move this one to version 2 and write version: 2 at its top";
      throw usageError(`${given.path} is not a rondo of version 2, which --save writes`, { hint });
    }
    const key = listKeyOf(root);
    const item = key === "tests" ? { name: unusedName(testName, root), steps: [step] } : step;
    return { source: appendItem(root, key, item), noun: key === "tests" ? "test" : "step" };
  }

  /** Says whether it added a step or a test. */
  add(step: JsonObject, testName: string): Promise<string> {
    const { path, host } = this.options;
    const { expect, ...call } = step;
    const written = { ...this.#secrets.of(call), server: this.#stepServer, expect };
    return withEditLock(path, host.clock, async () => {
      const bytes = existsSync(path) ? readBytes(path) : new Uint8Array();
      const { source, noun } = this.#withStep(decodeSource(path, bytes), written, testName);
      await compilePlan(source, { serverless: true });
      writeAtomically(path, encodeText(source.text, encodingOf(bytes)));
      return noun;
    });
  }
}
