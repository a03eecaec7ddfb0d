/** Where a tool's own validation and its schema disagree. */
import { type Call, isAccepted, isRefused } from "../../call.ts";
import type { CreateDetector } from "../../detector.ts";
import type { Operation } from "../../operations.ts";
import { IS_REFUSED, replyWithout, type Suspicion } from "../../proof/suspicion.ts";
import { INVALID_INPUT, WRONG_SHAPE } from "./error_forms.ts";

const MIN_REFUSALS = 3;

function suspectAccepted(call: Call): Suspicion {
  const { keyword, description } = call.broken!;
  const tool = call.operation.name;
  const steps = [{ call, fields: { expect: { is_error: "any", rule: IS_REFUSED } } }];
  return {
    kind: "invalid-accepted",
    tool,
    cause: keyword,
    message: `an invalid input is accepted: ${description}`,
    steps,
  };
}

export const validation: CreateDetector = ({ report }) => {
  /** By tool: how many valid inputs it took for invalid, the first of them, and whether any passed. */
  const records = new Map<Operation, { refusals: number; first?: Call; hasPassed: boolean }>();
  return {
    onCall(call) {
      if (call.broken) return isAccepted(call) ? report(suspectAccepted(call)) : undefined;
      if (call.operation.kind !== "tool") return;
      if (!records.has(call.operation)) records.set(call.operation, { refusals: 0, hasPassed: false });
      const record = records.get(call.operation)!;
      if (!isRefused(call) || !INVALID_INPUT.test(call.text)) record.hasPassed = true;
      // Any other complaint may come from a rule of the author's that a schema cannot express.
      else if (WRONG_SHAPE.test(call.text) && !call.isLarge) {
        record.refusals++;
        record.first ??= call;
      }
    },
    atEnd() {
      for (const [{ name: tool }, { refusals, first, hasPassed }] of records) {
        if (!first) continue;
        const check = replyWithout(first, WRONG_SHAPE.source);
        const isTotal = !hasPassed && refusals >= MIN_REFUSALS;
        const what = isTotal ? `all ${refusals} valid inputs are` : "a valid input is";
        const message = `${what} refused as breaking the schema: ${first.text}`;
        report({ kind: isTotal ? "refuses-schema" : "valid-refused", tool, message, ...check });
      }
    },
  };
};
