/** Whether a record's fields show what a write was given for them, and keep what it was not given. */
import { isObject, type Json } from "../../../../base/json.ts";
import { sameJson } from "../../../../base/json_compare.ts";
import { MADE_UP_WORD } from "../../../../schema/generate/values.ts";
import { type Call, isAccepted, isServersOwn, Known, knownIn, scalarsIn, valueAt } from "../../call.ts";
import type { CreateDetector, ObservedRead, ObservedWrite } from "../../detector.ts";
import { isProse } from "../../inputs/harvest.ts";
import { hasWord, isIdentifier, meaningOf, sameName, wordsOf } from "../../names.ts";
import { meaningIn, type Operation } from "../../operations.ts";
import type { Step, Suspicion } from "../../proof/suspicion.ts";
import { identityOf, partnerOf } from "../identity.ts";
import { grabOfField, innerRecord, isBlank, keyFor, recordIn, type ShownRecord } from "../records.ts";
import {
  type Argument,
  argumentsOf,
  blankKeepsValue,
  fold,
  isPreview,
  isTidiedText,
  nullClears,
  show,
  showsText,
  storesArguments,
  textsIn,
  writeAndRead,
} from "./written.ts";

const PARTIAL_UPDATE = /^(?:update|edit|patch|modify|change|rename|move|assign|set)$/;
const MASKED_VALUE = /[*•]{3}|^\W*(?:redacted|hidden|masked)\W*$/i;
/** A place in a list is kept within its length, and changes as things move. */
const PLACE_IN_LIST = /^(?:position|order|index|rank)$/;
const DATE = /^\d{4}-\d\d-\d\d/;
/** Amounts are often rounded to cents. */
const ROUNDING = 0.006;
const MAX_EXAMPLES = 8;

/** One record, as one read showed it around a write. */
type Sighting = { write: Call; read: ObservedRead; earlier?: ShownRecord; record: ShownRecord };

/** Whether a value is shown as it was sent, apart from case, spaces, rounding, a date's spelling, and what was added. */
function isKept(sent: Json, shown: Json | undefined): boolean {
  if (isBlank(sent)) return isBlank(shown);
  if (Array.isArray(sent)) {
    return Array.isArray(shown) && sent.every((item) => shown.some((each) => isKept(item, each)));
  }
  if (typeof sent === "number" && typeof shown === "number") return Math.abs(sent - shown) < ROUNDING;
  if (typeof sent !== "string" || typeof shown !== "string") return String(sent) === String(shown);
  if (!DATE.test(sent) || !DATE.test(shown)) return fold(shown).includes(fold(sent));
  return Math.abs(Date.parse(sent) - Date.parse(shown)) < 1000 || shown.startsWith(sent) || sent.startsWith(shown);
}

/** Whether the tool adds a value to the field or takes it away, as `add_stock` does with a quantity. */
function isApplied(sent: Json, old: Json | undefined, shown: Json | undefined): boolean {
  if (typeof sent !== "number" || typeof old !== "number" || sent === 0) return false;
  return Math.abs(Math.abs(Number(shown) - old) - Math.abs(sent)) < ROUNDING;
}

/** Whether another value is what a server may store on purpose: a key made of a name, or a number within its limits. */
function isTidied(write: Call, { name, value }: Argument, shown: Json | undefined): boolean {
  if (typeof value !== "number") return isTidiedText(write, name);
  return write.isUnusual === true && Number.isInteger(value) && value !== 0 && Math.abs(Number(shown)) <= 100;
}

/** Where a text has a field to itself, its line breaks count too. */
function showsWhole(read: Call, text: string): boolean {
  return isProse(read) ? showsText(read, text) : textsIn(read).some((shown) => isKept(text, shown));
}

function fieldCheck(record: ShownRecord, key: string, { draft, value }: Argument): Step["fields"] {
  const { grab } = record;
  if (isBlank(value)) {
    // Go leaves out a field that is blank.
    const field = `output[${show(key)}]`;
    return { grab, expect: { rule: `!(${show(key)} in output) || ${field} == null || ${field} == ${show(value)}` } };
  }
  if (!Array.isArray(value)) return { grab, expect: { json: { [key]: draft } } };
  // Of an object, a server may keep only the part that names it.
  const expect = value.some(isObject) ? { rule: "size(output) > 0" } : { contains: scalarsIn(value) };
  return { grab: grabOfField(record, key), expect };
}

