/** HTTP in every revision: statuses, content types and sessions. */
import { defineChecks, UNKNOWN_NOTIFICATION, UNKNOWN_REVISION, WITH_SESSIONS } from "../check.ts";
import { joinEvidence, NoAnswerError, orNoAnswer } from "../exchange.ts";
import { REVISION_HEADER, SESSION_HEADER } from "../raw_http.ts";
import { oncePerServer } from "../server.ts";

const SENDING = "basic/transports#sending-messages-to-the-server";
const STREAMABLE = { transports: ["http"], from: "2025-03-26", source: SENDING } as const;
const FOR_SESSIONS = { ...WITH_SESSIONS, source: "basic/transports#session-management" } as const;

export const openSecondSession = oncePerServer(async (server) => {
  await server.ensureConnected();
  return server.initialize(server.revision, { mayBeRejected: true });
});

export const HTTP = defineChecks(STREAMABLE, [{
  id: "http-notification",
  must: "Answer a notification with 202 and no body, or with an error status if the server cannot accept it.",
  async run(server, assert) {
    const unknown = await server.notify(UNKNOWN_NOTIFICATION);
    const initialized = server.exchanges.find(({ method, http }) => method === "notifications/initialized" && http);
    const notifications = initialized ? [initialized, unknown] : [unknown];
    for (const exchange of notifications) {
      const what = exchange === unknown ? "a notification" : exchange.method;
      if (exchange === unknown && exchange.status >= 400) assert.pass(exchange);
      else if (exchange.status === 202) assert.ok(exchange.http!.body === "", exchange, `${what} got a body`);
      else assert.status(exchange, what, 202);
    }
  },
}, {
  id: "http-bad-json",
  should: "Refuse a body that is not JSON with a 4xx status or the error -32700.",
  source: "https://www.jsonrpc.org/specification#error_object",
  async run(server, assert) {
    const exchange = await server.sendHttp({ body: '{"jsonrpc":' });
    const isRefused = exchange.isClientError || exchange.responseTexts.some((text) => text.includes("-32700"));
    assert.ok(isRefused, exchange, `a body that is not JSON got HTTP ${exchange.status}`);
  },
}, {
  id: "http-get",
  ...WITH_SESSIONS,
  must: "Answer a GET with an event stream, or with 405.",
  source: "basic/transports#listening-for-messages-from-the-server",
  async run(server, assert) {
    const exchange = await orNoAnswer(server.sendHttp({ httpMethod: "GET" }));
    if (exchange instanceof NoAnswerError) {
      if (!exchange.tolerable) throw exchange;
      // Some servers do not send a stream's headers before its first event.
      assert.warn(exchange, exchange.message);
    } else {
      const { status, type } = exchange.http!;
      const isValid = status === 405 || (status === 200 && type === "text/event-stream");
      assert.ok(isValid, exchange, `a GET got HTTP ${status}${type && ` with ${type}`}`);
    }
  },
}, {
  id: "http-version-header",
  ...WITH_SESSIONS,
  from: "2025-06-18",
  must: "Refuse a request whose `MCP-Protocol-Version` header names an unknown revision with 400.",
  source: "basic/transports#protocol-version-header",
  async run(server, assert) {
    const exchange = await server.harmlessRequest({
      headers: { [REVISION_HEADER]: UNKNOWN_REVISION },
      mayBeRejected: true,
    });
    assert.status(exchange, `a request with MCP-Protocol-Version: ${UNKNOWN_REVISION}`, 400);
  },
}, {
  id: "http-session-id",
  ...FOR_SESSIONS,
  must: "Use only visible ASCII characters in session ids, and no space.",
  skipReason: "the server gives no session id",
  run({ exchanges: [opening] }, assert) {
    const id = opening.http!.headers.get(SESSION_HEADER);
    if (id !== null) assert.ok(/^[!-~]+$/.test(id), opening, "the session id is empty, or has a forbidden character");
  },
}, {
  id: "http-session-required",
  ...FOR_SESSIONS,
  should: "Refuse a request without its session id with 400, if the server needs one.",
  skipReason: "the server gives no session id, or does not need it",
  async run(server, assert) {
    if (!server.sessionHeaders[SESSION_HEADER]) return;
    const exchange = await server.harmlessRequest({ headers: { [SESSION_HEADER]: undefined }, mayBeRejected: true });
    if (!exchange.result) assert.status(exchange, "a request without its session id", 400);
  },
}, {
  id: "http-session-ended",
  ...FOR_SESSIONS,
  must: "Answer a request in a session that has ended with 404, which tells the client to begin a new one.",
  skipReason: "the server gives no session id, or does not let clients end a session",
  async run(server, assert) {
    if (!server.sessionHeaders[SESSION_HEADER]) return;
    const opening = await openSecondSession(server);
    if (!opening.result) {
      assert.warn(opening, `a second session's initialize got ${opening.outcome}`);
      return;
    }
    const headers = await server.finishHandshake(opening);
    const deletion = await server.sendHttp({ httpMethod: "DELETE", headers });
    if (deletion.status >= 300) return;
    const late = await server.harmlessRequest({ headers, mayBeRejected: true });
    const message = `a request after its session's DELETE got HTTP ${late.status}, not 404`;
    assert.ok(late.status === 404, joinEvidence(deletion, late), message);
  },
}]);

export const EVERY_RESPONSE = defineChecks(STREAMABLE, [{
  id: "http-content-type",
  must: "Answer a request with `application/json` or `text/event-stream`.",
  run({ exchanges }, assert) {
    for (const exchange of exchanges) {
      if (exchange.id === null || exchange.options.mayBeRejected || !exchange.http || exchange.status >= 300) continue;
      const { type } = exchange.http;
      const isValid = type === "application/json" || type === "text/event-stream";
      assert.ok(isValid, exchange, `a request was answered with ${type || "no content type"}`);
    }
  },
}, {
  id: "http-error-status",
  ...WITH_SESSIONS,
  should: "Send a JSON-RPC error with the status 200: clients ignore it under any other, and 404 ends their session.",
  skipReason: "the server sent no error",
  run({ exchanges }, assert) {
    for (const exchange of exchanges) {
      if (!exchange.error || exchange.options.mayBeRejected || exchange.method === "initialize") continue;
      assert.ok(exchange.status < 400, exchange, `${exchange.method} got ${exchange.outcome}`);
    }
  },
}]);
