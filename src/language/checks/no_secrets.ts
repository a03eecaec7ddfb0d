/** `no_secrets`. A failure says what leaked and where, and never shows the value. */
import type { Json } from "../../base/json.ts";
import { nonEmpty } from "../field.ts";
import { isOn } from "../yaml/nodes.ts";
import { checkFailure, type CheckType, stringsIn } from "./check_type.ts";

export const noSecrets: CheckType<boolean> = {
  field: nonEmpty("boolean", "No secret, and nothing shaped like one, came with the reply."),
  subject: "reply",
  everyAttempt: true,
  everyPage: true,
  compile: (node) => isOn(node),
  needsNotifications: () => true,
  run(_on, { attempt: { reply, output, httpStatus }, host: { redactor } }) {
    const places: [string, Json | undefined][] = [
      ["the reply", reply.result ?? reply.error],
      ["a status message of the task", reply.task?.messages],
      ["the refusal", httpStatus ? [output.text, reply.headers?.["www-authenticate"] ?? ""] : undefined],
      ["a notification", reply.notifications],
      ["a question from the server", reply.requests],
      ["the server's stderr", reply.stderr],
    ];
    return places.flatMap(([place, value]) => {
      const encoded = JSON.stringify(value ?? null);
      const leaks = [encoded, ...stringsIn(value)].flatMap((text) => redactor.leaks(text));
      if (leaks.length === 0) return [];
      const actual = redactor.maskForExport(typeof value === "string" ? value : encoded);
      const messages = new Set(leaks.map(({ what }) => `a secret leaked: ${place} contains ${what}`));
      return [...messages].map((message) => checkFailure(message, { actual, code: "secret_leaked" }));
    });
  },
};