function suspectField(
  sighting: Sighting,
  key: string,
  argument: Argument,
  isShownElsewhere: boolean,
): Suspicion | undefined {
  const { write, read, earlier, record } = sighting;
  const { name, value } = argument;
  const shown = record.fields[key];
  const isOtherType = !isBlank(shown) && (typeof shown !== typeof value || [shown, value].flat().some(isObject));
  if (isOtherType || MASKED_VALUE.test(String(shown))) return undefined;
  const isOld = earlier ? sameJson(earlier.fields[key], shown) : isBlank(shown);
  const { action } = write.operation;
  const maySetIt = action === "update" || typeof value === "boolean" || (action === "other" && value === 0);
  const isNothingAdded = isBlank(value) && !maySetIt;
  // A default may stand in for a blank value, and a list may show a preview of what the thing itself has in full.
  const mayDiffer = isBlank(value) || isShownElsewhere || isPreview(read.after, shown) ||
    isTidied(write, argument, shown);
  const isZeroIgnored = (value === 0 || value === false) && action === "create";
  if (isOld ? isNothingAdded : mayDiffer && !isZeroIgnored) return undefined;
  if (isBlank(value) && blankKeepsValue(write.operation, name)) return undefined;
  const still = isOld && earlier ? "still " : "";
  return {
    kind: isOld ? "write-lost" : "write-altered",
    tool: write.operation.name,
    cause: `${write.operation.name} ${isOld ? name : ""}`,
    message: `it accepts ${name}: ${show(value)}, and ${read.after.operation.name} ${still}shows ${show(shown)}`,
    // One of the server's own values may be reserved, and to say so is a fix too.
    steps: writeAndRead(write, read, fieldCheck(record, key, argument), knownIn(argument.draft).some(isServersOwn)),
  };
}

const namesField = ({ nouns }: Operation, key: string): boolean => sameName(nouns.at(-1) ?? "", key);

/** The field that an argument is written to. The one argument of `set_ticket_cc` goes to `cc`, whatever its name. */
function fieldFor({ operation, args }: Call, { fields }: ShownRecord, name: string): string | undefined {
  const others = Object.keys(args).filter((each) => each !== name && !isIdentifier(meaningIn(operation, each)));
  const isTheValue = wordsOf(operation.name)[0] === "set" && others.length === 0 &&
    !isIdentifier(meaningIn(operation, name));
  return keyFor(fields, name) ??
    (isTheValue ? Object.keys(fields).find((key) => namesField(operation, key)) : undefined);
}

/** Whether the value has gone to another record of the same reply, such as a new part of the thing. */
function wentElsewhere({ before, after }: ObservedRead, key: string, value: Json): boolean {
  const countIn = (read: Call | undefined): number =>
    read?.found.filter(({ known, path }) => known.value === value && path?.at(-1) === key).length ?? 0;
  return before !== undefined && countIn(after) > countIn(before);
}

function* suspectLostFields({ write, read, earlier, record }: Sighting, given: Argument[]): Generator<Suspicion> {
  const { name: tool, view } = write.operation;
  if (!earlier || !wordsOf(tool).some((word) => PARTIAL_UPDATE.test(word))) return;
  const isAllOrdinary = !write.isUnusual && given.every(({ value }) => typeof value !== "boolean");
  for (const [key, old] of Object.entries(earlier.fields)) {
    const shown = record.fields[key];
    // `clear_due_date: true` is about the field too.
    const isNamed = given.some(({ name }) => wordsOf(key).every((word) => wordsOf(name).includes(word)));
    if (isNamed || namesField(write.operation, key) || isBlank(old) || sameJson(old, shown)) continue;
    const argument = view.propertyNames.find((name) => sameName(name, key));
    const isReset = argument !== undefined && (isBlank(shown) || sameJson(shown, view.property(argument).default));
    // Any other field may follow from one that was given, as `closed_at` does from `status`.
    const isErased = isBlank(shown) && isAllOrdinary && (Array.isArray(old) || MADE_UP_WORD.test(String(old)));
    const isReassigned = argument !== undefined && isAllOrdinary && meaningOf(key, []).attribute === "id";
    if (PLACE_IN_LIST.test(key) || !(isReset || isErased || isReassigned)) continue;
    const has = `${show(key)} in output`;
    const rule = `${has} && output[${show(key)}] == before[${show(key)}]`;
    yield {
      kind: "field-lost",
      tool,
      message: `a call without ${key} changes it from ${show(old)} to ${
        show(shown)
      }, as ${read.after.operation.name} shows`,
      steps: [
        { call: read.before, fields: { grab: earlier.grab, echo: "before", expect: { rule: has } } },
        { call: write },
        { call: read.after, fields: { grab: record.grab, expect: { rule } } },
      ],
    };
  }
}

/** The same sighting, of the one object inside the record that has the argument's field, if the record itself lacks it. */
function narrowedTo({ name }: Argument, sighting: Sighting): Sighting {
  const { record, earlier } = sighting;
  if (fieldFor(sighting.write, record, name) !== undefined) return sighting;
  const keys = Object.keys(record.fields).filter((key) => keyFor(innerRecord(record, key)?.fields ?? {}, name));
  if (keys.length !== 1) return sighting;
  return { ...sighting, record: innerRecord(record, keys[0])!, earlier: innerRecord(earlier, keys[0]) };
}

