/**
 * Repeats an accepted write with a 0 or a `false` in place of one value, for the other detectors to read back. Servers
 * often take those for a missing value. `follow_ups.ts` does this for the plain arguments of an update.
 */
import { isObject } from "../../../../base/json.ts";
import { type DraftObject, Known } from "../../call.ts";
import { type CreateDetector, createQuota } from "../../detector.ts";
import { storesArguments } from "./written.ts";

type Blanked = { path: string[]; draft: DraftObject };

function* blankedCopies(draft: DraftObject): Generator<Blanked> {
  for (const [name, value] of Object.entries(draft)) {
    if (value === true) yield { path: [name], draft: { ...draft, [name]: false } };
    else if (typeof value === "number" && value !== 0) yield { path: [name], draft: { ...draft, [name]: 0 } };
    else if (!(value instanceof Known) && isObject(value)) {
      for (const inner of blankedCopies(value)) {
        yield { path: [name, ...inner.path], draft: { ...draft, [name]: inner.draft } };
      }
    }
  }
}

export const blanks: CreateDetector = () => {
  const quota = createQuota(3);
  return {
    async probe(call, lab) {
      const { operation } = call;
      const changesAThing = operation.action === "update" || operation.action === "other";
      if (!changesAThing || !storesArguments(call) || call.isUnusual) return;
      for (const { path, draft } of blankedCopies(call.draft)) {
        const isFollowedUp = operation.action === "update" && path.length === 1;
        if (isFollowedUp || path.some((name) => lab.givenNames.has(name))) continue;
        const input = { operation, draft, isUnusual: true };
        if (quota(`${operation.name} ${path}`) && await lab.isValid(input)) await lab.observeWrite(input);
      }
    },
  };
};
