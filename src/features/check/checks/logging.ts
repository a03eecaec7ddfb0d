import { META } from "../../../mcp/protocol/messages.ts";
import { type ConformanceCheck, defineChecks, INVALID_PARAMS, WITH_SESSIONS, WITHOUT_SESSIONS } from "../check.ts";
import { receivedMessages } from "./messages.ts";

const LOG = "notifications/message";

export const LOG_LEVELS = defineChecks({ capability: "logging" }, [{
  id: "logging-set-level",
  ...WITH_SESSIONS,
  must: "Answer `logging/setLevel` with a result.",
  source: "server/utilities/logging#setting-log-level",
  async run(server, assert) {
    assert.result(await server.request("logging/setLevel", { level: "debug" }), "logging/setLevel");
  },
}, {
  id: "logging-bad-level",
  should: "Refuse a log level that does not exist with -32602.",
  source: "server/utilities/logging#error-handling",
  async run(server, assert) {
    const exchange = server.stateless
      ? await server.harmlessRequest({ meta: { [META + "logLevel"]: "loudest" } })
      : await server.request("logging/setLevel", { level: "loudest" });
    assert.error(exchange, 'the log level "loudest"', INVALID_PARAMS);
  },
}]);

export const LOG_MESSAGES: ConformanceCheck[] = [{
  id: "logging-declared",
  must: "Declare the `logging` capability before sending log messages.",
  source: "server/utilities/logging#capabilities",
  skipReason: "the server sent no log message",
  run(server, assert) {
    for (const entry of receivedMessages(server, LOG)) {
      assert.ok(server.declares("logging"), entry, "the server sent a log message, and does not declare logging");
    }
  },
}, {
  id: "logging-opt-in",
  ...WITHOUT_SESSIONS,
  capability: "logging",
  must: "Send log messages only for a request whose `_meta` has a log level.",
  source: "server/utilities/logging#per-request-log-level",
  run(server, assert) {
    for (const entry of receivedMessages(server)) {
      assert.ok(entry.value.method !== LOG, entry, "the server sent a log message that no request had asked for");
    }
  },
}];
