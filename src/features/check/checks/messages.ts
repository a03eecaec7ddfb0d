/** What holds for every message. These checks send nothing: they read all that the others have caused. */
import { isNumber, isObject, type Json, type JsonObject, textOf, withDoubles } from "../../../base/json.ts";
import { type Check, type Observation, seen, WITHOUT_SESSIONS } from "../check.ts";
import { codeOf, type Evidence, type Exchange, isReply, metaOf, paramsOf, type Received } from "../exchange.ts";
import { messageSchemas, violations } from "../message_schemas.ts";
import type { Probe } from "../probe.ts";
import { wantSameId } from "./json_rpc.ts";

const MOST_VIOLATIONS = 100;
const CLIENT_FEATURES = ["roots/list", "sampling/createMessage", "elicitation/create"];

const isMessage = (value: Json | undefined): value is JsonObject =>
  isObject(value) && ("jsonrpc" in value || isReply(value));

/** The server's messages, or those with one method. Its refusals of what was no proper message are left out. */
export function messagesOf({ received }: Probe, method?: string): (Received & { value: JsonObject })[] {
  return received.filter((each): each is Received & { value: JsonObject } =>
    isMessage(each.value) && (method === undefined ? !each.during?.odd : each.value.method === method)
  );
}

function envelopeFault(message: JsonObject): string | false {
  const { jsonrpc, id, method, params, result, error } = message;
  if (jsonrpc !== "2.0") return 'a message lacks "jsonrpc": "2.0"';
  if (method !== undefined) {
    if (typeof method !== "string") return "a message's method is not a string";
    if (params !== undefined && !isObject(params)) return `the params of ${method} are not an object`;
    if (method.startsWith("notifications/")) return id !== undefined && `the notification ${method} has an id`;
    return id === null && `the request ${method} has the id null`;
  }
  if (result !== undefined && error !== undefined) return "a reply has both a result and an error";
  if (error === undefined) return !isObject(result) && "a reply has neither a result object nor an error";
  const whole = isObject(error) && isNumber(error.code) && Number.isInteger(Number(error.code));
  return !(whole && typeof error.message === "string") && "an error lacks an integer code or a message";
}

/** The item of a result's list that a violation is in, else the whole exchange. A long frame is shown cut short. */
function nearest(exchange: Exchange, violation: string): Evidence {
  const [, key, index] = /^(\w+)\.(\d+)/.exec(violation) ?? [], list = exchange.result![key];
  return Array.isArray(list) ? { frames: [`< (${key}.${index}) ${JSON.stringify(list[Number(index)])}`] } : exchange;
}

function progressOf(probe: Probe): Observation[] {
  const last = new Map<Json | undefined, number>();
  const order = new Map(probe.received.map((each, index) => [each.value, index]));
  const askers = new Map(probe.exchanges.map((each) => [metaOf(paramsOf(each.message)).progressToken, each]));
  return messagesOf(probe, "notifications/progress").map((each) => {
    const { progressToken: token, progress } = paramsOf(each.value), before = last.get(token) ?? -Infinity;
    const asker = token === undefined ? undefined : askers.get(token);
    if (!asker) return seen(each, `progress came for the token ${JSON.stringify(token)}, which no request had`);
    const tool = `the tool "${paramsOf(asker.message).name}"`;
    const value = isNumber(progress) ? Number(progress) : NaN;
    last.set(token, value);
    if (asker.reply && order.get(asker.reply)! < order.get(each.value)!) {
      return seen({ frames: [...asker.frames, ...each.frames] }, `${tool} reported progress after its result`);
    }
    return seen(asker, value <= before && `the progress of ${tool} did not increase`);
  });
}

