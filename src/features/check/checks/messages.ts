/** Rules for every message. These checks send nothing: they read what the earlier checks received. */
import { isNumber, isObject, type JsonObject, textOf, withDoubles } from "../../../base/json.ts";
import { ERROR_CODE, META_PREFIX, metaOf, paramsOf } from "../../../mcp/protocol/messages.ts";
import { check, forEach, withDefaults, WITHOUT_SESSIONS } from "../check.ts";
import type { Evidence, Exchange } from "../exchange.ts";
import { LISTS } from "../lists.ts";
import { findMismatches, messageSchemas } from "../message_schemas.ts";
import type { Received } from "../receiver.ts";
import type { ServerUnderTest } from "../server.ts";
import { declaresTasks } from "../task_runs.ts";
import { assertSameId } from "./json_rpc.ts";

const MAX_MISMATCHES = 100;
const CLIENT_FEATURES: unknown[] = ["roots/list", "sampling/createMessage", "elicitation/create"];
const CACHEABLE = ["server/discover", "resources/read", ...Object.values(LISTS).map(({ method }) => method)];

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

const exchangesWithResult = ({ exchanges }: ServerUnderTest) => exchanges.filter(({ result }) => result);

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

export const MESSAGES = [
  check("only-messages", "basic/transports#stdio", {
    must: "Write only JSON-RPC messages to stdout or an event stream, each on one line. Logs go to stderr.",
    run({ received, transport }, assert) {
      const frame = transport === "stdio" ? "a line on stdout" : "an event or a body";
      for (const entry of received) assert.ok(isMessage(entry), entry, `${frame} is not a JSON-RPC message`);
    },
  }),
  check("envelope", "basic#messages", {
    must: 'Give each message `"jsonrpc": "2.0"`, each reply a result or an error, and each error a code and a message.',
    run: forEach(receivedMessages, (entry, assert) => {
      const problem = envelopeProblem(entry.value);
      assert.none(entry, problem ? [problem] : []);
    }),
  }),
  check("no-batches", "basic#messages", {
    from: "2025-06-18",
    must: "Send each message on its own. Only 2025-03-26 has batches.",
    run: forEach(receivedMessages, (entry, assert) => {
      assert.ok(!entry.batched, entry, "a message came in a JSON array");
    }),
  }),
  check("reply-id", "basic#responses", {
    must: "Send one reply for each request, with that request's id, and no other reply.",
    run(server, assert) {
      for (const exchange of server.exchanges) {
        if (exchange.reply && exchange.id !== null && !exchange.options.mayBeRejected) assertSameId(assert, exchange);
      }
      const unmatched = receivedMessages(server).filter((entry) => entry.unmatched);
      for (const entry of unmatched) assert.fail(entry, "a reply fits no open request");
    },
  }),
  check("result-schema", "basic#schema", {
    must: "Follow the revision's schema in every result. An optional field is left out, never null.",
    run({ exchanges, revision, stateless }, assert) {
      const { results } = messageSchemas(revision);
      for (const exchange of exchanges) {
        const { method, result } = exchange;
        const schema = results.get(method);
        const { name, uri, task } = paramsOf(exchange.message);
        // A task has checks of its own.
        if (!result || !schema || task || (stateless && !exchange.isComplete)) continue;
        const where = name || uri ? `in the result of ${method} for "${name ?? uri}"` : `in the result of ${method}`;
        const mismatches = findMismatches(schema, withDoubles(result)).slice(0, MAX_MISMATCHES);
        if (mismatches.length === 0) assert.pass(exchange);
        for (const { path, text } of mismatches) assert.fail(evidenceAt(exchange, path), `${where}, ${text}`);
      }
    },
  }),
  check("notification-schema", "basic#schema", {
    must: "Follow the revision's schema in every notification.",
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
  }),
  check("client-capabilities", "basic/lifecycle#operation", {
    mustFrom: "2025-06-18",
    should: "Ask for roots, sampling or elicitation only if the client has declared it. `check` declares none.",
    run: forEach(receivedMessages, (entry, assert) => {
      const { result } = entry.value;
      const inputs = isObject(result) && isObject(result.inputRequests) ? Object.values(result.inputRequests) : [];
      const request = [entry.value, ...inputs].filter(isObject).find(({ method }) => CLIENT_FEATURES.includes(method));
      assert.ok(!request, entry, `the server asked for ${request?.method}, which the client did not declare`);
    }),
  }),
  check("no-server-requests", "basic/transports/stdio#receiving-messages", {
    ...WITHOUT_SESSIONS,
    must: "Send no request to the client, not even a ping. Questions go in an `input_required` result.",
    run: forEach(receivedMessages, (entry, assert) => {
      const { id, method } = entry.value;
      if (id === undefined || entry.kind === "reply") assert.pass(entry);
      else assert.fail(entry, `the server sent the request ${textOf(method!)}`);
    }),
  }),
  check("reserved-error-codes", "basic#error-codes", {
    ...WITHOUT_SESSIONS,
    must: "Do not use the retired code -32002, or any from -32023 to -32099, which the specification reserves.",
    skipReason: "the server sent no error",
    run: forEach(({ exchanges }) => exchanges.filter(({ error }) => error), (exchange, assert) => {
      const code = exchange.code ?? 0;
      const isReserved = code === ERROR_CODE.resourceNotFound || (code <= -32023 && code >= -32099);
      assert.ok(!isReserved, exchange, `${exchange.method} got the reserved code ${code}`);
    }),
  }),
];

export const EVERY_RESULT = withDefaults(WITHOUT_SESSIONS, [
  check("result-type", "basic#resulttype", {
    must: "Give every result a `resultType`: `complete`, `input_required` for a call, a read or a prompt, " +
      "or `task` for a call that declares tasks.",
    run: forEach(exchangesWithResult, (exchange, assert) => {
      const type = exchange.result!.resultType;
      const mayNeedInput = ["tools/call", "resources/read", "prompts/get"].includes(exchange.method);
      const mayBeTask = exchange.method === "tools/call" && declaresTasks(exchange);
      const isValid = type === "complete" || (type === "task" && mayBeTask) ||
        (type === "input_required" && mayNeedInput);
      const actual = type === undefined ? "no resultType" : `the resultType ${JSON.stringify(type)}`;
      assert.ok(isValid, exchange, `the result of ${exchange.method} has ${actual}`);
    }),
  }),
  check("server-info", "basic#meta", {
    should: "Name the server in the `_meta` of every result, under `io.modelcontextprotocol/serverInfo`.",
    run: forEach(exchangesWithResult, (exchange, assert) => {
      const serverInfo = metaOf(exchange.result)[META_PREFIX + "serverInfo"];
      assert.ok(serverInfo !== undefined, exchange, `the result of ${exchange.method} does not name the server`);
    }),
  }),
  check("cache-hints", "server/utilities/caching#cacheable-results", {
    must: "Give each discovery, list and read a `ttlMs` of 0 or more, and a `cacheScope` of `public` or `private`.",
    run: forEach(exchangesWithResult, (exchange, assert) => {
      const { method, result } = exchange;
      if (!result || result.resultType === "input_required" || !CACHEABLE.includes(method)) return;
      const hasTtl = isNumber(result.ttlMs) && Number.isInteger(Number(result.ttlMs)) && Number(result.ttlMs) >= 0;
      const hasScope = result.cacheScope === "public" || result.cacheScope === "private";
      assert.ok(hasTtl, exchange, `the result of ${method} has no ttlMs that is a whole number of 0 or more`);
      assert.ok(hasScope, exchange, `the result of ${method} has no cacheScope of public or private`);
    }),
  }),
]);
