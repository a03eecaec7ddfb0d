/** Follows a call such as `archive_note` with the one that undoes it, which must take the same thing and change it. */
import { type Call, type Input, isAccepted, isRefused } from "../../call.ts";
import { type CreateDetector, createQuota, type Lab, type ObservedRead } from "../../detector.ts";
import { MISSING, sameName, wordsOf } from "../../names.ts";
import { replyWithout } from "../../proof/suspicion.ts";
import { changesBetween } from "../changes.ts";
import { isDryRun } from "./dry_runs.ts";
import { KEEPS_THE_PAST } from "./life_cycle.ts";

const OPPOSITES: Record<string, string[]> = {
  add: ["remove"],
  archive: ["restore"],
  attach: ["detach"],
  activate: ["deactivate"],
  close: ["reopen"],
  complete: ["reopen"],
  deactivate: ["activate", "reactivate"],
  disable: ["enable"],
  enable: ["disable"],
  grant: ["revoke"],
  join: ["leave"],
  pause: ["resume"],
  resolve: ["reopen"],
  start: ["stop"],
};

/** The tool that undoes a call, with those of the call's arguments that it has too. */
function undoOf({ operation, draft }: Call, lab: Lab): Input | undefined {
  const [verb, ...rest] = wordsOf(operation.name);
  const verbs = [`un${verb}`, ...Object.hasOwn(OPPOSITES, verb) ? OPPOSITES[verb] : []];
  const undo = lab.operations.find(({ name }) => verbs.some((each) => sameName(name, [each, ...rest].join("_"))));
  if (!undo || undo.view.required.length === 0 || !undo.view.required.every((name) => draft[name] !== undefined)) {
    return undefined;
  }
  const shared = Object.entries(draft).filter(([name]) => undo.view.propertyNames.includes(name));
  return { operation: undo, draft: Object.fromEntries(shared) };
}

export const undoing: CreateDetector = ({ report }) => {
  const quota = createQuota(10);
  return {
    async probeWrite({ write, reads }, lab) {
      const input = isAccepted(write) && !write.isUnusual && !isDryRun(write) ? undoOf(write, lab) : undefined;
      const hasChanged = ({ reader, before, after }: ObservedRead): boolean =>
        reader.role !== "search" && isAccepted(before) && isAccepted(after) &&
        changesBetween(before!, after).length > 0;
      const read = reads.find(hasChanged);
      if (!input || !read || KEEPS_THE_PAST.test(read.reader.operation.name)) return;
      if (!quota(write.operation.name) || !await lab.isValid(input)) return;
      const { write: undo } = await lab.observeWrite(input);
      const tool = undo.operation.name;
      const after = await lab.read(read.reader);
      if (isRefused(undo) && MISSING.test(undo.text)) {
        const message = `it does not find what ${write.operation.name} has just taken: ${undo.text}`;
        report({ kind: "id-refused", tool, message, steps: [{ call: write }, ...replyWithout(undo).steps] });
      } else if (isAccepted(undo) && isAccepted(after) && changesBetween(read.after, after).length === 0) {
        const { grab } = changesBetween(read.before!, read.after)[0];
        const message = `it reports success, and ${after.operation.name} still shows what ${write.operation.name} did`;
        const steps = [
          { call: write },
          { call: read.after, fields: { grab, echo: "done" } },
          { call: undo },
          { call: after, fields: { grab, expect: { rule: "output != done" } } },
        ];
        report({ kind: "write-lost", tool, message, steps });
      }
    },
  };
};
