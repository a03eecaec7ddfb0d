/** What a call action is. Each kind is a file in this folder, and a row in `table.ts`. */
import { type Note, runError } from "../../base/errors.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import type { Span } from "../../base/source.ts";
import type { TextBlock } from "../../mcp/protocol/result_text.ts";
import type { Reply, RequestOptions, Revision, Session, ToolsOptions } from "../../mcp/protocol/types.ts";
import type { Host } from "../../process/host.ts";
import type { Compiler, Entries } from "../compile/compiler.ts";
import type { Path } from "../expr/path.ts";
import type { Template, Variables } from "../expr/template.ts";
import type { ValueTemplate } from "../expr/template_value.ts";
import type { Condition } from "../expression.ts";
import type { Field } from "../field.ts";
import type { Typo } from "../v1/typos.ts";
import { Value } from "../value.ts";
import { entriesOf, isOn, type Node } from "../yaml/nodes.ts";
import { findRespelled, type Respelled } from "../yaml/respelled.ts";
import type { MisplacedField } from "./misplaced_field.ts";

export interface CallResponse {
  reply: Reply;
  output: Value;
  isError?: boolean;
  /** The server refused with this status, as the step expects a refusal. The output is the body. */
  httpStatus?: number;
  /** The blocks that the output was joined from, if it was. */
  blocks?: TextBlock[];
  /** What to say if `isError` was not expected. A call that can set `isError` must have it. */
  describeError?(): { message: string; notes?: Note[] };
  /** Under `paginate`, the responses that this one was made from. Checks on the whole reply look at each. */
  pages?: CallResponse[];
}

/** A call that is ready to be sent. The time that it took to get there does not count towards its timeout. */
export interface PreparedCall {
  method?: string;
  params?: JsonObject;
  /** For a `tool` step. The definition is missing where the server does not list the tool. */
  tool?: { definition?: JsonObject; revision?: Revision };
  /** For a step that expects an error: a typo that would cause one too. */
  typo?: Typo;
  /** What a reader should know even if the step passes. */
  remark?: string;
  send(options: RequestOptions): Promise<CallResponse>;
}

/** What a `wait` or a `wait_none` looks for. `where` is asked about the params of each notification with the method. */
export interface WaitQuery {
  method: string;
  where?: { source: string; evaluate(params: JsonObject, signal: AbortSignal): Promise<Condition> };
}

/** The notifications of a step's server that the step may see. Each method throws where the step fails. */
export interface NotificationListener {
  /** Gives the params of the first match, which no later step sees. */
  take(query: WaitQuery, timeoutMs: number): Promise<JsonObject>;
  expectNone(query: WaitQuery, timeoutMs: number): Promise<void>;
}

/** A step's part in the waits of its test. */
export interface StepNotifications {
  /** Whether a wait needs the step to ask for progress, or for logs. */
  progress: boolean;
  logs: boolean;
  /** These three are there where a wait needs either. */
  http?: RequestOptions["http"];
  onProgressToken?: RequestOptions["onProgressToken"];
  /** To be awaited once `cancel_after` has cancelled the call. */
  afterCancellation?(reply: Reply): Promise<void>;
  listen(): Promise<NotificationListener>;
  /** Later `wait_none` steps on this server look back no further than now. */
  subscriptionsChanged(): void;
}

export interface CallContext {
  host: Host;
  variables: Variables;
  /** Connects to the step's server, if that has not happened yet. */
  connect(): Promise<Session>;
  /** For listing tools or prompts. */
  listOptions: ToolsOptions;
  /** Whether anything that may change something must be refused. */
  safe: boolean;
  /** Whether the step wants to see the server refuse, so that even a wrong call has to be sent. */
  expectsError: boolean;
  /** Whether a name or an argument that the server does not list fails the step, even one that expects an error. */
  checksNames: boolean;
  /** Whether the call is sent as it is written. */
  unchecked: boolean;
  /** Absent in a test that has no waits. */
  notifications?: StepNotifications;
}

