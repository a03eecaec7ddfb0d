/** Starts the server anew, with its services and its set-up, to explore it or to play steps against it. */
import { type Failure, OcarinaError } from "../../base/errors.ts";
import type { RunOptions, StepResult } from "../../engine/run.ts";
import { runPlan } from "../../engine/run_plan.ts";
import { openServices } from "../../engine/services.ts";
import { TmpDir } from "../../engine/tmp_dir.ts";
import { compilePlan } from "../../language/load.ts";
import type { RootPlan } from "../../language/plan.ts";
import { blockYaml, type Writable } from "../../language/yaml/write.ts";
import { SessionCache } from "../../mcp/client/session_cache.ts";
import type { ConnectOptions, Revision, ServerSpec, Session, Sessions } from "../../mcp/protocol/types.ts";
import type { Host } from "../../process/host.ts";
import type { WrittenStep } from "./proof/steps.ts";
import { type Head, headFor, SECOND_SESSION, type Target } from "./target.ts";

const QUESTIONS = { elicitation: true, sampling: true };

export interface StageOptions extends Pick<ConnectOptions, "host" | "trace"> {
  target: Target;
  protocol?: Revision;
  /** From `-e`. */
  variables: ReadonlyMap<string, string>;
}

/** How a rondo ended. A server that exits after the last step has `crashes`. */
export type Played = { steps: StepResult[]; crashes: Failure[]; warnings: string[] };

export type OpenServer = { session: Session; close(): Promise<void> };

const compile = (fields: Record<string, Writable | undefined>): Promise<RootPlan> =>
  compilePlan({ path: "fuzz.yaml", text: blockYaml({ version: 2, ...fields }) });

/** The spec from SERVER replaces a rondo's own. A second session must not start the program again. */
function specToUse(written: ServerSpec, { spec }: Target): ServerSpec {
  if (!spec) return written;
  const isSecond = written.name === SECOND_SESSION && spec.transport !== "stdio";
  return isSecond ? { ...spec, name: SECOND_SESSION, start: undefined } : spec;
}

/** The processes and the folder of one start. What they warn of is kept here, since most of it is provoked. */
class ServerStart {
  readonly played: Played = { steps: [], crashes: [], warnings: [] };
  readonly cache: SessionCache;
  /** That of the last step. */
  lastSpec?: ServerSpec;
  readonly #host: Host;
  readonly #tmpDir: TmpDir;
  #services: RunOptions["services"];

  constructor(private readonly options: StageOptions) {
    const { host, trace } = options;
    const warn = (message: string): void => {
      if (this.played.warnings.length < 100) this.played.warnings.push(message);
    };
    this.#host = { ...host, warn };
    this.#tmpDir = new TmpDir(host.env);
    this.cache = new SessionCache({ host: this.#host, trace, keepsCrashes: true, pollsForReplies: true });
  }

  run(plan: RootPlan, more: Partial<RunOptions>, answersQuestions = false): ReturnType<typeof runPlan> {
    const { cache, options: { target, protocol, variables } } = this;
    const host = this.#host;
    const sessions: Sessions = {
      get: (spec, capabilities, signal, http) => {
        this.lastSpec = specToUse(spec, target);
        return cache.get(this.lastSpec, answersQuestions ? QUESTIONS : capabilities, signal, http);
      },
      end: (spec, capabilities) => cache.end(specToUse(spec, target), answersQuestions ? QUESTIONS : capabilities),
      forget: (session) => cache.forget(session),
    };
    this.#services ??= openServices(plan, { host });
    const listener = { onStepEnd: (step: StepResult) => void this.played.steps.push(step), onWarning: host.warn };
    const inputs = { variables, tmpDir: this.#tmpDir.path };
    const policy = { protocol, bail: true };
    return runPlan(plan, {
      host,
      sessions,
      services: this.#services,
      inputs,
      policy,
      signal: host.signal,
      listener,
      ...more,
    });
  }

  /** The inputs of a later run that sees these variables. */
  inputsAfter(
    plan: RootPlan,
    variable: (name: string) => ReturnType<RunOptions["inputs"]["variables"]["get"]>,
  ): RunOptions["inputs"] {
    const kept = [...plan.writes].flatMap((name) => variable(name) ? [[name, variable(name)!] as const] : []);
    return { variables: new Map([...this.options.variables, ...kept]), tmpDir: this.#tmpDir.path };
  }

  async close(): Promise<void> {
    // A server that fails only as it is stopped has not crashed on a call.
    this.played.crashes = this.cache.takeCrashes() ?? [];
    await this.cache.close();
    await this.#services?.stop();
    this.#tmpDir.remove();
  }
}

export class Stage {
  readonly #head: Head;
  #opening?: RootPlan;

  constructor(private readonly options: StageOptions) {
    const { target } = options;
    this.#head = target.spec ? { server: { command: "replaced-by-the-spec" } } : target.head(".");
  }

  /** Throws where the server does not start, or its set-up fails. */
  async open(): Promise<OpenServer> {
    const { setup = [], teardown, ...head } = this.#head;
    this.#opening ??= await compile({ ...head, rondo: [...setup as Writable[], { discover: true }] });
    const plan = this.#opening;
    const started = new ServerStart(this.options);
    try {
      const { ok, variable } = await started.run(plan, {}, true);
      const failed = started.played.steps.find(({ status }) => status === "failed");
      // Their places are in a text that exists only in memory.
      if (!ok) throw new OcarinaError(failed!.failures.map((failure) => ({ ...failure, at: undefined })));
      const session = await started.cache.get(started.lastSpec!, QUESTIONS, this.options.host.signal);
      const close = async (): Promise<void> => {
        const ending = teardown && await compile({ ...head, rondo: [{ always: teardown }] });
        if (ending) await started.run(ending, { inputs: started.inputsAfter(plan, variable) }, true);
        await started.close();
      };
      return { session, close };
    } catch (error) {
      await started.close();
      throw error;
    }
  }

  /** Plays the fields that follow the head of a rondo. */
  async play(
    body: { defaults: Writable; tests: { name: string; steps: WrittenStep[] }[] },
    signal: AbortSignal,
  ): Promise<Played> {
    const plan = await compile({ ...headFor(body.tests[0].steps, this.#head), ...body });
    const started = new ServerStart(this.options);
    await started.run(plan, { signal }).finally(() => started.close());
    return started.played;
  }
}
