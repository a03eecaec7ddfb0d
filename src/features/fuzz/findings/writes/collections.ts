/** Whether a tool that adds to a thing keeps what it had, and one that removes a part takes that part and no other. */
import { isCollection, type Json } from "../../../../base/json.ts";
import { madeUpWordsIn } from "../../../../schema/generate/values.ts";
import { type Call, isAccepted, scalarsIn } from "../../call.ts";
import type { CreateDetector, ObservedRead } from "../../detector.ts";
import { isProse } from "../../inputs/harvest.ts";
import { isIdentifier, wordsOf } from "../../names.ts";
import { celPath, type Suspicion } from "../../proof/suspicion.ts";
import { recordIn, type ShownRecord } from "../records.ts";
import { isDryRun } from "./dry_runs.ts";
import { fold, show } from "./written.ts";

const ADDS = /^(?:add|append|prepend|attach|invite|tag|label|link)$/;
const REMOVES = /^(?:remove|detach|untag|unlabel|unlink|unassign)$/;
/** A longer list may be a window on the newest items. */
const MAX_ITEMS = 4;

type Sighting = { write: Call; read: Required<ObservedRead>; earlier: ShownRecord; record: ShownRecord };

function suspectList({ write, read, earlier, record }: Sighting, key: string, adds: boolean): Suspicion | undefined {
  const [old, now] = [earlier, record].map(({ fields }) => fields[key] ?? []);
  if (!Array.isArray(old) || !Array.isArray(now) || old.length === 0 || old.length > MAX_ITEMS) return undefined;
  const sent = scalarsIn(write.args).map(fold);
  const named = old.filter((item: Json) => !isCollection(item) && sent.includes(fold(String(item))));
  // One tool may both add and remove.
  const least = old.length - named.length;
  const size = `(${show(key)} in output && ${celPath("output", [key])} != null ? size(${
    celPath("output", [key])
  }) : 0)`;
  const tool = write.operation.name;
  function suspicion(kind: Suspicion["kind"], rule: string): Suspicion {
    const opening = { grab: earlier.grab, expect: { rule: `${size} == ${(old as Json[]).length}` } };
    const check = { grab: record.grab, expect: { rule } };
    const message = `it changes ${key} from ${show(old)} to ${show(now)}, as ${read.after.operation.name} shows`;
    const steps = [{ call: read.before, fields: opening }, { call: write, mayBeRefused: write.isUnusual }];
    return { kind, tool, message, steps: [...steps, { call: read.after, fields: check }] };
  }
  if (adds) {
    const added = now.filter((item) => !old.some((each) => show(each) === show(item)));
    const isOurs = added.length > 0 && added.every((item) => !isCollection(item) && sent.includes(fold(String(item))));
    const wanted = least + added.length;
    return isOurs && now.length < wanted ? suspicion("field-lost", `${size} >= ${wanted}`) : undefined;
  }
  if (named.length === 0 || !wordsOf(`${tool} ${Object.keys(write.args)}`).includes(wordsOf(key).at(-1)!)) {
    return undefined;
  }
  if (now.length < least) return suspicion("bystander", `${size} >= ${least}`);
  return now.length > least ? suspicion("not-deleted", `${size} <= ${least}`) : undefined;
}

/** Where the old text and the new one are in the same field, or the output is the text. */
function suspectReplacedText(write: Call, { before, after }: Required<ObservedRead>): Suspicion | undefined {
  const [word] = madeUpWordsIn(show(write.args)).filter((each) =>
    !before.text.includes(each) && after.text.includes(each)
  );
  const path = word && after.found.find(({ known }) => String(known.value).includes(word))?.path;
  const oldText = isProse(after) ? before.text : before.found.find((each) => `${each.path}` === `${path}`)?.known.value;
  const lost = madeUpWordsIn(String(oldText)).find((each) => !after.text.includes(each));
  if (!word || !lost || after.text.length > before.text.length + show(write.args).length) return undefined;
  const fields = { expect: { contains: lost } };
  return {
    kind: "field-lost",
    tool: write.operation.name,
    message: `after it, ${after.operation.name} no longer shows the earlier text`,
    steps: [{ call: before, fields }, { call: write, mayBeRefused: write.isUnusual }, { call: after, fields }],
  };
}

export const collections: CreateDetector = ({ report }) => ({
  onWrite({ write, reads, subject }) {
    const [verb] = wordsOf(write.operation.name);
    if (!isAccepted(write) || isDryRun(write) || !(ADDS.test(verb) || REMOVES.test(verb))) return;
    for (const { reader, before, after } of reads) {
      if (!before || !isAccepted(before) || !isAccepted(after)) continue;
      const read = { reader, before, after };
      if (/pend$/.test(verb) && reader.role === "getter" && reader.isExact) report(suspectReplacedText(write, read));
      const identity = subject.find((known) => isIdentifier(known.meaning) && recordIn(before, known));
      const [earlier, record] = identity ? [recordIn(before, identity), recordIn(after, identity)] : [];
      if (!earlier || !record) continue;
      for (const key of Object.keys(earlier.fields)) {
        report(suspectList({ write, read, earlier, record }, key, ADDS.test(verb)));
      }
    }
  },
});
