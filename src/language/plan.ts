/** A rondo that is ready to run: motifs resolved, and templates, paths, patterns and CEL compiled once. */
import type { Json } from "../base/json.ts";
import type { Source, Span } from "../base/source.ts";
import type { Cel } from "./expr/cel.ts";
import type { Path } from "./expr/path.ts";
import type { Regex } from "../base/regex.ts";
import type { Template } from "./expr/template.ts";
import type { ValueTemplate } from "./expr/template_value.ts";
import type { Capabilities, ListKind } from "../mcp/protocol/types.ts";
import type { PARAM_TYPES } from "./fields.ts";

/** A CEL expression. */
export interface Expression {
  cel: Cel;
  span: Span;
}

/** An RE2 pattern. */
export interface Pattern {
  regex: Regex;
  span: Span;
}

/** Something that reads variables. */
export type Reader = Template | Expression;

/** What a call asks for. */
export type Target =
  | { kind: "tool" | "prompt" | "request"; name: Template; args?: ValueTemplate; argSpans: ReadonlyMap<string, Span> }
  | { kind: "resource"; name: Template }
  | {
    kind: "complete";
    of: "prompt" | "resource";
    name: Template;
    argument: Template;
    value?: Template;
    context?: ValueTemplate;
  }
  | { kind: "list"; list: ListKind }
  | { kind: "list_resources" }
  | { kind: "discover" }
  | { kind: "run"; argv: Template[]; env?: ValueTemplate };

/** One check on a call's output. */
export type Check =
  & { span: Span }
  & (
    | { kind: "contains" | "not_contains"; text: Template }
    | { kind: "matches" | "not_matches"; text: Template; compile(source: string): Regex }
    | { kind: "equals"; text: Template }
    | { kind: "equals_json" | "json"; value: ValueTemplate }
    | { kind: "rule"; rule: Expression; message?: Template }
  );

/** A step's or a file's `expect`. A step's `checks` add to the default ones; its other fields override theirs. */
export interface Expect {
  checks: Check[];
  /** Whether the reply should be an error, and which. */
  outcome?: {
    span: Span;
    isError?: boolean;
    error?: { codes: number[]; contains: Template[] } | false;
  };
  maxDuration?: { ms: number; span: Span };
  noSecrets?: { on: boolean; span: Span };
  outputSchema?: { on: boolean; span: Span };
}

/** Scripted answers to a server's questions. */
export interface Respond {
  elicitation?: { action: string; content?: ValueTemplate; span: Span }[];
  sampling?: { text: Template; model?: Template; stopReason?: Template; span: Span }[];
  roots?: { uri: Template; name?: Template }[];
}

/** What a snapshot leaves out, or `false` for no snapshot. */
export type SnapshotRules = { ignore: Path[]; mask: Pattern[] } | false;

/** The fields that a call may take from `defaults`. */
export interface CallSettings {
  timeoutMs?: number;
  expect?: Expect;
  snapshot?: SnapshotRules;
  respond?: Respond;
}

/** One block of a baseline. One without text stands for any block of its type. */
export type BaselineBlock = { type: string; text?: string };

/** An action that has an output. */
export interface Call extends CallSettings {
  kind: "call";
  target: Target;
  retry?: { retries: number; delayMs: number; until?: Expression };
  /** A path with templates is compiled at each use. */
  grab?: { path: Path | Template; span: Span };
  capture?: Pattern;
  baseline?: { blocks: BaselineBlock[]; span: Span };
  allowDestructive: boolean;
}

/** What a step does. */
export type Action =
  | Call
  | { kind: "set"; assignments: [string, Expression][] }
  | { kind: "assert"; condition: Expression; message?: Template }
  | { kind: "sleep"; ms: number }
  | { kind: "motif"; plan: Plan; with: ReadonlyMap<string, ValueTemplate> }
  | { kind: "block"; block: Step[]; rescue: Step[]; always: Step[] };

/** One step. */
export interface Step {
  /** The action's key. */
  span: Span;
  /** Where the step's mapping starts and ends in its file. */
  start: number;
  end: number;
  /** The default is its action and target. */
  name: Template;
  named: boolean;
  action: Action;
  when?: Expression;
  loop?: { items: ValueTemplate; span: Span };
  tags: readonly string[];
  ignoreErrors: boolean;
  server?: { name: string; span: Span };
  echo?: string;
  /** What its action reads, and what its checks read once `echo` is set. Without `when`, `loop` and inner steps. */
  reads: Reader[];
  checkReads: Reader[];
}

/** A server as the rondo gives it. `fields` has the rondo's own keys, and a configured name is `{named}`. */
export interface Server {
  name: string;
  span: Span;
  fields: ValueTemplate;
}

/** One of a rondo's `params`. */
export interface Param {
  name: string;
  type: typeof PARAM_TYPES[number];
  description?: string;
  required: boolean;
  default?: Json;
  enum?: Json[];
  span: Span;
}

/** One file: a rondo, or a motif that it includes. A motif may include itself, so plans can form a cycle. */
export interface Plan {
  source: Source;
  /** The file's folder, as an absolute path. */
  folder: string;
  name?: string;
  description?: string;
  params: Param[];
  returns?: { name: string; span: Span };
  keys: ReadonlyMap<string, ValueTemplate>;
  /** The first is the default. A motif's own are not used. */
  servers: ReadonlyMap<string, Server>;
  defaults?: CallSettings & { reads: Reader[] };
  secrets: Template[];
  steps: Step[];
  /** The variables that its steps set. */
  writes: ReadonlySet<string>;
  /** Everything in the file that reads variables. */
  readers: Reader[];
}

/** The plan of the file that is played, with what holds for the whole run. */
export interface RootPlan extends Plan {
  /** Every motif that it includes, at any depth. */
  motifs: Plan[];
  /** What to declare to servers: those that a `respond` scripts somewhere. */
  capabilities: Capabilities;
  warnings: string[];
}
