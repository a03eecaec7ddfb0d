/** Tools and options that answer politely, and never work. */
import { isObject, type Json, type JsonObject } from "../../../../base/json.ts";
import {
  type Call,
  type Draft,
  type DraftObject,
  isAccepted,
  isRefused,
  Known,
  knownIn,
  type Path,
  scalarsIn,
} from "../../call.ts";
import type { CreateDetector } from "../../detector.ts";
import { FIT, fitOf, isIdentifier, meaningOf, wordsOf } from "../../names.ts";
import type { Operation } from "../../operations.ts";
import { patternOf } from "../../proof/patterns.ts";
import { replyWithout } from "../../proof/suspicion.ts";
import { isExplained } from "./error_forms.ts";

const MIN_REFUSALS = 6;
const MIN_OPTION_REFUSALS = 2;
const MAX_OPTIONS = 5000;
/** An argument in a language of its own, which we do not speak. */
const CODE = /\b(?:sql|select|expression|command|script|cron|formula|json|yaml|xml|csv|base64)\b/i;

/** Every value in some arguments, with its path and its name. */
function* leavesOf(draft: Draft | undefined, path: Path = [], name = ""): Generator<[Draft, Path, string]> {
  if (draft === undefined) return;
  if (Array.isArray(draft)) {
    for (const item of draft) yield* leavesOf(item, [...path, 0], name);
  } else if (draft instanceof Known || !isObject(draft)) yield [draft, path, name];
  else for (const [key, item] of Object.entries(draft)) yield* leavesOf(item, [...path, key], key);
}

/** Whether an error may be about a value that we made up, or took from the wrong kind of thing. */
function blamesOurGuess({ draft, text, operation }: Call, except?: Path): boolean {
  const takesCode = operation.view.required.some((name) =>
    CODE.test(`${name} ${operation.view.property(name).description}`)
  );
  if (takesCode) return true;
  const words = wordsOf(text.slice(0, 300));
  for (const [value, path, name] of leavesOf(draft)) {
    if (path.join() === except?.join()) continue;
    const wanted = meaningOf(name, operation.nouns);
    if (value instanceof Known && fitOf(wanted, value.meaning) >= FIT.likely) continue;
    if (isIdentifier(wanted) && operation.action !== "create") return true;
    const [sent = ""] = scalarsIn(value instanceof Known ? value.value : value as Json);
    if ((sent.length > 2 && text.includes(sent)) || wordsOf(name).every((word) => words.includes(word))) return true;
  }
  return false;
}

/** Whether an error names an optional argument that was not given, as in "give either title or body". */
function asksForMore({ operation, args, text }: Call): boolean {
  return operation.view.propertyNames.some((name) => args[name] === undefined && text.includes(name));
}

const namesAThing = ({ draft, text }: Call): boolean =>
  knownIn(draft).some(({ value }) => String(value).length > 1 && text.includes(String(value)));

/** As in "L1 was already returned". */
const isAboutState = (call: Call): boolean => namesAThing(call) && /\b(?:already|is|was|has|owes)\b/.test(call.text);

/** The same arguments without an option, or with the value of it that worked before. */
function without(draft: DraftObject, name: string, replacement: Json | undefined): DraftObject {
  return { ...draft, [name]: replacement };
}

type ToolRecord = {
  accepted?: JsonObject;
  hasOtherFinding?: boolean;
  refused: number;
  refusals: Map<string, { count: number; first: Call }>;
};

export const refusals: CreateDetector = ({ report }) => {
  const tools = new Map<Operation, ToolRecord>();
  /** The options that have worked, and the refusals of the others that went away without them. */
  const working = new Set<string>();
  const failing = new Map<string, { count: number; first: Call }>();
  const keyOf = (tool: string, path: Path, choice?: unknown): string =>
    `${tool} ${path.join()} ${JSON.stringify(choice)}`;

  function noteWorkingOptions({ operation, draft }: Call): void {
    if (working.size > MAX_OPTIONS) return;
    for (const [value, path] of leavesOf(draft)) {
      const view = path.reduce((at, key) => typeof key === "number" ? at.item(key) : at.property(key), operation.view);
      if (view.enum || typeof value === "boolean") working.add(keyOf(operation.name, path, value));
      for (let length = 1; length <= path.length; length++) working.add(keyOf(operation.name, path.slice(0, length)));
    }
  }

  function count(counts: ToolRecord["refusals"], key: string, call: Call): void {
    if (counts.size < MAX_OPTIONS && !counts.has(key)) counts.set(key, { count: 0, first: call });
    if (counts.has(key)) counts.get(key)!.count++;
  }

  return {
    onCall(call) {
      const { operation } = call;
      if (call.broken || (operation.kind === "resource" && !operation.definition.name)) return;
      if (!tools.has(operation)) tools.set(operation, { refused: 0, refusals: new Map() });
      const record = tools.get(operation)!;
      if (isAccepted(call)) {
        record.accepted = call.args;
        if (!call.isUnusual) noteWorkingOptions(call);
      } else if (isRefused(call) && !call.isUnusual && isExplained(call)) record.hasOtherFinding = true;
      else if (!record.accepted && isRefused(call) && !call.isUnusual) {
        record.refused++;
        if (!blamesOurGuess(call) && !asksForMore(call) && !isAboutState(call)) {
          count(record.refusals, patternOf(call), call);
        }
      }
    },

    async probe(call, lab) {
      const { option, operation, draft } = call;
      const accepted = tools.get(operation)?.accepted;
      if (!option || !accepted || !isRefused(call) || isExplained(call) || asksForMore(call)) return;
      const key = keyOf(operation.name, option.path, option.choice);
      if (working.has(key) || blamesOurGuess(call, option.choice === undefined ? undefined : option.path)) return;
      // An error that names a thing is about that thing's state, as in "WEB-3 is open, and cannot be reopened".
      if (namesAThing(call)) return;
      const name = String(option.path[0]);
      const replacement = operation.view.required.includes(name) ? accepted[name] : undefined;
      if (isAccepted(await lab.send({ operation, draft: without(draft, name, replacement) }))) {
        count(failing, key, call);
      }
    },

    atEnd() {
      const someToolWorks = tools.values().some(({ accepted }) => accepted);
      for (const [{ name: tool }, { accepted, hasOtherFinding, refused, refusals }] of tools) {
        const [commonest] = [...refusals.values()].sort((a, b) => b.count - a.count);
        if (accepted || hasOtherFinding || !someToolWorks || !commonest || commonest.count < MIN_REFUSALS) continue;
        // Where the reasons vary, the tool has rules that we did not meet.
        if (commonest.count < 0.4 * refused) continue;
        const message = `every valid call is refused, even with the server's own values: ${commonest.first.text}`;
        report({ kind: "never-works", tool, message, ...replyWithout(commonest.first), isAboutOneReply: false });
      }
      for (const [key, { count, first }] of failing) {
        if (working.has(key) || count < MIN_OPTION_REFUSALS) continue;
        const { name, choice } = first.option!;
        const option = choice === undefined ? name : `${name}: ${JSON.stringify(choice)}`;
        const tool = first.operation.name;
        const message = `a call that succeeds always fails with ${option}: ${first.text}`;
        report({
          kind: "option-fails",
          tool,
          cause: `${tool} ${name}`,
          message,
          ...replyWithout(first),
          isAboutOneReply: false,
        });
      }
    },
  };
};
