/** `max_duration`. */
import { formatDuration } from "../../base/duration.ts";
import { durationOf } from "../compile/compiler.ts";
import { nonEmpty } from "../field.ts";
import { checkFailure, type CheckType } from "./check_type.ts";

export const maxDuration: CheckType<number> = {
  field: nonEmpty("duration", "The last attempt took no longer."),
  subject: "reply",
  compile: (node) => durationOf(node),
  run(limitMs, { attempt: { durationMs } }) {
    if (durationMs <= limitMs) return [];
    const expected = `at most ${formatDuration(limitMs)}`;
    return [checkFailure("the call took too long", { expected, actual: formatDuration(durationMs) })];
  },
};
