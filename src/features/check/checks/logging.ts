/** Log levels and log messages. */
import { META } from "../../../mcp/protocol/messages.ts";
import { type Check, INVALID_PARAMS, seen, wantError, wantResult, WITH_SESSIONS, WITHOUT_SESSIONS } from "../check.ts";
import { harmlessMethod } from "../listings.ts";
import { declares } from "../probe.ts";
import { messagesOf } from "./messages.ts";

const LOG = "notifications/message";

/** The checks that ask. */
export const LOG_LEVELS: Check[] = [{
  id: "logging-set-level",
  level: "MUST",
  ...WITH_SESSIONS,
  needs: "logging",
  rule: "Answer `logging/setLevel` with a result.",
  source: "server/utilities/logging#setting-log-level",
  run: async (probe) => [wantResult(await probe.ask("logging/setLevel", { level: "debug" }), "logging/setLevel")],
}, {
  id: "logging-bad-level",
  level: "SHOULD",
  needs: "logging",
  rule: "Refuse a log level that does not exist with -32602.",
  source: "server/utilities/logging#error-handling",
  async run(probe) {
    const asked = probe.stateless
      ? await probe.ask(harmlessMethod(probe), undefined, { meta: { [META + "logLevel"]: "loudest" } })
      : await probe.ask("logging/setLevel", { level: "loudest" });
    return [wantError(asked, 'the log level "loudest"', INVALID_PARAMS)];
  },
}];

/** The checks that read the log messages of the whole run. */
export const LOG_MESSAGES: Check[] = [{
  id: "logging-declared",
  level: "MUST",
  rule: "Declare the `logging` capability before sending log messages.",
  source: "server/utilities/logging#capabilities",
  without: "the server sent no log message",
  run: (probe) =>
    messagesOf(probe, LOG).map((each) =>
      seen(each, !declares(probe, "logging") && "the server sent a log message, and does not declare logging")
    ),
}, {
  id: "logging-opt-in",
  level: "MUST",
  ...WITHOUT_SESSIONS,
  needs: "logging",
  rule: "Send log messages only for a request whose `_meta` has a log level.",
  source: "server/utilities/logging#per-request-log-level",
  run: (probe) =>
    messagesOf(probe).map((each) =>
      seen(each, each.value.method === LOG && "the server sent a log message that no request had asked for")
    ),
}];
