/** Whether a setting of one session shows in another. Only the rondo has two sessions, so every setting is suspected. */
import { textOf } from "../../../../base/json.ts";
import { STATELESS } from "../../../../mcp/protocol/messages.ts";
import type { Session } from "../../../../mcp/protocol/types.ts";
import { type Call, isAccepted } from "../../call.ts";
import type { CreateDetector } from "../../detector.ts";
import type { Operation } from "../../operations.ts";
import { SECOND_SESSION } from "../../target.ts";
import { changesBetween } from "../changes.ts";

/** Data is meant to be shared, so only a tool's own word makes a write a setting. */
const FOR_ONE_SESSION = /\b(?:this|the current|your|per)[ -](?:session|connection)\b/i;

const isSetting = ({ definition }: Operation): boolean => FOR_ONE_SESSION.test(textOf(definition.description ?? null));

/** A process on stdio has one client, and the stateless revision has no sessions. */
const hasSeveralSessions = ({ spec, discovery }: Session): boolean =>
  spec.transport !== "stdio" && discovery.protocolVersion !== STATELESS;

export const sharedSettings: CreateDetector = ({ report }) => {
  const latest = new Map<Operation, Call>();
  return {
    probeWrite({ write, reads }, lab) {
      const { operation } = write;
      if (!isAccepted(write) || !isSetting(operation) || !hasSeveralSessions(lab.session)) return;
      const earlier = latest.get(operation);
      latest.set(operation, write);
      if (earlier?.history !== write.history) return;
      for (const { before, after } of reads) {
        const [change] = before && isAccepted(before) && isAccepted(after) ? changesBetween(before, after) : [];
        if (!change) continue;
        const { grab } = change;
        const server = SECOND_SESSION;
        // The second session makes a choice of its own, since an earlier run may have left the first one's behind.
        const opening = [
          { fields: { discover: true } },
          { call: earlier, fields: { server } },
          { call: before, fields: { server, grab, echo: "own" } },
        ];
        const check = { call: after, fields: { server, grab, expect: { rule: "output == own" } } };
        const where = `${grab ?? "the output"} in ${after.operation.name}`;
        return report({
          kind: "shared-setting",
          tool: operation.name,
          message: `its description says that it is for one session, and it changes ${where} for another`,
          steps: [...opening, { call: write }, check],
          control: [...opening, check],
        });
      }
    },
  };
};
