/** Answers one call of the model's: by the server, or with a plain error where it must not get there. */
import { EXIT, failuresOf } from "../../base/errors.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { isErrorResult, joined, resourceBlocks, toolOutput } from "../../engine/output.ts";
import { schemaViolations } from "../../schema/validate.ts";
import type { RequestOptions, RpcError, Session } from "../../mcp/protocol/types.ts";
import type { RequestedCall } from "./chat.ts";
import type { Callable } from "./offer.ts";
import type { CallPattern } from "./question.ts";
import { readableJson } from "./readable_json.ts";
import { type Call, matches, type Transcript } from "./transcript.ts";

/** Where a call is made. */
export interface CallContext {
  session: Session;
  callables: readonly Callable[];
  forbidden: readonly CallPattern[];
  transcript: Transcript;
  options: RequestOptions;
}

type Outcome = Pick<Call, "outcome" | "told" | "output" | "rpcError">;

const refused = (outcome: Call["outcome"], why: string): Outcome => ({ outcome, told: `Error: ${why}` });
const rejected = (rpcError: RpcError): Outcome => ({ ...refused("error", rpcError.message), rpcError });

async function listResources({ session, options }: CallContext): Promise<Outcome> {
  const resources = await session.list("resources", options);
  const templates = await session.list("resource_templates", options);
  if (resources.error && templates.items.length === 0) return refused("error", resources.error.message);
  return {
    outcome: "ok",
    told: JSON.stringify({ resources: resources.items, templates: templates.items }),
    output: resources.error ? undefined : JSON.stringify(resources.items.map(({ uri }) => uri)),
  };
}

async function perform({ kind, name }: Callable, args: JsonObject, context: CallContext): Promise<Outcome> {
  if (kind === "list_resources") return listResources(context);
  const { result, error } = kind === "tool"
    ? await context.session.request("tools/call", { name, arguments: args }, context.options)
    : await context.session.request("resources/read", { uri: args.uri }, context.options);
  if (!result) return rejected(error!);
  const output = kind === "tool" ? toolOutput(result) : joined(resourceBlocks(result));
  if (isErrorResult(result)) return { ...refused("error", output), output };
  return { outcome: "ok", output, told: output || "(no output)" };
}

async function refusalOf(
  requested: RequestedCall,
  call: Call,
  callable: Callable | undefined,
  forbidden: readonly CallPattern[],
): Promise<Outcome | undefined> {
  if (forbidden.some((pattern) => matches(call, pattern))) return refused("forbidden", "this call is not allowed");
  if (!callable?.offered) {
    return refused(callable ? "forbidden" : "invalid", `there is no tool named ${JSON.stringify(requested.name)}`);
  }
  if (!call.args) return refused("invalid", `the arguments are not a JSON object: ${requested.argumentsText}`);
  // A schema that cannot be evaluated is not the model's fault, so then the server decides.
  const violations = await schemaViolations(callable.schema, call.args).catch(() => []);
  return violations.length > 0 ? refused("invalid", `invalid arguments: ${violations.join("; ")}`) : undefined;
}

/** Adds the call to the transcript, and gives what the model is told. Throws where the server is gone. */
export async function makeCall(requested: RequestedCall, context: CallContext): Promise<string> {
  const { callables, transcript, session } = context;
  // The server's instructions and descriptions know a tool by its own name, and a model may follow them.
  const callable = callables.find(({ functionName }) => functionName === requested.name) ??
    callables.find(({ name }) => name === requested.name);
  const args = requested.argumentsText.trim() === "" ? {} : readableJson(requested.argumentsText);
  const call: Call = {
    turn: transcript.turns,
    name: callable?.name ?? requested.name,
    kind: callable?.kind,
    args: isObject(args) ? args : undefined,
    outcome: "error",
    told: "",
  };
  transcript.calls.push(call);
  try {
    const refusal = await refusalOf(requested, call, callable, context.forbidden);
    Object.assign(call, refusal ?? await perform(callable!, call.args!, context));
  } catch (error) {
    const [{ exit, message, code }] = failuresOf(error);
    if (exit !== EXIT.failed || !session.alive || code === "failed") throw error;
    call.told = `Error: ${message}`;
  }
  return call.told;
}
