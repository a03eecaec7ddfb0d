/** Each kind of call: what it sends, and what its output is. */
import { type Note, runError } from "../base/errors.ts";
import { type Json, type JsonObject, sortedJson, textOf } from "../base/json.ts";
import { expand } from "../language/expr/template.ts";
import { expandValue, type ValueTemplate } from "../language/expr/template_value.ts";
import { LISTS } from "../mcp/client/listing.ts";
import { promptSchema } from "../schema/prompt.ts";
import { schemaProblem } from "../schema/validate.ts";
import { viewOf } from "../schema/view.ts";
import type { ListKind, Reply, RequestOptions, Session } from "../mcp/protocol/types.ts";
import type { Target } from "../language/plan.ts";
import { type NearMiss, nearMissOf } from "./near_miss.ts";
import {
  type Block,
  completionOutput,
  contentBlocks,
  isErrorResult,
  joined,
  promptOutput,
  resourceBlocks,
  resourceUri,
  toolOutput,
} from "./output.ts";
import type { Scope } from "./scope.ts";
import { findTool, type Gate, requireArguments, warnOfStrangers } from "./tool_gate.ts";
import { schemaTyping } from "./typing.ts";

/** What a call gave. */
export interface Answer {
  reply: Reply;
  output: string;
  isError: boolean;
  /** The blocks that the output was joined from, where it was. */
  blocks?: Block[];
  /** What to say of `isError`, where it is not a tool's. */
  blame?: { message: string; notes: Note[] };
}

/** A call that is ready to be sent. Getting there (connecting, listing) does not count towards its time. */
export interface Prepared {
  method?: string;
  params?: JsonObject;
  /** The tool's definition, for a `tool` step. */
  tool?: JsonObject;
  /** For a step that expects an error: a slip that would earn one too, and what a reader of its pass should know. */
  nearMiss?: NearMiss;
  remark?: string;
  send(options: RequestOptions): Promise<Answer>;
}

/** What preparing needs. */
export interface Preparing {
  session: Session;
  scope: Scope;
  gate: Gate;
  options: RequestOptions;
}

type Read = (result: JsonObject) => Omit<Answer, "reply" | "isError"> & { isError?: boolean };

function answerFrom(reply: Reply, read: Read): Answer {
  if (reply.error) return { reply, output: reply.error.message, isError: false };
  const { output, blocks, isError = false } = read(reply.result!);
  return { reply, output, isError, blocks };
}

function request(
  session: Session,
  method: string,
  params: JsonObject | undefined,
  read: Read,
  tool?: JsonObject,
): Prepared {
  return {
    method,
    params,
    tool,
    send: async (options) => answerFrom(await session.request(method, params, options), read),
  };
}

function listing(session: Session, kind: ListKind, pick: (item: JsonObject) => Json): Prepared {
  const [method, key] = LISTS[kind];
  return {
    method,
    async send(options): Promise<Answer> {
      const { items, incomplete, error, replies } = await session.list(kind, options);
      if (incomplete && !error) throw runError(incomplete);
      const reply: Reply = {
        ...(error ? { error } : { result: { ...replies.at(-1)?.result, [key]: items } }),
        notifications: replies.flatMap((page) => page.notifications),
        requests: replies.flatMap((page) => page.requests),
        stderr: replies.map((page) => page.stderr).join(""),
      };
      return answerFrom(reply, () => ({ output: sortedJson(items.map(pick)) }));
    },
  };
}

const objectOf = (value: ValueTemplate | undefined, scope: Scope): JsonObject | undefined =>
  value && expandValue(value, scope) as JsonObject;

const readTool: Read = (result) => {
  const isError = isErrorResult(result);
  if ((result.structuredContent ?? null) !== null) return { output: toolOutput(result), isError };
  const blocks = contentBlocks(result);
  return { output: joined(blocks), blocks, isError };
};

const lookedAt = new WeakSet<JsonObject>();