/** One kind of call. `Target` is what it compiles to, and its `kind` is the name of the action. */
export interface CallType<Target> {
  field: Field;
  /** The fields of a step that only some calls can use: `args`, `env` or `unchecked`. */
  takes?: readonly string[];
  /** The fields of calls in general that this one cannot use. */
  refuses?: readonly string[];
  /** For a step without a `timeout`, in place of a minute. */
  defaultTimeoutMs?: number;
  /** Whether it runs without a server. */
  isLocal?: boolean;
  /** Whether `http_status` also takes a refusal of the handshake. */
  includesConnecting?: boolean;
  compile(node: Node, compiler: Compiler, step: Entries): Target;
  /** What follows the action in a step's default name. The default is the action's value, if that is a scalar. */
  label?(node: Node): string;
  /** Fills in the templates, and makes the checks that come before sending. It runs again for each attempt. */
  prepare(target: Target, context: CallContext): Promise<PreparedCall>;
}

/** Where a tool's pages have their cursor and their items, and the argument that takes the cursor. */
export interface Paginate {
  cursor: { path: Path; span: Span };
  arg: Span & { name: string };
  items: { path: Path; span: Span };
}

/** The target of a call that has a name and `args`. */
export interface NamedTarget<Kind> {
  kind: Kind;
  name: Template;
  args?: ValueTemplate;
  /** Where each argument is written, for `validate`. */
  argSpans?: (Span & { name: string })[];
  /** What in a tool's `args` may not mean what it looks like. The schema decides, once it is known. */
  respelled?: Respelled[];
  misplaced?: MisplacedField[];
  /** Only a tool has it. */
  paginate?: Paginate;
}

export function compileNamed<Kind extends string>(kind: Kind, compiler: Compiler, step: Entries): NamedTarget<Kind> {
  const node = step.get("args")?.value;
  const strictness = node?.kind === "scalar" ? "strict" : "usual";
  if (node?.kind === "scalar" && node.raw) compiler.build.error(node, "args must be a map or a template, not raw text");
  // A prompt's arguments are strings in the protocol.
  const args = node && compiler.value(node, kind === "prompt" ? "text" : "argument", strictness);
  const argSpans = node &&
    [...entriesOf(node).values()].map(({ name, source, start, end }) => ({ name, source, start, end }));
  const respelled = node && kind === "tool" && !isOn(step.get("unchecked")?.value) ? findRespelled(node) : undefined;
  return { kind, name: compiler.template(step.get(kind)!.value), args, argSpans, respelled, misplaced: undefined };
}

/** The names of all the arguments that a call may send. */
export function argumentNames({ paginate }: NamedTarget<string>, args: JsonObject): string[] {
  const names = Object.keys(args);
  return paginate && !names.includes(paginate.arg.name) ? [...names, paginate.arg.name] : names;
}

type Params = JsonObject | undefined;
type ReadResult = (result: JsonObject) => Omit<CallResponse, "reply">;

/** The output of a JSON-RPC error is its message, and that of a cancelled call has the id of its task, if any. */
export function responseOf(reply: Reply, read: ReadResult): CallResponse {
  if (reply.error) return { reply, output: Value.fromText(reply.error.message, "reply") };
  if (reply.cancelled) return { reply, output: Value.fromJson(reply.task ? { taskId: reply.task.id } : {}, "reply") };
  const { output, isError, blocks, describeError } = read(reply.result!);
  return { reply, output, isError, blocks, describeError };
}

/** Reads a result whose output is the JSON that `pick` takes from it. */
export function readJson(pick: (result: JsonObject) => Json): ReadResult {
  return (result) => ({ output: Value.fromResult(pick(result)) });
}

/** The last page's reply, with what came beside every page. */
export function joinReplies(replies: readonly Reply[]): Reply {
  return {
    ...replies.at(-1),
    notifications: replies.flatMap((reply) => reply.notifications),
    requests: replies.flatMap((reply) => reply.requests),
    stderr: replies.map((reply) => reply.stderr).join(""),
  };
}

/** A reply for a call that sends no request. */
export const localReply = (result: JsonObject): Reply => ({ result, notifications: [], requests: [], stderr: "" });

export function prepareRequest(session: Session, method: string, params: Params, read: ReadResult): PreparedCall {
  const send: PreparedCall["send"] = (options) =>
    session.request(method, params, options).then((reply) => responseOf(reply, read));
  // Adding a field to an object costs more than changing one, and every `tool` step sets `tool`.
  return { method, params, tool: undefined, send };
}

export function unsafeError(reason: string): Error {
  const hint = "set allow_destructive: true to run it all the same";
  return runError(`refused under --safe: ${reason}`, { hint, code: "unsafe" });
}
