/**
 * Our calls ask for progress, as every step of a version 2 rondo does. Many clients do not, and a tool may forget that.
 * This repeats a call without the request, for the other detectors to look at.
 */
import { isAccepted } from "../../call.ts";
import type { CreateDetector } from "../../detector.ts";
import type { Operation } from "../../operations.ts";

export const plainCalls: CreateDetector = () => {
  const tried = new Set<Operation>();
  return {
    async probe(call, lab) {
      const { operation, draft } = call;
      if (operation.kind !== "tool" || tried.has(operation) || !isAccepted(call) || call.isUnusual) return;
      tried.add(operation);
      await lab.send({ operation, draft, isUnusual: true, lacksProgressToken: true });
    },
  };
};
