/** Lists that leave out things which they should have. */
import type { Json } from "../../../../base/json.ts";
import { MADE_UP_WORD } from "../../../../schema/generate/values.ts";
import { type Call, isAccepted } from "../../call.ts";
import { type CreateDetector, Evidence } from "../../detector.ts";
import { hasWord, PAGE_SIZE, PAGE_START, PROSE, SEARCH, wordsOf } from "../../names.ts";
import { argumentLike, describe, type Operation } from "../../operations.ts";
import { grabOf, phrase } from "../../proof/suspicion.ts";
import { identityOf, isNewId } from "../identity.ts";
import { expectMatches, hasMatches, idKeyOf, idsOf, isWhole, listIn, ruleOnItems } from "../lists.ts";
import { recordIn } from "../records.ts";
import { TAKES_AWAY } from "./life_cycle.ts";
import { show, storesArguments } from "./written.ts";

const MIN_LISTED = 4;
const MIN_MISSING = 2;
const MIN_FULL_READS = 4;
const PLACES_IT = /^(?:parent|status|state|type|kind|folder|visibility)$/;
const ADMITS_A_LIMIT =
  /recent|latest|newest \d|\blast\b|\btop\b|up to|at most|\bmax|limit|\bfirst \d|\d+ (?:\w+ )?\w+s\b|\bnext\b|best|relevan/i;
const SAYS_THERE_IS_MORE = /"(?:total\w*|has_?[mM]ore|\w*[tT]runcated|next\w*)":/;

/** One tool's new things show in a list that takes no arguments, except after some of its calls. */
export const unlisted: CreateDetector = ({ report }) => {
  const listed = new Map<string, number>();
  const missing = new Evidence(MIN_MISSING);
  return {
    onWrite(observed) {
      const { write, reads } = observed;
      const { name: tool, action, view, nouns } = write.operation;
      const identity = action === "create" && storesArguments(write) && !write.isUnusual && identityOf(observed);
      const mayBeElsewhere = (name: string): boolean =>
        hasWord(name, PLACES_IT) || view.property(name).enum !== undefined || write.args[name] === true;
      if (!identity || !isNewId(identity, write) || Object.keys(write.args).some(mayBeElsewhere)) return;
      for (const { after } of reads) {
        const { operation, text } = after;
        const list = listIn(after);
        const isOfThem = operation.view.propertyNames.length === 0 && operation.nouns.at(-1) === nouns.at(-1);
        if (!list || !isOfThem || !isWhole(after, list)) continue;
        const key = `${tool} ${operation.name}`;
        if (text.includes(String(identity.value))) listed.set(key, (listed.get(key) ?? 0) + 1);
        else {
          const message = `${operation.name} leaves out what this call made, and shows what its other calls made`;
          const steps = [{ call: write }, { call: after, fields: { expect: { contains: phrase`${identity}` } } }];
          missing.suspect(key, { kind: "write-lost", tool, cause: key, message, steps });
        }
      }
    },

    atEnd: () => missing.standing((key) => (listed.get(key) ?? 0) >= MIN_LISTED).forEach(report),
  };
};

