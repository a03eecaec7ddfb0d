/** `wait` and `wait_none`. They send nothing: the engine has been listening since before the calls that they follow. */
import { usageError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { didYouMean } from "../../base/suggest.ts";
import { SUBSCRIPTION_ID, withoutMeta } from "../../mcp/protocol/messages.ts";
import { PROGRESS, SERVER_NOTIFICATIONS } from "../../mcp/protocol/notifications.ts";
import type { Compiler, Entries } from "../compile/compiler.ts";
import { constantOf, expand, type Template } from "../expr/template.ts";
import { evaluateCondition, type Expression } from "../expression.ts";
import { nonEmpty } from "../field.ts";
import { Value } from "../value.ts";
import { isOn } from "../yaml/nodes.ts";
import { type CallContext, type CallResponse, type CallType, localReply, type WaitQuery } from "./call_type.ts";

const PREFIX = "notifications/";

export interface WaitTarget<Kind> {
  kind: Kind;
  name: Template;
  where?: Expression;
}

/** Waiting for what no server sends would always fail, and `wait_none` would always pass. */
export function assertKnownMethod(method: string, { span }: Template): void {
  if (SERVER_NOTIFICATIONS.includes(method)) return;
  const guess = SERVER_NOTIFICATIONS.includes(PREFIX + method) ? PREFIX + method : method;
  const hint = `${
    didYouMean(guess, SERVER_NOTIFICATIONS, "methods")
  } (for one of the server's own, add unchecked: true)`;
  throw usageError(`in no revision does a server send the notification "${method}"`, { span, hint });
}

function compileWait<Kind extends string>(kind: Kind, compiler: Compiler, step: Entries): WaitTarget<Kind> {
  const node = step.get(kind)!.value;
  const name = compiler.template(node, "strict");
  const method = constantOf(name);
  if (method !== undefined && !isOn(step.get("unchecked")?.value)) {
    compiler.build.catchErrors(node, () => assertKnownMethod(method, name));
  }
  compiler.build.hasWaits = true;
  const where = step.get("where");
  return { kind, name, where: where && compiler.expression(where.value, where) };
}

function responseTo(method: string, params: JsonObject): CallResponse {
  // The progress token and the subscription's id are ours: they say nothing about the server, and differ between runs.
  const { progressToken: _token, ...withoutToken } = params;
  const shown = withoutMeta(method === PROGRESS ? withoutToken : params, SUBSCRIPTION_ID);
  return { reply: localReply(params), output: Value.fromResult(shown) };
}

function queryOf({ name, where }: WaitTarget<string>, { host, variables, unchecked }: CallContext): WaitQuery {
  const method = expand(name, variables);
  if (!unchecked) assertKnownMethod(method, name);
  if (!where) return { method };
  function evaluate(params: JsonObject, signal: AbortSignal): ReturnType<typeof evaluateCondition> {
    const outcome = { ...responseTo(method, params), durationMs: 0 };
    return evaluateCondition(where!, { variables, outcome, host, signal });
  }
  return { method, where: { source: where.cel.source.trim(), evaluate } };
}

export const wait: CallType<WaitTarget<"wait">> = {
  field: nonEmpty("text", "Waits for a notification with this method (timeout, 5s). The output is its params."),
  takes: ["where", "unchecked"],
  refuses: ["retry", "respond", "allow_destructive"],
  defaultTimeoutMs: 5000,
  compile: (_node, compiler, step) => compileWait("wait", compiler, step),
  async prepare(target, context) {
    const query = queryOf(target, context);
    const listener = await context.notifications!.listen();
    return { send: async ({ timeoutMs }) => responseTo(query.method, await listener.take(query, timeoutMs!)) };
  },
};

export const waitNone: CallType<WaitTarget<"wait_none">> = {
  field: nonEmpty("text", "Fails if a notification with this method has come, or comes within timeout (500ms)."),
  takes: ["where", "unchecked"],
  refuses: [...wait.refuses!, "expect", "grab", "capture", "echo", "result", "snapshot"],
  defaultTimeoutMs: 500,
  compile: (_node, compiler, step) => compileWait("wait_none", compiler, step),
  async prepare(target, context) {
    const query = queryOf(target, context);
    const listener = await context.notifications!.listen();
    async function send({ timeoutMs }: { timeoutMs?: number }): Promise<CallResponse> {
      await listener.expectNone(query, timeoutMs!);
      return { reply: localReply({}), output: Value.fromText("", "reply") };
    }
    return { send };
  },
};
