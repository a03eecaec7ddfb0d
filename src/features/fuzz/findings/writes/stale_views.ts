/** Two reads of the same things, such as a tool and a resource, of which only one shows what is written. */
import { MADE_UP_WORD, madeUpWordsIn } from "../../../../schema/generate/values.ts";
import { type Call, isAccepted } from "../../call.ts";
import { type CreateDetector, createQuota } from "../../detector.ts";
import type { Operation } from "../../operations.ts";
import type { Suspicion } from "../../proof/suspicion.ts";
import { storesArguments, textsIn } from "./written.ts";

const MIN_MISSES = 2;

const takesNothing = ({ action, view }: Operation): boolean => action === "read" && view.required.length === 0;

/** Whether the second read has every text that the first has of the server's own, so that it is no mere summary. */
function showsTheSame(first: Call, second: Call): boolean {
  const own = textsIn(first).filter((text) => /\p{L}{3}/u.test(text) && !MADE_UP_WORD.test(text));
  return own.length > 0 && own.filter((text) => second.text.includes(text)).length >= 0.5 * own.length;
}

export const staleViews: CreateDetector = ({ report }) => {
  const quota = createQuota(4);
  const changing = new Set<Operation>();
  const misses = new Map<Operation, { count: number; example: Suspicion }>();
  return {
    onCall({ operation, text }) {
      if (takesNothing(operation) && !changing.has(operation) && MADE_UP_WORD.test(text)) changing.add(operation);
    },

    async probeWrite({ write, reads }, lab) {
      const words = storesArguments(write) ? madeUpWordsIn(JSON.stringify(write.args)) : [];
      for (const { reader, after } of reads) {
        const word = words.find((each) => after.text.includes(each));
        if (!word || reader.role !== "list") continue;
        const isTwin = (other: Operation): boolean =>
          takesNothing(other) && other.nouns.at(-1) === after.operation.nouns.at(-1);
        const operation = lab.operations.find((other) => isTwin(other) && !changing.has(other));
        if (!operation || !quota(operation.name)) continue;
        const twin = await lab.send({ operation, draft: lab.draft(operation, 0) });
        if (!isAccepted(twin) || !showsTheSame(after, twin)) continue;
        const message = `${after.operation.name} shows what ${write.operation.name} wrote, and this never changes`;
        const expect = { contains: word };
        const steps = [{ call: write }, { call: after, fields: { expect } }, { call: twin, fields: { expect } }];
        const first: Suspicion = { kind: "write-lost", tool: operation.name, message, steps };
        const { count = 0, example = first } = misses.get(operation) ?? {};
        misses.set(operation, { count: count + 1, example });
      }
    },

    atEnd() {
      for (const [operation, { count, example }] of misses) {
        if (!changing.has(operation) && count >= MIN_MISSES) report(example);
      }
    },
  };
};
