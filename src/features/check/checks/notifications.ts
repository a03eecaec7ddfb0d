/** Log levels, and whether the server was allowed to send each of its notifications. */
import { isNumber, type Json, type JsonObject } from "../../../base/json.ts";
import { sameJson } from "../../../base/json_compare.ts";
import { ERROR_CODE, META_PREFIX, metaOf, paramsOf } from "../../../mcp/protocol/messages.ts";
import { check, forEach, WITH_SESSIONS, withDefaults, WITHOUT_SESSIONS } from "../check.ts";
import { joinEvidence, subscriptionIdOf } from "../exchange.ts";
import type { ServerUnderTest } from "../server.ts";
import { receivedMessages } from "./messages.ts";

const LOG = "notifications/message";
const LOG_LEVEL = META_PREFIX + "logLevel";

function subscriptionRequests({ exchanges }: ServerUnderTest): JsonObject[] {
  return exchanges.filter(({ method }) => method === "subscriptions/listen").map(({ message }) => message);
}

export const LOG_LEVELS = withDefaults({ capability: "logging" }, [
  check("logging-set-level", "server/utilities/logging#setting-log-level", {
    ...WITH_SESSIONS,
    advice: "Answer `logging/setLevel` with a result: many clients send it to a server that declares `logging`.",
    run: async (server, assert) => assert.result(await server.request("logging/setLevel", { level: "debug" })),
  }),
  check("logging-bad-level", "server/utilities/logging#error-handling", {
    should: "Refuse a log level that does not exist with -32602.",
    skipReason: "the server does not have logging/setLevel",
    async run(server, assert) {
      const exchange = server.stateless
        ? await server.harmlessRequest({ meta: { [LOG_LEVEL]: "loudest" } })
        : await server.request("logging/setLevel", { level: "loudest" });
      if (!server.stateless && exchange.code === ERROR_CODE.methodNotFound) return;
      assert.error(exchange, 'the log level "loudest"', ERROR_CODE.invalidParams);
    },
  }),
]);

export const PROGRESS = check("progress", "basic/utilities/progress#behavior-requirements", {
  must: "Report progress under the request's own token, with a value that increases, and only until the result.",
  skipReason: "the server reported no progress",
  run(server, assert) {
    const positions = new Map(server.received.map(({ value }, index) => [value, index]));
    const requests = new Map(server.exchanges.map((each) => [metaOf(paramsOf(each.message)).progressToken, each]));
    const lastValues = new Map<Json | undefined, number>();
    for (const entry of receivedMessages(server, "notifications/progress")) {
      const { progressToken: token, progress } = paramsOf(entry.value);
      const request = token === undefined ? undefined : requests.get(token);
      if (!request) {
        assert.fail(entry, `progress came for the token ${JSON.stringify(token)}, which no request had`);
        continue;
      }
      const tool = `the tool "${paramsOf(request.message).name}"`;
      // A value that is not a number fails `notification-schema`. As NaN it does not fail this check too.
      const value = isNumber(progress) ? Number(progress) : NaN;
      const stalled = value <= (lastValues.get(token) ?? -Infinity);
      lastValues.set(token, value);
      const isLate = request.reply && positions.get(request.reply)! < positions.get(entry.value)!;
      if (isLate) assert.fail(joinEvidence(request, entry), `${tool} reported progress after its result`);
      else assert.ok(!stalled, request, `the progress of ${tool} did not increase`);
    }
  },
});

export const NOTIFICATIONS = [
  check("logging-declared", "server/utilities/logging#capabilities", {
    must: "Declare the `logging` capability before sending log messages.",
    skipReason: "the server sent no log message",
    run: forEach((server) => receivedMessages(server, LOG), (entry, assert, server) => {
      assert.ok(server.declares("logging"), entry, "the server sent a log message, and does not declare logging");
    }),
  }),
  check("logging-opt-in", "server/utilities/logging#per-request-log-level", {
    ...WITHOUT_SESSIONS,
    capability: "logging",
    must: "Send log messages only for a request whose `_meta` has a log level.",
    run: forEach(receivedMessages, (entry, assert) => {
      const wasAsked = entry.exchange && metaOf(paramsOf(entry.exchange.message))[LOG_LEVEL] !== undefined;
      const isAllowed = entry.value.method !== LOG || wasAsked;
      assert.ok(isAllowed, entry, "the server sent a log message that no request had asked for");
    }),
  }),
  check("list-changed", "server/tools#list-changed-notification", {
    mustFrom: "2026-07-28",
    advice: "Report that a list changed only if `listChanged` is declared, and from 2026-07-28 only on a subscription.",
    skipReason: "the server reported no change of a list",
    run(server, assert) {
      const subscriptions = subscriptionRequests(server);
      for (const name of ["tools", "resources", "prompts"]) {
        const method = `notifications/${name}/list_changed`;
        for (const entry of receivedMessages(server, method)) {
          if (server.hasFlag(name, "listChanged")) {
            const isSubscribed = subscriptions.some(({ id }) => sameJson(id, subscriptionIdOf(entry.value)));
            assert.ok(isSubscribed || !server.stateless, entry, `the server sent ${method} outside any subscription`);
          } else assert.fail(entry, `the server sent ${method}, and does not declare ${name}.listChanged`);
        }
      }
    },
  }),
  check("cancel-own", "basic/utilities/cancellation#behavior-requirements", {
    must: "Cancel only a request that the server itself sent, and from 2026-07-28 only a subscription.",
    skipReason: "the server cancelled nothing",
    run(server, assert) {
      const sentByServer = receivedMessages(server).map(({ value }) => value);
      const messages = server.stateless ? subscriptionRequests(server) : sentByServer;
      const cancellable = new Set(messages.filter(({ method }) => method).map(({ id }) => JSON.stringify(id)));
      for (const entry of receivedMessages(server, "notifications/cancelled")) {
        const id = JSON.stringify(paramsOf(entry.value).requestId ?? null);
        assert.ok(cancellable.has(id), entry, `the server cancelled the request ${id}, which it may not cancel`);
      }
    },
  }),
];
