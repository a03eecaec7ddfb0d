/** Compiles what a call and `defaults` have in common: `timeout`, `expect`, `snapshot` and `respond`. */
import type { Check } from "../checks/check_type.ts";
import { compileExpectedError } from "../checks/expected_error.ts";
import { CHECK_TYPES } from "../checks/table.ts";
import { compilePath, type Path } from "../expr/path.ts";
import { assertRemovable } from "../expr/path_remove.ts";
import type { Template } from "../expr/template.ts";
import type { Expect, Respond, SnapshotRules } from "../plan.ts";
import { entriesOf, type Entry, isDamaged, itemsOf, type Node, scalarText } from "../yaml/nodes.ts";
import { type Compiler, durationOf, type Entries, fieldOf, isOn, spanOf } from "./compiler.ts";

function compileChecks(entry: Entry, compiler: Compiler, siblings: Entries): Check[] {
  const type = CHECK_TYPES[entry.name];
  const nodes = type.takesList ? itemsOf(entry.value) : [entry.value];
  return nodes.flatMap((node) => {
    if (type.takesList && scalarText(node) === "") {
      return compiler.build.error(node, `an item of ${entry.name} is empty`) ?? [];
    }
    // A failure points at the key, unless a list has several checks under it.
    const span = spanOf(node === entry.value ? entry : node);
    return { type, expected: type.compile(node, compiler, siblings, span), span };
  });
}

export function compileExpect(entry: Entry | undefined, compiler: Compiler): Expect | undefined {
  if (!entry) return undefined;
  const entries = entriesOf(entry.value);
  if ([...entries.keys()].every((name) => name === "message") && !isDamaged(entry.value)) {
    compiler.build.error(entry, "expect has no check", "give it one, such as contains, or remove it");
  }
  const checkEntries = [...entries.values()].filter(({ name }) => name in CHECK_TYPES);
  const checks = checkEntries.flatMap((each) => compileChecks(each, compiler, entries));
  return { checks, error: compileExpectedError(entries, compiler) };
}

function compileIgnoredPath(node: Node): Path {
  const path = compilePath(scalarText(node));
  assertRemovable(path);
  return path;
}

export function compileSnapshot(entry: Entry | undefined, compiler: Compiler): SnapshotRules | false | undefined {
  if (!entry) return undefined;
  const { value } = entry;
  if (value.kind === "scalar" && !isOn(value)) return false;
  const paths = itemsOf(fieldOf(value, "ignore")).map((node) =>
    compiler.build.catchErrors(node, () => compileIgnoredPath(node))
  );
  const mask = itemsOf(fieldOf(value, "mask")).map((node) => compiler.pattern(node));
  return { ignore: paths.filter((path) => path !== undefined), mask };
}

export function compileRespond(entry: Entry | undefined, compiler: Compiler): Respond | undefined {
  if (!entry) return undefined;
  function answers<Answer>(name: string, compile: (node: Node) => Answer): Answer[] | undefined {
    const list = fieldOf(entry!.value, name);
    return list && itemsOf(list).map(compile);
  }
  function template(node: Node, name: string): Template | undefined {
    const value = fieldOf(node, name);
    return value && compiler.template(value);
  }
  const elicitation = answers("elicitation", (node) => {
    const action = fieldOf(node, "action");
    const content = fieldOf(node, "content");
    return {
      span: spanOf(node),
      action: action ? scalarText(action) : "accept",
      content: content && compiler.value(content, "argument"),
    };
  });
  const sampling = answers("sampling", (node) => ({
    span: spanOf(node),
    text: template(node, "text")!,
    model: template(node, "model"),
    stopReason: template(node, "stop_reason"),
  }));
  const roots = answers(
    "roots",
    (node) => ({ uri: template(node, "uri") ?? compiler.template(node), name: template(node, "name") }),
  );
  if (elicitation) compiler.build.capabilities.elicitation = true;
  if (sampling) compiler.build.capabilities.sampling = true;
  return { elicitation, sampling, roots };
}

/** A timeout of 0 is no timeout of its own. */
export function compileTimeout(entry: Entry | undefined): number | undefined {
  return entry && (durationOf(entry.value) || undefined);
}
