/** JSON-RPC itself: ids, errors, notifications and batches. */
import { isObject, type JsonObject } from "../../../base/json.ts";
import { sameJson } from "../../../base/json_compare.ts";
import { ERROR_CODE, META_PREFIX } from "../../../mcp/protocol/messages.ts";
import type { Assertions } from "../assertions.ts";
import { check, forEach, UNKNOWN_NAME, UNKNOWN_NOTIFICATION } from "../check.ts";
import { Exchange, joinEvidence, NoAnswerError, orNoAnswer } from "../exchange.ts";
import { oncePerServer, type ServerUnderTest } from "../server.ts";

const ERROR_CODES = "https://www.jsonrpc.org/specification#error_object";
const REPLIES = "https://www.jsonrpc.org/specification#response_object";
const METHODS_WITH_PARAMS = { tools: "tools/call", resources: "resources/read", prompts: "prompts/get" };

export function assertSameId(assert: Assertions, exchange: Exchange): void {
  const { message, reply } = exchange;
  const request = `${exchange.method} with the id ${JSON.stringify(message.id)}`;
  const actual = reply?.id === undefined ? "no id" : `the id ${JSON.stringify(reply.id)}`;
  if (reply) assert.ok(sameJson(reply.id, message.id), exchange, `${request} got a reply with ${actual}`);
  else assert.fail(exchange, `${request} got ${exchange.outcome}`);
}

export const requestUnknownMethod = oncePerServer((server) => server.request("ocarina/no-such-method"));

/** These requests are safe to send: without a name or a URI, there is nothing that the server could run. */
const requestWithEmptyParams = oncePerServer(async (server) => {
  const exchanges: Exchange[] = [];
  for (const [capability, method] of Object.entries(METHODS_WITH_PARAMS)) {
    if (server.declares(capability)) exchanges.push(await server.request(method, {}));
  }
  return exchanges;
});

/** Sends a notification, and asserts that it gets no reply and that later requests still do. */
async function assertIgnored(server: ServerUnderTest, assert: Assertions, what: string, notification: JsonObject) {
  await server.ensureConnected();
  const receivedBefore = server.received.length;
  const method = server.harmlessMethod;
  const workedBefore = server.exchanges.findLast((exchange) => exchange.method === method)?.result;
  const sent = await server.sendRaw({ notification });
  // Two round trips give a reply time to arrive. One that arrives later still fails `reply-id`.
  const later: Exchange[] = [];
  while (later.length < 2) {
    const next = await orNoAnswer(server.request(method));
    if (next instanceof Exchange) later.push(next);
    else throw new NoAnswerError(`after ${what}, ${next.message}`, joinEvidence(sent, next.evidence), next.notes);
  }
  const requestIds = new Set(server.exchanges.flatMap(({ message }) => message.id ?? []));
  const replies = server.received.slice(receivedBefore)
    .filter(({ unmatched, value }) => unmatched && isObject(value) && !requestIds.has(value.id!));
  const evidence = joinEvidence(sent, ...replies.length > 0 ? replies : later);
  const failed = later.find(({ result }) => !result);
  if (replies.length > 0) assert.fail(evidence, `${what} got a reply`);
  else if (sent.status >= 500) assert.fail(evidence, `${what} got HTTP ${sent.status}`);
  else assert.ok(!workedBefore || !failed, evidence, `after ${what}, ${method} got ${failed?.outcome}`);
}

