/** A cursor that the server never gave, and that it takes for the first page. A client would then read that page twice. */
import { isAccepted } from "../../call.ts";
import type { CreateDetector } from "../../detector.ts";
import { CURSOR } from "../../names.ts";
import { argumentLike, type Operation } from "../../operations.ts";
import { IS_REFUSED } from "../../proof/suspicion.ts";
import { hasMatches } from "../lists.ts";

const BAD_CURSOR = "no-such-cursor";

export const badCursors: CreateDetector = ({ report }) => {
  const tried = new Set<Operation>();
  return {
    async probe(call, lab) {
      const { operation, draft } = call;
      const name = operation.action === "read" ? argumentLike(operation, CURSOR) : undefined;
      if (name === undefined || call.args[name] !== undefined || tried.has(operation) || !hasMatches(call)) return;
      tried.add(operation);
      const input = { operation, draft: { ...draft, [name]: BAD_CURSOR }, isUnusual: true };
      const probe = await lab.isValid(input) ? await lab.send(input) : undefined;
      if (!isAccepted(probe) || probe!.text !== call.text) return;
      const check = { expect: { is_error: "any", rule: `${IS_REFUSED} || output != first` } };
      report({
        kind: "invalid-accepted",
        tool: operation.name,
        cause: "cursor",
        message: `with ${name}: "${BAD_CURSOR}" it returns the first page`,
        steps: [{ call, fields: { echo: "first" } }, { call: probe, fields: check }],
      });
    },
  };
};
