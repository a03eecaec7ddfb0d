/** Whether a slow write goes on after it is cancelled. Only the rondo can tell, so every slow write is suspected. */
import { formatDuration } from "../../../../base/duration.ts";
import { isAccepted } from "../../call.ts";
import type { CreateDetector } from "../../detector.ts";
import type { Suspicion } from "../../proof/suspicion.ts";
import { changesBetween } from "../changes.ts";

/** A quicker call may end before its cancellation arrives. */
const MIN_DURATION_MS = 300;

export const cancellation: CreateDetector = ({ report }) => {
  /** A busy machine makes any call slow now and then. */
  const everQuick = new Set<string>();
  const suspicions = new Map<string, Suspicion>();
  return {
    onWrite({ write, reads }) {
      const { durationMs, operation: { name: tool } } = write;
      if (!isAccepted(write)) return;
      if (durationMs < MIN_DURATION_MS) everQuick.add(tool);
      if (everQuick.has(tool) || suspicions.has(tool)) return;
      for (const { before, after } of reads) {
        const [change] = before && isAccepted(before) && isAccepted(after) ? changesBetween(before, after) : [];
        if (!change) continue;
        const { grab } = change;
        const pause = (share: number): string => formatDuration(Math.round(share * durationMs));
        const watch = [
          { fields: { sleep: pause(0.25) } },
          { call: before, fields: { grab, echo: "cancelled" } },
          { fields: { sleep: pause(1) } },
          { call: after, fields: { grab, expect: { rule: "output == cancelled" } } },
        ];
        const steps = [{ call: write, fields: { cancel_after: pause(0.1) } }, ...watch];
        const message = `after it is cancelled, it still changes ${grab ?? "the output"} in ${after.operation.name}`;
        suspicions.set(tool, { kind: "not-cancelled", tool, message, steps, control: watch });
      }
    },

    atEnd() {
      for (const [tool, suspicion] of suspicions) if (!everQuick.has(tool)) report(suspicion);
    },
  };
};