export const JSON_RPC = [
  check("id-string", "basic#responses", {
    must: "Accept a string as a request's id, and return it as the same string, even if it has only digits.",
    async run(server, assert) {
      for (const id of ["check-é", "70001"]) assertSameId(assert, await server.harmlessRequest({ id }));
    },
  }),
  check("id-number", "basic#responses", {
    must: "Accept an integer as a request's id, and return the same integer, even 0 or one of more than 32 bits.",
    async run(server, assert) {
      for (const id of [0, 2 ** 32 + 7]) assertSameId(assert, await server.harmlessRequest({ id }));
    },
  }),
  check("concurrent-requests", REPLIES, {
    must: "Answer each of several requests that are sent at the same time.",
    async run(server, assert) {
      await server.ensureConnected();
      const requests = [1, 2, 3].map(() => server.harmlessRequest());
      // No request may still be open when the next check begins, even if one of them throws.
      await Promise.allSettled(requests);
      for (const exchange of await Promise.all(requests)) {
        assert.ok(exchange.reply, exchange, `one of three requests at once got ${exchange.outcome}`);
      }
    },
  }),
  check("unknown-method", REPLIES, {
    must: "Answer a request for an unknown method with a JSON-RPC error.",
    async run(server, assert) {
      const exchange = await requestUnknownMethod(server);
      assert.ok(exchange.error, exchange, `an unknown method got ${exchange.outcome}`);
    },
  }),
  check("unknown-method-code", ERROR_CODES, {
    advice: "Use the code -32601 for an unknown method.",
    skipReason: "the unknown method got no error",
    async run(server, assert) {
      const exchange = await requestUnknownMethod(server);
      if (exchange.error) assert.error(exchange, "an unknown method", ERROR_CODE.methodNotFound);
    },
  }),
  check("bad-params", REPLIES, {
    must: "Answer a call, a read or a prompt that has no name or URI with an error.",
    skipReason: "the server declares no tools, resources or prompts",
    run: forEach(requestWithEmptyParams, (exchange, assert) => {
      const isRefused = exchange.error || exchange.result?.isError === true;
      assert.ok(isRefused, exchange, `${exchange.method} with empty params got ${exchange.outcome}`);
    }),
  }),
  check("bad-params-code", ERROR_CODES, {
    advice: "Use the code -32602 (or -32600) for a request whose params are not valid for its method.",
    skipReason: "no request with wrong params got an error",
    run: forEach(requestWithEmptyParams, (exchange, assert, server) => {
      if (!exchange.error && exchange.result?.isError !== true) return;
      // Without a name there is no Mcp-Name header either, which the server may notice first.
      const missesHeader = server.stateless && exchange.code === ERROR_CODE.headerMismatch;
      if (missesHeader || exchange.code === ERROR_CODE.invalidRequest) assert.pass(exchange);
      else assert.error(exchange, `${exchange.method} with empty params`, ERROR_CODE.invalidParams);
    }),
  }),
  check("notification-unanswered", "basic#notifications", {
    must: "Never answer a notification, not even an unknown one.",
    transports: ["stdio", "sse"],
    run: (server, assert) => assertIgnored(server, assert, "a notification", UNKNOWN_NOTIFICATION),
  }),
  check("cancel-ignored", "basic/utilities/cancellation#error-handling", {
    should: "Ignore a cancellation that names a finished request, an unknown one or none, and keep serving.",
    skipReason: "over Streamable HTTP this revision cancels by closing the stream",
    async run(server, assert) {
      if (server.stateless && server.transport === "http") return;
      const { message } = await server.harmlessRequest();
      const _meta = server.stateless ? { [META_PREFIX + "protocolVersion"]: server.revision } : undefined;
      const targets = { "a finished request": message.id, "an unknown request": UNKNOWN_NAME, "no request": undefined };
      for (const [target, requestId] of Object.entries(targets)) {
        const notification = { method: "notifications/cancelled", params: { requestId, _meta } };
        await assertIgnored(server, assert, `a cancellation of ${target}`, notification);
      }
    },
  }),
  check("batch", "basic#batching", {
    from: "2025-03-26",
    until: "2025-03-26",
    must: "Accept a batch: a JSON array of requests.",
    transports: ["stdio", "http"],
    async run(server, assert) {
      const id = "batched";
      const body = JSON.stringify([{ jsonrpc: "2.0", id, method: server.harmlessMethod }]);
      assert.result(await server.harmlessRequest({ id, body, mayBeRejected: true }), "a batch");
    },
  }),
];
