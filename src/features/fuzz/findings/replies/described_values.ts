/** A value that a description offers among others, and that the tool alone of them calls invalid. */
import { fieldOf } from "../../../../schema/generate/field.ts";
import { isAccepted, isRefused } from "../../call.ts";
import { type CreateDetector, Evidence } from "../../detector.ts";
import { replyWithout } from "../../proof/suspicion.ts";
import { show } from "../writes/written.ts";

const MIN_CHOICES = 3;
const CALLS_IT_INVALID = /invalid|unknown|unsupported|unrecognized|must be|not (?:a )?valid/i;

export const describedValues: CreateDetector = ({ report }) => {
  /** By tool, argument and value. */
  const refusals = new Evidence(1);
  const working = new Set<string>();
  return {
    onCall(call) {
      const { operation: { name: tool, view }, args, text } = call;
      for (const [name, value] of call.broken ? [] : Object.entries(args)) {
        const field = fieldOf(view.property(name).narrowed(0), name);
        const isChoice = !field.view.enum && field.suggestions.length >= MIN_CHOICES &&
          field.suggestions.includes(value!);
        if (!isChoice || /e\.g\.|such as|example/i.test(field.view.description ?? "")) continue;
        const cause = `${tool} ${name}`;
        if (isAccepted(call)) {
          working.add(cause);
          refusals.clear(`${cause}\n${value}`);
        } else if (
          isRefused(call) && CALLS_IT_INVALID.test(text) && text.includes(name) && !/transition|\bfrom\b/.test(text)
        ) {
          const message = `its description offers ${name}: ${show(value)}, and it answers: ${text}`;
          const { steps } = replyWithout(call);
          refusals.suspect(`${cause}\n${value}`, { kind: "option-fails", tool, cause, message, steps });
        }
      }
    },

    atEnd: () => refusals.standing((key) => working.has(key.split("\n")[0])).forEach(report),
  };
};
