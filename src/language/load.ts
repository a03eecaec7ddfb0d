/** From a path to a plan. Every mistake in the file and its motifs is found, together, before anything runs. */
import { realpathSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { distinctFailures, type Failure, OcarinaError, usageError } from "../base/errors.ts";
import { MIB, readSource } from "../base/files.ts";
import type { Source } from "../base/source.ts";
import { didYouMean } from "../base/suggest.ts";
import { templatesIn } from "./expr/template_value.ts";
import { entriesOf, isDamaged, itemsOf, type Node, scalarText } from "./yaml/nodes.ts";
import { parseRondo } from "./parse.ts";
import { compileJudging, compileSending } from "./compile/settings.ts";
import { compileSteps } from "./compile/step.ts";
import { Build, Compiler } from "./compile/compiler.ts";
import { compileParams } from "./compile/params.ts";
import type { Plan, RootPlan } from "./plan.ts";
import { compileServers, serverFromWords } from "./compile/servers.ts";
import { checkMotifs, checkServers, MAX_MOTIF_DEPTH, TOO_MANY_MOTIFS, warnOfSlips } from "./analyze/static_checks.ts";

/** How to load. */
export interface LoadOptions {
  /** `--server`: the words of a server, and the name whose block they replace. No name is the default server. */
  servers?: readonly { name?: string; words: string[] }[];
  /** The file may be a motif, so a call with no server is no mistake. */
  serverless?: boolean;
  /** Sees the identity of each motif that is named, also where loading then fails. */
  onMotif?(identity: string): void;
}

/** The same for two paths to one file. */
export function fileIdentity(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return resolve(path);
  }
}

class Loader {
  readonly build = new Build();
  /** Files by identity. One that cannot be parsed is `undefined`. */
  readonly files = new Map<string, Plan | undefined>();
  /** Whether the root's servers may be missing because of a mistake that is already noted. */
  damaged = false;

  constructor(readonly options: LoadOptions) {}

  file(source: Source, identity: string, depth: number): Plan | undefined {
    const { build } = this;
    const root = parseRondo(source, build.problems);
    const plan = root && { source, folder: resolve(dirname(source.path)) } as Plan;
    this.files.set(identity, plan);
    if (!root || !plan) return undefined;
    const compiler = new Compiler(build);
    const field = (name: string): Node | undefined => root.entries.get(name)?.value;
    const text = (name: string): string | undefined => field(name) && scalarText(field(name)!);
    const shared = entriesOf(field("defaults"));
    const [defaults, reads] = compiler.watching(() => ({
      ...compileSending(shared, compiler),
      ...compileJudging(shared, compiler),
    }));
    const parts: Omit<Plan, "source" | "folder"> = {
      name: text("name"),
      description: text("description"),
      params: compileParams(field("params"), build),
      returns: field("return") && { name: text("return")!, span: field("return")! },
      keys: new Map([...entriesOf(field("keys"))].map(([name, { value }]) => [name, compiler.variable(value)])),
      servers: compileServers(root.entries, compiler),
      defaults: shared.size > 0 ? { ...defaults, reads } : undefined,
      secrets: itemsOf(field("secrets")).map((secret) => compiler.template(secret, "strict")),
      steps: compileSteps(field("rondo"), compiler, (path) => this.#include(path, depth + 1)),
      writes: compiler.writes,
      readers: compiler.readers,
    };
    if (depth === 0) this.damaged = isDamaged(root) && parts.servers.size === 0;
    return Object.assign(plan, parts);
  }

  #include(node: Node, depth: number): Plan | undefined {
    const named = scalarText(node);
    const path = isAbsolute(named) ? named : join(dirname(node.source.path), named);
    const identity = fileIdentity(path);
    this.options.onMotif?.(identity);
    if (this.files.has(identity)) return this.files.get(identity);
    if (depth > MAX_MOTIF_DEPTH) return this.build.refuse(node, TOO_MANY_MOTIFS);
    if (named.includes("{{")) {
      return this.build.refuse(node, "a motif's path cannot be a template", "choose between motifs with when");
    }
    const source = this.build.attempt(node, () => readSource(path));
    return source && this.file(source, identity, depth);
  }
}

function replaceServers(plan: Plan, options: LoadOptions): void {
  const servers = new Map(plan.servers);
  for (const { name = servers.keys().next().value ?? "default", words } of options.servers ?? []) {
    if (!servers.has(name) && plan.servers.size > 0) {
      const hint = didYouMean(name, servers.keys(), "servers");
      throw usageError(`--server: ${plan.source.path} has no server "${name}"`, { hint });
    }
    servers.set(name, serverFromWords(name, words));
    plan.readers.push(...templatesIn(servers.get(name)!.fields));
  }
  plan.servers = servers;
}

/** The mistakes in the order of their files and lines, and no more than can be shown. */
function firstInOrder(problems: Failure[]): Failure[] {
  const files = [...new Set(problems.map(({ at }) => at?.file))];
  const sorted = distinctFailures(problems).sort(({ at: a }, { at: b }) =>
    files.indexOf(a?.file) - files.indexOf(b?.file) || (a && b ? a.line - b.line || a.column - b.column : 0)
  );
  // Each one's whole line gets masked, and a generated rondo may be one line.
  let room = 16 * MIB;
  return sorted.slice(0, 1000).filter(({ at }, index) => (room -= at?.sourceLine.length ?? 0) > 0 || index === 0);
}

/** Compiles a rondo that is in memory. Throws all its mistakes. */
export async function compilePlan(source: Source, options: LoadOptions = {}): Promise<RootPlan> {
  const loader = new Loader(options);
  const { build } = loader;
  const plan = loader.file(source, fileIdentity(source.path), 0);
  await build.finish();
  if (plan) {
    if (options.servers?.length) replaceServers(plan, options);
    checkMotifs(plan, build);
    if (!loader.damaged && !(options.serverless && plan.servers.size === 0)) checkServers(plan, build);
  }
  if (!plan || build.problems.length > 0) throw new OcarinaError(firstInOrder(build.problems));
  warnOfSlips(plan, build);
  const motifs = [...loader.files.values()].filter((each): each is Plan => each !== undefined && each !== plan);
  return Object.assign(plan, { motifs, capabilities: build.capabilities, warnings: [...new Set(build.warnings)] });
}

/** Reads and compiles a rondo. */
export async function loadPlan(path: string, options?: LoadOptions): Promise<RootPlan> {
  return await compilePlan(readSource(path), options);
}
