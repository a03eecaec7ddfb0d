/** Rules for every message. These checks send nothing: they read what the earlier checks received. */
import { isNumber, isObject, type JsonObject, textOf, withDoubles } from "../../../base/json.ts";
import { paramsOf } from "../../../mcp/protocol/messages.ts";
import { type ConformanceCheck, RESOURCE_NOT_FOUND, WITHOUT_SESSIONS } from "../check.ts";
import type { Evidence, Exchange } from "../exchange.ts";
import { findMismatches, messageSchemas } from "../message_schemas.ts";
import type { Received } from "../receiver.ts";
import type { ServerUnderTest } from "../server.ts";
import { assertSameId } from "./json_rpc.ts";

const MAX_MISMATCHES = 100;
const CLIENT_FEATURES: unknown[] = ["roots/list", "sampling/createMessage", "elicitation/create"];

type MessageEntry = Received & { value: JsonObject };

/** An object with `jsonrpc` is meant as a message even if it is malformed, so `envelope` reports it. */
function isMessage(entry: Received): entry is MessageEntry {
  return entry.kind !== "invalid" || (isObject(entry.value) && "jsonrpc" in entry.value);
}

/** The server's messages with one method, or else all of them except the answers to our irregular requests. */
export function receivedMessages({ received }: ServerUnderTest, method?: string): MessageEntry[] {
  if (method) return received.filter(isMessage).filter(({ value }) => value.method === method);
  return received.filter(isMessage).filter(({ exchange }) => !exchange?.options.mayBeRejected);
}

function envelopeProblem({ jsonrpc, id, method, params, result, error }: JsonObject): string | undefined {
  if (jsonrpc !== "2.0") return 'a message lacks "jsonrpc": "2.0"';
  if (method !== undefined) {
    if (typeof method !== "string") return "a message's method is not a string";
    if (params !== undefined && !isObject(params)) return `the params of ${method} are not an object`;
    if (method.startsWith("notifications/") && id !== undefined) return `the notification ${method} has an id`;
    return id === null ? `the request ${method} has the id null` : undefined;
  }
  if (error === undefined) return isObject(result) ? undefined : "a reply has neither a result object nor an error";
  if (result !== undefined) return "a reply has both a result and an error";
  const hasCode = isObject(error) && isNumber(error.code) && Number.isInteger(Number(error.code));
  if (!hasCode || typeof error.message !== "string") return "an error lacks an integer code or a message";
}

/** A long frame is truncated in the report, so a mismatch inside a list shows only the item that has it. */
function evidenceAt(exchange: Exchange, [key, index]: PropertyKey[]): Evidence {
  const list = exchange.result![String(key)];
  if (!Array.isArray(list) || typeof index !== "number") return exchange;
  return { frames: [`< (${String(key)}.${index}) ${JSON.stringify(list[index])}`] };
}

export const MESSAGES: ConformanceCheck[] = [{
  id: "only-messages",
  must: "Write only JSON-RPC messages to stdout or an event stream, each on one line. Logs go to stderr.",
  source: "basic/transports#stdio",
  run({ received, transport }, assert) {
    const frame = transport === "stdio" ? "a line on stdout" : "an event or a body";
    for (const entry of received) assert.ok(isMessage(entry), entry, `${frame} is not a JSON-RPC message`);
  },
}, {
  id: "envelope",
  must: 'Give each message `"jsonrpc": "2.0"`, each reply a result or an error, and each error a code and a message.',
  source: "basic#messages",
  run(server, assert) {
    for (const entry of receivedMessages(server)) {
      const problem = envelopeProblem(entry.value);
      assert.none(entry, problem ? [problem] : []);
    }
  },
}, {
  id: "no-batches",
  from: "2025-06-18",
  must: "Send each message on its own. Only 2025-03-26 has batches.",
  source: "basic#messages",
  run(server, assert) {
    for (const entry of receivedMessages(server)) assert.ok(!entry.batched, entry, "a message came in a JSON array");
  },
}, {
  id: "reply-id",
  must: "Send one reply for each request, with that request's id, and no other reply.",
  source: "basic#responses",
  run(server, assert) {
    for (const exchange of server.exchanges) {
      if (exchange.reply && exchange.id !== null && !exchange.options.mayBeRejected) assertSameId(assert, exchange);
    }
    for (const entry of receivedMessages(server)) {
      if (entry.unmatched) assert.fail(entry, "a reply matches no open request");
    }
  },
}, {
  id: "result-schema",
  must: "Follow the revision's schema in every result. An optional field is left out, never null.",
  source: "basic#schema",
  run({ exchanges, revision, stateless }, assert) {
    const { results } = messageSchemas(revision);
    for (const exchange of exchanges) {
      const { method, result } = exchange;
      const schema = results.get(method);
      if (!result || !schema || (stateless && !exchange.isComplete)) continue;
      const { name, uri } = paramsOf(exchange.message);
      const request = name || uri ? `${method} for "${name ?? uri}"` : method;
      const mismatches = findMismatches(schema, withDoubles(result)).slice(0, MAX_MISMATCHES);
      if (mismatches.length === 0) assert.pass(exchange);
      for (const { path, text } of mismatches) {
        assert.fail(evidenceAt(exchange, path), `in the result of ${request}, ${text}`);
      }
    }
  },
}, {
  id: "notification-schema",
  must: "Follow the revision's schema in every notification.",
  source: "basic#schema",
  skipReason: "the server sent no notification",
  run(server, assert) {
    const { notifications } = messageSchemas(server.revision);
    for (const entry of receivedMessages(server)) {
      const { method, params } = entry.value;
      const schema = typeof method === "string" && notifications.get(method);
      if (!schema) continue;
      const mismatches = findMismatches(schema, params && withDoubles(params));
      assert.none(entry, mismatches.map(({ text }) => `in the params of ${method}, ${text}`));
    }
  },
}, {
  id: "client-capabilities",
  mustFrom: "2025-06-18",
  should: "Ask for roots, sampling or elicitation only if the client has declared it. `check` declares none.",
  source: "basic/lifecycle#operation",
  run(server, assert) {
    for (const entry of receivedMessages(server)) {
      const { result } = entry.value;
      const inputs = isObject(result) && isObject(result.inputRequests) ? Object.values(result.inputRequests) : [];
      const request = [entry.value, ...inputs].filter(isObject).find(({ method }) => CLIENT_FEATURES.includes(method));
      assert.ok(!request, entry, `the server asked for ${request?.method}, which the client did not declare`);
    }
  },
}, {
  id: "no-server-requests",
  ...WITHOUT_SESSIONS,
  must: "Send no request to the client, not even a ping. Questions go in an `input_required` result.",
  source: "basic/transports/stdio#receiving-messages",
  run(server, assert) {
    for (const entry of receivedMessages(server)) {
      const { id, method } = entry.value;
      if (id === undefined || entry.kind === "reply") assert.pass(entry);
      else assert.fail(entry, `the server sent the request ${textOf(method!)}`);
    }
  },
}, {
  id: "reserved-error-codes",
  ...WITHOUT_SESSIONS,
  must: "Do not use the retired code -32002, or any from -32023 to -32099, which the specification reserves.",
  source: "basic#error-codes",
  skipReason: "the server sent no error",
  run({ exchanges }, assert) {
    for (const exchange of exchanges.filter(({ error }) => error)) {
      const code = exchange.code ?? 0;
      const isReserved = code === RESOURCE_NOT_FOUND || (code <= -32023 && code >= -32099);
      assert.ok(!isReserved, exchange, `${exchange.method} got the reserved code ${code}`);
    }
  },
}];