async function prepareTool(
  target: Target & { kind: "tool" | "prompt" | "request" },
  { session, scope, gate, options }: Preparing,
): Promise<Prepared> {
  const name = expand(target.name, scope);
  const tool = await findTool(session, name, gate, options);
  const args = target.args ? expandValue(target.args, scope, schemaTyping(tool?.inputSchema)) as JsonObject : {};
  if (tool && !lookedAt.has(tool)) {
    lookedAt.add(tool);
    const problem = tool.inputSchema === undefined ? undefined : schemaProblem(tool.inputSchema);
    if (problem) gate.warn(`the input schema of the tool "${name}" is not usable: ${problem}`);
  }
  const prepared = request(session, "tools/call", { name, arguments: args }, readTool, tool);
  if (gate.expectsError) {
    // Where the list cannot be had, `findTool` has said so.
    const tools = await session.tools(options).catch(() => undefined);
    prepared.nearMiss = tools && nearMissOf("tool", name, args, tools, ({ inputSchema }) => viewOf(inputSchema));
    if (tool) warnOfStrangers(tool, args, gate);
    else if (tools) prepared.remark = "the server lists no such tool";
  } else if (tool) requireArguments(tool, args, gate);
  return prepared;
}

async function preparePrompt(
  target: Target & { kind: "tool" | "prompt" | "request" },
  { session, scope, gate, options }: Preparing,
): Promise<Prepared> {
  const [name, args] = [expand(target.name, scope), stringsOf(objectOf(target.args, scope))];
  const read: Read = (result) => ({ output: promptOutput(result) });
  const prepared = request(session, "prompts/get", { name, arguments: args }, read);
  const listing = gate.expectsError ? await session.list("prompts", options).catch(() => undefined) : undefined;
  if (!listing || listing.error || listing.incomplete) return prepared;
  const prompts = new Map(listing.items.map((prompt) => [textOf(prompt.name ?? null), prompt]));
  prepared.nearMiss = nearMissOf("prompt", name, args ?? {}, prompts, (each) => viewOf(promptSchema(each.arguments)));
  if (!prompts.has(name)) prepared.remark = "the server lists no such prompt";
  return prepared;
}

/** Expands a call's templates, and makes the checks that come before sending. */
export async function prepare(target: Exclude<Target, { kind: "run" }>, preparing: Preparing): Promise<Prepared> {
  const { session, scope, gate, options } = preparing;
  switch (target.kind) {
    case "tool":
      return await prepareTool(target, preparing);
    case "resource":
      return request(session, "resources/read", { uri: expand(target.name, scope) }, (result) => {
        const blocks = resourceBlocks(result);
        return { output: joined(blocks), blocks };
      });
    case "list_resources":
      return listing(session, "resources", resourceUri);
    case "list":
      return listing(session, target.list, (item) => item);
    case "prompt":
      return await preparePrompt(target, preparing);
    case "complete": {
      const name = expand(target.name, scope);
      return request(session, "completion/complete", {
        ref: target.of === "prompt" ? { type: "ref/prompt", name } : { type: "ref/resource", uri: name },
        argument: { name: expand(target.argument, scope), value: target.value ? expand(target.value, scope) : "" },
        context: target.context && { arguments: objectOf(target.context, scope) },
      }, (result) => ({ output: completionOutput(result) }));
    }
    case "request": {
      const [method, params] = [expand(target.name, scope), objectOf(target.args, scope)];
      const callsTool = method === "tools/call";
      if (callsTool && gate.safe) await findTool(session, textOf(params?.name ?? null), gate, options);
      return request(
        session,
        method,
        params,
        (result) => ({ output: sortedJson(result), isError: callsTool && isErrorResult(result) }),
      );
    }
    case "discover": {
      const reply = { result: { ...session.discovery }, notifications: [], requests: [], stderr: "" };
      return { send: () => Promise.resolve(answerFrom(reply, (result) => ({ output: sortedJson(result) }))) };
    }
  }
}

/** A prompt's arguments are strings, so a list or map goes as JSON text. */
function stringsOf(args: JsonObject | undefined): JsonObject | undefined {
  return args && Object.fromEntries(Object.entries(args).map(([name, value]) => [name, textOf(value!)]));
}
