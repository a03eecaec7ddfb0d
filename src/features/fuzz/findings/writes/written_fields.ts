/** Whether a record's fields show what a write was given for them, and keep what it was not given. */
import { isObject, type Json } from "../../../../base/json.ts";
import { sameJson } from "../../../../base/json_compare.ts";
import { MADE_UP_WORD } from "../../../../schema/generate/values.ts";
import { type Call, isAccepted, scalarsIn } from "../../call.ts";
import type { CreateDetector, ObservedRead } from "../../detector.ts";
import { sameName, wordsOf } from "../../names.ts";
import type { Step, Suspicion } from "../../proof/suspicion.ts";
import { grabOfField, identityOf, innerRecord, isBlank, keyFor, recordIn, type ShownRecord } from "../records.ts";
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
} from "./written.ts";
import { storesArguments, writeAndRead } from "./written.ts";

const PARTIAL_UPDATE = /^(?:update|edit|patch|modify|change|rename|move|assign|set)$/;
const DATE = /^\d{4}-\d\d-\d\d/;
/** Amounts are often rounded to cents. */
const ROUNDING = 0.006;
const MAX_EXAMPLES = 3;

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

function fieldCheck(record: ShownRecord, key: string, { draft, value }: Argument): Step["fields"] {
  const { grab } = record;
  if (isBlank(value)) {
    // Go leaves out a field that is blank.
    const field = `output[${show(key)}]`;
    return { grab, expect: { rule: `!(${show(key)} in output) || ${field} == null || ${field} == ${show(value)}` } };
  }
  if (!Array.isArray(value)) return { grab, expect: { json: { [key]: draft } } };
  return { grab: grabOfField(record, key), expect: { contains: scalarsIn(value) } };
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
  const isOtherType = !isBlank(shown) && (typeof shown !== typeof value || isObject([shown].flat()[0]));
  if (isOtherType) return undefined;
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
    steps: writeAndRead(write, read, fieldCheck(record, key, argument)),
  };
}

function* suspectLostFields({ write, read, earlier, record }: Sighting, given: Argument[]): Generator<Suspicion> {
  const { name: tool, view } = write.operation;
  if (!earlier || !wordsOf(tool).some((word) => PARTIAL_UPDATE.test(word))) return;
  const isAllOrdinary = !write.isUnusual && given.every(({ value }) => typeof value !== "boolean");
  for (const [key, old] of Object.entries(earlier.fields)) {
    const shown = record.fields[key];
    // `clear_due_date: true` is about the field too.
    const isNamed = given.some(({ name }) => wordsOf(key).every((word) => wordsOf(name).includes(word)));
    if (isNamed || isBlank(old) || sameJson(old, shown)) continue;
    const argument = view.propertyNames.find((name) => sameName(name, key));
    const isReset = argument !== undefined && (isBlank(shown) || sameJson(shown, view.property(argument).default));
    // Any other field may follow from one that was given, as `closed_at` does from `status`.
    const isErased = isBlank(shown) && isAllOrdinary && (Array.isArray(old) || MADE_UP_WORD.test(String(old)));
    if (!isReset && !isErased) continue;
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
  if (keyFor(record.fields, name) !== undefined) return sighting;
  const keys = Object.keys(record.fields).filter((key) => keyFor(innerRecord(record, key)?.fields ?? {}, name));
  if (keys.length !== 1) return sighting;
  return { ...sighting, record: innerRecord(record, keys[0])!, earlier: innerRecord(earlier, keys[0]) };
}

/** What one argument of one tool has shown so far. */
type ArgumentHistory = { isWrite: boolean; wasKept: boolean; wasApplied: boolean; suspicions: Suspicion[] };

export const writtenFields: CreateDetector = ({ report }) => {
  const evidence = new Map<string, ArgumentHistory>();

  function compare(whole: Sighting, argument: Argument, isShownElsewhere: boolean): void {
    const sighting = narrowedTo(argument, whole);
    const { write: { operation }, earlier, record } = sighting;
    const key = keyFor(record.fields, argument.name);
    if (key === undefined || (argument.value === null && !nullClears(operation, argument.name))) return;
    const id = `${operation.name} ${argument.name}`;
    // A field of an inner object may belong to another thing, as `owner.name` does.
    const isWrite = operation.action !== "other" && sighting === whole;
    const found = evidence.get(id) ?? { isWrite, wasKept: false, wasApplied: false, suspicions: [] };
    evidence.set(id, found);
    const old = earlier?.fields[key];
    const shown = record.fields[key];
    if (isKept(argument.value, shown)) found.wasKept ||= !sameJson(old, shown);
    else if (isApplied(argument.value, old, shown)) found.wasApplied = true;
    else {
      const suspicion = suspectField(sighting, key, argument, isShownElsewhere);
      const alike = found.suspicions.filter(({ kind }) => kind === suspicion?.kind);
      if (suspicion && alike.length < MAX_EXAMPLES) found.suspicions.push(suspicion);
    }
  }

  return {
    onWrite(observed) {
      const { write } = observed;
      const identity = storesArguments(write) && identityOf(observed);
      if (!identity) return;
      const reads = observed.reads.filter(({ after }) => isAccepted(after));
      const given = argumentsOf(write.draft);
      for (const read of reads) {
        const record = recordIn(read.after, identity);
        if (!record) continue;
        const sighting = { write, read, record, earlier: recordIn(read.before, identity) };
        for (const argument of given) {
          const { value } = argument;
          if (
            String(value) === String(identity.value) ||
            (value !== "" && fold(String(value)) === "" && !Array.isArray(value))
          ) continue;
          compare(sighting, argument, typeof value === "string" && reads.some(({ after }) => showsText(after, value)));
        }
        for (const suspicion of suspectLostFields(sighting, given)) report(suspicion);
      }
    },

    atEnd() {
      for (const { isWrite, wasKept, wasApplied, suspicions } of evidence.values()) {
        // Unless it has ever set the field, only a tool that is named for writing can be expected to.
        const expected = suspicions.filter(({ kind }) => wasKept || (isWrite && kind === "write-lost"));
        if (!wasApplied) expected.forEach(report);
      }
    },
  };
};