/** A list that stays at one round length while items come and go, and says nothing of a limit. */
export const cutLists: CreateDetector = ({ report }) => {
  const longest = new Map<Operation, number>();
  const full = new Evidence(MIN_FULL_READS);
  const keyOf = (operation: Operation, length: number | undefined): string => `${operation.name} ${length}`;
  return {
    onCall(call) {
      const length = call.operation.action === "read" ? listIn(call)?.items.length : undefined;
      if (length && length > (longest.get(call.operation) ?? 0)) longest.set(call.operation, length);
    },

    onWrite({ write, reads }) {
      if (write.operation.action === "delete" || write.isUnusual) return;
      for (const { before, after } of reads) {
        const { operation } = after;
        const [old, list] = [listIn(before), listIn(after)];
        if (!before || !old || !list || list.items.length !== old.items.length || list.items.length % 5 !== 0) continue;
        const hasPages = argumentLike(operation, PAGE_SIZE) || argumentLike(operation, PAGE_START);
        if (hasPages || ADMITS_A_LIMIT.test(describe(operation)) || SAYS_THERE_IS_MORE.test(after.text)) continue;
        const idKey = idKeyOf(list.items);
        const ids = idsOf(list.items, idKey);
        if (!idKey || idsOf(old.items, idKey).every((id) => ids.includes(id))) continue;
        const { length } = ids;
        const message = `it never returns more than ${length} items, and nothing says that it leaves out the others`;
        const grab = grabOf(list.path);
        const isLonger = ruleOnItems(list.path, (items) => `size(${items}) > ${length}`);
        const rule = phrase`reply.text.matches(${show(SAYS_THERE_IS_MORE.source)}) || ${isLonger}`;
        const steps = [
          { call: before, fields: { grab, expect: { rule: `size(output) >= ${length}` } } },
          { call: write },
          { call: after, fields: { expect: { rule } } },
        ];
        full.suspect(keyOf(operation, length), { kind: "cut-short", tool: operation.name, message, steps });
      }
    },

    atEnd() {
      const atLongest = new Set([...longest].map(([operation, length]) => keyOf(operation, length)));
      full.standing((key) => atLongest.has(key)).forEach(report);
    },
  };
};

/** A thing that leaves a list when only its texts are changed. */
export const dropOuts: CreateDetector = ({ report }) => ({
  onWrite(observed) {
    const { write, reads } = observed;
    const { name: tool, action } = write.operation;
    const identity = action === "update" && storesArguments(write) && !write.isUnusual && identityOf(observed);
    if (!identity || identity.meaning.attribute !== "id" || hasWord(tool, TAKES_AWAY)) return;
    const isText = ([name, value]: [string, Json | undefined]): boolean =>
      value === identity.value || (MADE_UP_WORD.test(String(value)) && PROSE.test(wordsOf(name).at(-1)!));
    if (!Object.entries(write.args).every(isText)) return;
    for (const { reader, before, after } of reads) {
      const list = listIn(before);
      const isGone = recordIn(before, identity) && isAccepted(after) && !recordIn(after, identity);
      if (reader.role !== "list" || !list || !isWhole(before!, list) || !isGone) continue;
      const grab = phrase`${recordIn(before, identity)!.grab ?? ""}#`;
      const fields = { grab, expect: { rule: "size(output) > 0" } };
      const message = `${show(identity.value)} is gone from ${after.operation.name} after only its text was changed`;
      report({
        kind: "write-lost",
        tool,
        message,
        steps: [{ call: before, fields }, { call: write }, { call: after, fields }],
      });
    }
  },
});

/** A thing that a search stops finding by a word which it still has. */
export const unindexed: CreateDetector = ({ report }) => ({
  onWrite({ write, reads }) {
    const { name: tool, action } = write.operation;
    const changesState = (name: string): boolean =>
      hasWord(name, PLACES_IT) || typeof write.args[name] === "boolean" && !/all/i.test(name);
    if (action !== "update" || !storesArguments(write) || hasWord(tool, TAKES_AWAY)) return;
    if (write.isUnusual || Object.keys(write.args).some(changesState)) return;
    for (const { reader, before, after } of reads) {
      if (reader.role !== "search" || !before || !hasMatches(before) || !isAccepted(after) || hasMatches(after)) {
        continue;
      }
      const word = String(after.args[argumentLike(after.operation, SEARCH)!]);
      const countIn = (read: Call | undefined): number => read?.text.split(word).length ?? 0;
      const getter = reads.find((read) =>
        read.reader.role === "getter" && countIn(read.after) > 1 && countIn(read.after) === countIn(read.before)
      );
      if (!getter) continue;
      const message = `${after.operation.name} stops finding the thing by a word that it still has`;
      const fields = expectMatches(before);
      const steps = [{ call: before, fields }, { call: write }, { call: after, fields }];
      report({ kind: "write-lost", tool, cause: `${tool} search`, message, steps });
    }
  },
});
