/**
 * Finds a step's field that is indented too far. Inside a map whose keys are the author's own, such as `args`, it is
 * valid, and its check is never made.
 */
import type { Failure } from "../../base/errors.ts";
import type { JsonPath } from "../../base/json_compare.ts";
import { viewOf } from "../../schema/view.ts";
import { isMisplaced, type MisplacedField, misplacedWarning } from "../calls/misplaced_field.ts";
import { type Action, EXPECT, type Field, STEP } from "../fields.ts";
import { ShapeChecker } from "../shapes.ts";
import { isQuoted } from "../yaml/misreadings.ts";
import { entriesOf, type Entry, isNull, type Node, scalarText } from "../yaml/nodes.ts";
import { type Build, type Entries, spanOf } from "./compiler.ts";

/** Fields whose names are seldom those of data. */
const RARE_NAMES = new Set(
  [
    "expect",
    "grab",
    "capture",
    "respond",
    "retry",
    "timeout",
    "snapshot",
    "ignore_errors",
    "allow_destructive",
    "paginate",
  ],
);

/** Fields and checks whose names data often has. Those that only label a step, such as `name`, change no verdict. */
const COMMON_NAMES = new Set([
  ...["when", "loop", "parallel", "echo", "register", "server", "result"],
  ...Object.keys(EXPECT).filter((name) => name !== "message"),
]);

/** The fields in which another field of the step could get lost. */
const FREE_FORM_FIELDS = ["args", "list_resources", "set", "env", "result", "respond"];

const fieldNamed = (name: string): Field => STEP[name === "register" ? "echo" : name] ?? EXPECT[name];

function wouldBeValid({ name, value }: Entry): boolean {
  if (name === "expect") return isNull(value) || entriesOf(value).keys().some((key) => Object.hasOwn(EXPECT, key));
  const problems: Failure[] = [];
  new ShapeChecker(problems).check(value, fieldNamed(name).shape, name);
  // A duration may be a bare 0, as many a tool's own timeout is.
  return problems.length === 0 && scalarText(value) !== "0";
}

/** Quoting a key says that it is data, but a file in JSON has no other keys. */
const isMarkedAsData = (entry: Entry): boolean => isQuoted(entry) && !/^\s*\{/.test(entry.source.text);

/** It gives `undefined` for none, which keeps the plan of a large file small. */
export function findMisplacedFields(root: Node): MisplacedField[] | undefined {
  let found: MisplacedField[] | undefined;
  function visit(node: Node, path: JsonPath): void {
    if (node.kind === "list") node.items.forEach((item, index) => visit(item, [...path, index]));
    for (const entry of entriesOf(node).values()) {
      const { name, value } = entry;
      const isRare = RARE_NAMES.has(name);
      const isCandidate = isRare || (path.length === 0 && COMMON_NAMES.has(name));
      if (isCandidate && !isMarkedAsData(entry) && wouldBeValid(entry)) {
        found ??= [];
        found.push({ path, name, isRare, span: spanOf(entry) });
      } else if (value.kind !== "scalar") visit(value, [...path, name]);
    }
  }
  visit(root, []);
  return found;
}

/** Warns of the fields inside those of a step's maps that no schema describes. */
export function warnOfMisplacedFields(action: Action, step: Entries, build: Build): void {
  for (const parent of FREE_FORM_FIELDS) {
    const node = step.get(parent)?.value;
    const hasSchema = parent === "args" && action !== "request";
    if (!node || hasSchema) continue;
    for (const field of findMisplacedFields(node) ?? []) {
      const isForThisAction = fieldNamed(field.name).on?.includes(action) ?? true;
      if (isForThisAction && isMisplaced(field, viewOf(undefined))) {
        build.warnings.push(misplacedWarning(field, parent));
      }
    }
  }
}

/** A file's `defaults` comes after its `keys` as often as a step's `expect` comes after its `args`. */
export function warnOfMisplacedDefaults(keys: Entries, build: Build): void {
  const entry = keys.get("defaults");
  if (!entry || isMarkedAsData(entry) || !entriesOf(entry.value).has("expect")) return;
  build.warn(
    entry,
    "defaults is inside keys, so it is only a variable; move it out, or quote the key if it belongs there",
  );
}