/** The checks. */
export const MESSAGES: Check[] = [{
  id: "only-messages",
  level: "MUST",
  rule: "Write nothing but JSON-RPC messages to stdout or an event stream, each on one line. Logs go to stderr.",
  source: "basic/transports#stdio",
  run: ({ received, transport }) =>
    received.map((each) => {
      const place = transport === "stdio" ? "a line on stdout" : "an event or a body";
      return seen(each, !isMessage(each.value) && `${place} is no JSON-RPC message`);
    }),
}, {
  id: "envelope",
  level: "MUST",
  rule: 'Give each message `"jsonrpc": "2.0"`, each reply a result or an error, and each error a code and a message.',
  source: "basic#messages",
  run: (probe) => messagesOf(probe).map((each) => seen(each, envelopeFault(each.value))),
}, {
  id: "no-batches",
  level: "MUST",
  from: "2025-06-18",
  rule: "Send each message on its own. Only 2025-03-26 has batches.",
  source: "basic#messages",
  run: (probe) => messagesOf(probe).map((each) => seen(each, each.batched && "a message came in a JSON array")),
}, {
  id: "reply-id",
  level: "MUST",
  rule: "Send one reply for each request, with that request's id, and no other reply.",
  source: "basic#responses",
  run: (probe) => [
    ...probe.exchanges.filter(({ message, reply, odd }) => reply && !odd && message.id !== undefined).map(wantSameId),
    ...messagesOf(probe).filter(({ stray }) => stray).map((each) => seen(each, "a reply fits no open request")),
  ],
}, {
  id: "result-schema",
  level: "MUST",
  rule: "Keep every result to the revision's schema. An optional field is left out, never null.",
  source: "basic#schema",
  run({ exchanges, revision, stateless }) {
    const { results } = messageSchemas(revision);
    return exchanges.flatMap((exchange) => {
      const { message: { method }, result } = exchange, schema = results.get(String(method));
      if (!result || !schema || (stateless && (result.resultType ?? "complete") !== "complete")) return [];
      const { name, uri } = paramsOf(exchange.message), what = `${method}${name ?? uri ? ` for "${name ?? uri}"` : ""}`;
      const faults = violations(schema, withDoubles(result)).slice(0, MOST_VIOLATIONS);
      return [
        seen(exchange),
        ...faults.map((fault) => seen(nearest(exchange, fault), `in the result of ${what}, ${fault}`)),
      ];
    });
  },
}, {
  id: "notification-schema",
  level: "MUST",
  rule: "Keep every notification to the revision's schema.",
  source: "basic#schema",
  without: "the server sent no notification",
  run(probe) {
    const { notifications } = messageSchemas(probe.revision);
    return messagesOf(probe).flatMap((each) => {
      const { method, params } = each.value, schema = notifications.get(method as string);
      if (!schema) return [];
      const faults = violations(schema, params && withDoubles(params));
      return [seen(each), ...faults.map((fault) => seen(each, `in the params of ${method}, ${fault}`))];
    });
  },
}, {
  id: "client-capabilities",
  level: "SHOULD",
  mustFrom: "2025-06-18",
  rule: "Ask for roots, sampling or elicitation only where the client has declared it. `check` declares none.",
  source: "basic/lifecycle#operation",
  run: (probe) =>
    messagesOf(probe).map((each) => {
      const { result } = each.value,
        inputs = isObject(result) && isObject(result.inputRequests) && result.inputRequests;
      const asked = [each.value, ...Object.values(inputs || {}).filter(isObject)]
        .find(({ method }) => CLIENT_FEATURES.includes(method as string));
      return seen(each, asked && `the server asked for ${asked.method}, which the client did not declare`);
    }),
}, {
  id: "no-server-requests",
  level: "MUST",
  ...WITHOUT_SESSIONS,
  rule: "Send the client no request, not even a ping. Questions go in an `input_required` result.",
  source: "basic/transports/stdio#receiving-messages",
  run: (probe) =>
    messagesOf(probe).map((each) => {
      const { id, method } = each.value;
      return seen(each, id !== undefined && method !== undefined && `the server sent the request ${textOf(method)}`);
    }),
}, {
  id: "reserved-error-codes",
  level: "MUST",
  ...WITHOUT_SESSIONS,
  rule: "Use neither the retired code -32002 nor any from -32023 to -32099, which the specification keeps for itself.",
  source: "basic#error-codes",
  without: "the server sent no error",
  run: ({ exchanges }) =>
    exchanges.filter(({ error }) => error).map((exchange) => {
      const code = codeOf(exchange) ?? 0, reserved = code === -32002 || (code <= -32023 && code >= -32099);
      return seen(exchange, reserved && `${exchange.message.method} got the reserved code ${code}`);
    }),
}, {
  id: "progress",
  level: "MUST",
  rule: "Report progress under the request's own token, with a value that increases, and only until the result.",
  source: "basic/utilities/progress#behavior-requirements",
  without: "the server reported no progress",
  run: progressOf,
}];