/** Whether no server would change this value on purpose: an ordinary date or choice, or one that another argument's has replaced. */
function needsNoConversion(write: Call, { name, value }: Argument, shown: Json | undefined): boolean {
  const isSwapped = MADE_UP_WORD.test(String(shown)) && Object.values(write.args).includes(shown);
  const isChoice = write.operation.view.property(name).enum?.includes(shown!) ?? typeof value === "boolean";
  const isDate = DATE.test(String(value)) && DATE.test(String(shown));
  return !write.isUnusual && (isSwapped || isChoice || isDate);
}

/** A name may take other arguments to tell its thing apart, as that of a DNS record takes the zone and the type. */
function isOtherOfThatName({ operation, args }: Call, identity: Known, { fields }: ShownRecord): boolean {
  const { required } = operation.view;
  const differs = (name: string): boolean => typeof fields[name] === "string" && fields[name] !== args[name];
  return identity.meaning.attribute === "name" && required.length > 2 && required.some(differs);
}

/** Whether a write's reply shows the thing with the new value, whatever the tool is called. */
const isClaimed = ({ data }: Call, key: string, value: Json): boolean =>
  valueAt(data, ["id"]) !== undefined && sameJson(valueAt(data, [key]), value);

/** What one argument of one tool has shown so far. */
type ArgumentHistory = {
  isWrite: boolean;
  wasKept: boolean;
  wasApplied: boolean;
  isExact: boolean;
  suspicions: Suspicion[];
};

export const writtenFields: CreateDetector = ({ report }) => {
  const evidence = new Map<string, ArgumentHistory>();

  function compare(whole: Sighting, argument: Argument, isShownElsewhere: boolean): void {
    const sighting = narrowedTo(argument, whole);
    const { write: { operation }, earlier, record } = sighting;
    const key = fieldFor(whole.write, record, argument.name);
    if (key === undefined || (argument.value === null && !nullClears(operation, argument.name))) return;
    const id = `${operation.name} ${argument.name}`;
    // A field of an inner object may belong to another thing, as `owner.name` does.
    const isWrite = (operation.action !== "other" || hasWord(operation.name, /^attach$/)) && sighting === whole;
    const found = evidence.get(id) ?? { isWrite, wasKept: false, wasApplied: false, isExact: false, suspicions: [] };
    evidence.set(id, found);
    found.isWrite ||= sighting === whole && isClaimed(whole.write, key, argument.value);
    const old = earlier?.fields[key];
    const shown = record.fields[key];
    if (isKept(argument.value, shown)) found.wasKept ||= !sameJson(old, shown);
    else if (isApplied(argument.value, old, shown)) found.wasApplied = true;
    else if (!wentElsewhere(sighting.read, key, argument.value)) {
      const suspicion = suspectField(sighting, key, argument, isShownElsewhere);
      found.isExact ||= suspicion !== undefined && needsNoConversion(sighting.write, argument, shown);
      const alike = found.suspicions.filter(({ kind }) => kind === suspicion?.kind);
      if (suspicion && alike.length < MAX_EXAMPLES) found.suspicions.push(suspicion);
    }
  }

  function compareAll(observed: ObservedWrite, identity: Known): void {
    const { write } = observed;
    const reads = observed.reads.filter(({ after }) => isAccepted(after));
    const given = argumentsOf(write.draft);
    for (const read of reads) {
      const record = recordIn(read.after, identity);
      if (!record) continue;
      if (isOtherOfThatName(write, identity, record)) continue;
      const sighting = { write, read, record, earlier: recordIn(read.before, identity) };
      for (const argument of given) {
        const { name, value } = argument;
        // The zone's `name` is not the one that `set_record(zone, name)` is given.
        const isTheIdentity = [value, record.fields[name]].some((each) => String(each) === String(identity.value));
        const isOnlySpaces = typeof value === "string" && value !== "" && fold(value) === "";
        if (isTheIdentity || isOnlySpaces || PLACE_IN_LIST.test(name)) continue;
        compare(sighting, argument, typeof value === "string" && reads.some(({ after }) => showsWhole(after, value)));
      }
      for (const suspicion of suspectLostFields(sighting, given)) report(suspicion);
    }
  }

  return {
    onWrite(observed) {
      const identity = storesArguments(observed.write) && identityOf(observed);
      if (!identity) return;
      compareAll(observed, identity);
      const partner = partnerOf(observed, identity);
      if (partner) compareAll(observed, partner);
    },

    atEnd() {
      for (const { isWrite, wasKept, wasApplied, isExact, suspicions } of evidence.values()) {
        // Unless it has ever set the field, only a tool that is named for writing can be expected to.
        const expected = suspicions.filter(({ kind }) => wasKept || (isWrite && (kind === "write-lost" || isExact)));
        if (!wasApplied) expected.forEach(report);
      }
    },
  };
};
