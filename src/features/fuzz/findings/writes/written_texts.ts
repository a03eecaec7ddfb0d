/** Follows the word in a made-up text: into prose, into a field of another name, and into a search's results. */
import { isObject } from "../../../../base/json.ts";
import { MADE_UP_WORD } from "../../../../schema/generate/values.ts";
import { type Call, isAccepted, Known, scalarsIn } from "../../call.ts";
import type { CreateDetector, ObservedRead } from "../../detector.ts";
import { isProse } from "../../inputs/harvest.ts";
import { SEARCH, wordsOf } from "../../names.ts";
import { escapePattern, patternOf } from "../../proof/patterns.ts";
import { grabOf, type Step, type Suspicion } from "../../proof/suspicion.ts";
import { itemsIn } from "../records.ts";
import { argumentsOf, isTidiedText, show, showsText, storesArguments, textsIn, writeAndRead } from "./written.ts";

const MIN_MISSES = 2;
const NO_MATCH = /^\W*(?:no|0|nothing|found (?:0|no))\b|^\s*$/i;

const hasWord = (read: Call, word: string): boolean => textsIn(read).some((text) => text.toLowerCase().includes(word));

/** A search may repeat its query, so its word in the reply shows nothing. */
function hasMatches(search: Call): boolean {
  if (isProse(search)) return !NO_MATCH.test(search.text);
  return itemsIn(search)
    ? itemsIn(search)!.items.length > 0
    : isObject(search.data) && search.found.some(({ path }) => path!.length > 1);
}

function matchCheck(search: Call): Step["fields"] {
  const list = itemsIn(search);
  if (list) return { grab: grabOf(list.path), expect: { rule: "size(output) > 0" } };
  return {
    expect: isProse(search) ? { not_matches: patternOf(search) } : { not_matches: `^${escapePattern(search.text)}$` },
  };
}

/** The name of the field in which a read shows a word. */
function fieldWith(word: string, reads: readonly ObservedRead[]): string | undefined {
  const found = reads.flatMap(({ reader, after }) => reader.role === "search" ? [] : after.found);
  return found.find(({ known, path }) => path && String(known.value).includes(word))?.known.meaning.attribute;
}

/** `isStored` where some read has shown the word in that field. */
type Written = { word: string; field: string; isStored: boolean };

/** Whether one read shows the texts that one tool puts into one field. */
type Route = { field: string; nouns: readonly string[]; shown: number; missed: number; example?: Suspicion };

export const writtenTexts: CreateDetector = ({ report }) => {
  const routes = new Map<string, Route>();
  const altered = new Map<string, Suspicion>();
  const intact = new Set<string>();

  function follow(write: Call, read: ObservedRead, { field, word, isStored }: Written): void {
    const { after, reader: { role } } = read;
    if (role === "list" || (role === "search" && !scalarsIn(after.args).includes(word))) return;
    const { name: tool, action, nouns } = write.operation;
    const by = after.operation.name;
    const route = routes.get(`${tool} ${by} ${field}`) ??
      { field: `${by} ${field}`, nouns: nouns.filter((noun) => noun !== field), shown: 0, missed: 0 };
    routes.set(`${tool} ${by} ${field}`, route);
    if (role === "search" ? hasMatches(after) : hasWord(after, word)) route.shown++;
    else if (role === "search" ? isStored || !write.isUnusual : action === "update" && !write.isUnusual) {
      route.missed++;
      const message = `${by} does not show the ${field} that this call wrote, as it does after other tools`;
      const check = role === "search" ? matchCheck(after) : { expect: { contains: word } };
      route.example ??= { kind: "write-lost", tool, message, steps: writeAndRead(write, read, check) };
    }
  }

  function compare(write: Call, reads: readonly ObservedRead[], name: string, text: string, word: string): void {
    const tool = write.operation.name;
    const key = `${tool} ${name}`;
    if (reads.some(({ after }) => showsText(after, text))) return void intact.add(key);
    const read = reads.find(({ reader, after }) => reader.role === "getter" && hasWord(after, word));
    if (!read || isTidiedText(write, name) || altered.has(key)) return;
    const output = textsIn(read.after).find((each) => each.toLowerCase().includes(word))!;
    const shown = output.slice(output.toLowerCase().indexOf(word));
    const message = `it accepts ${name}: ${show(text)}, and ${read.after.operation.name} shows ${show(shown)}`;
    const steps = writeAndRead(write, read, { expect: { contains: text.split("\n").filter(Boolean) } });
    altered.set(key, { kind: "write-altered", tool, cause: `${tool} `, message, steps });
  }

  return {
    onWrite({ write, reads: all }) {
      if (!storesArguments(write)) return;
      const reads = all.filter(({ after }) => isAccepted(after));
      for (const { name, draft, value } of argumentsOf(write.draft)) {
        const word = typeof value === "string" && !(draft instanceof Known) && MADE_UP_WORD.exec(value)?.[0];
        if (!word || SEARCH.test(wordsOf(name).join("_"))) continue;
        const field = fieldWith(word, reads);
        const written = { word, field: field ?? wordsOf(name).at(-1)!, isStored: field !== undefined };
        for (const read of reads) follow(write, read, written);
        compare(write, reads, name, value as string, word);
      }
    },

    atEnd() {
      const working = [...routes.values()].filter(({ shown }) => shown > 0);
      for (const { field, nouns, shown, missed, example } of routes.values()) {
        // The body of a comment is not the body of an issue.
        const isExpected = working.some((other) => other.field === field && other.nouns.at(-1) === nouns.at(-1));
        if (isExpected && shown === 0 && missed >= MIN_MISSES) report(example!);
      }
      for (const [key, suspicion] of altered) if (intact.has(key)) report(suspicion);
    },
  };
};
