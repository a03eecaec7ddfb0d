/** Compiles what a file runs: the steps under `rondo`, or `tests` with their hooks. */
import { lineOf } from "../../base/source.ts";
import { HOOKS } from "../fields.ts";
import type { Hook, Plan, Step, Suite, Test } from "../plan.ts";
import { entriesOf, fieldOf, isDamaged, isOn, itemsOf, type Mapping, type Node } from "../yaml/nodes.ts";
import { type Build, type Compiler, spanOf } from "./compiler.ts";
import { compileControls, compileSteps, type Include } from "./step.ts";

/** The reason under `skip` or `known_bug`. Whoever writes `skip: false` wants the test to run. */
function reasonOf(node: Node | undefined): string | undefined {
  if (node?.kind !== "scalar") return undefined;
  return node.plain && /^(false|no|off)$/i.test(node.text) ? undefined : node.text;
}

function compileTest(node: Node, isolatesByDefault: boolean, compiler: Compiler, include: Include): Test {
  const entries = entriesOf(node);
  const nameEntry = entries.get("name")!;
  const isolate = fieldOf(node, "isolate");
  const steps = compileSteps(fieldOf(node, "steps"), compiler, include);
  const step: Step = {
    ...compileControls(entries, compiler),
    span: spanOf(nameEntry),
    start: node.start,
    end: node.end,
    name: compiler.template(nameEntry.value, "loose"),
    named: true,
    action: { kind: "block", block: steps, rescue: [], always: [] },
    ignoreErrors: false,
    reads: [],
  };
  return {
    step,
    steps,
    skip: reasonOf(fieldOf(node, "skip")),
    knownBug: reasonOf(fieldOf(node, "known_bug")),
    isolate: isolate ? isOn(isolate) : isolatesByDefault,
  };
}

function checkNamesAreUnique(tests: readonly Test[], build: Build): void {
  const firstByName = new Map<string, Step>();
  for (const { step } of tests) {
    const name = step.name.text.trim();
    const first = firstByName.get(name);
    if (first) {
      build.error(step.name.span!, `two tests are named "${name}"`, `the first is on line ${lineOf(first.span)}`);
    } else firstByName.set(name, step);
  }
}

function compileSuite(root: Mapping, compiler: Compiler, include: Include): Suite {
  const isolatesByDefault = isOn(fieldOf(fieldOf(root, "defaults"), "isolate"));
  const hookEntries = HOOKS.map((hook) => [hook, compileSteps(fieldOf(root, hook), compiler, include)]);
  const hooks = Object.fromEntries(hookEntries) as Record<Hook, Step[]>;
  const tests = itemsOf(fieldOf(root, "tests")).map((node) => compileTest(node, isolatesByDefault, compiler, include));
  checkNamesAreUnique(tests, compiler.build);
  return { tests, hooks };
}

/** A file has either `rondo` or `tests`, and only one with `tests` has what belongs to tests. */
function checkKindOfFile(root: Mapping, build: Build): void {
  const rondo = root.entries.get("rondo");
  const tests = root.entries.get("tests");
  if (rondo && tests) {
    const later = rondo.start > tests.start ? rondo : tests;
    const hint = `move the steps under ${rondo.name} into a test, or into setup`;
    build.error(later, `a file has either ${rondo.name} or tests, not both`, hint);
  }
  // In a damaged file, the missing field may be one that was already reported.
  if (tests || isDamaged(root)) return;
  const isolate = entriesOf(fieldOf(root, "defaults")).get("isolate");
  const strays = [...HOOKS.map((hook) => root.entries.get(hook)), isolate].filter((entry) => entry !== undefined);
  for (const entry of strays) build.error(entry, `${entry.name} needs tests`, "put the steps into named tests");
  if (rondo || strays.length > 0) return;
  build.error(root, 'a rondo needs "rondo" or "tests"', "rondo is a list of steps, and tests a list of named tests");
}

export function compileBody(root: Mapping, compiler: Compiler, include: Include): Pick<Plan, "steps" | "suite"> {
  checkKindOfFile(root, compiler.build);
  if (!root.entries.has("tests")) return { steps: compileSteps(fieldOf(root, "rondo"), compiler, include) };
  const suite = compileSuite(root, compiler, include);
  const { setup, before_each, after_each, teardown } = suite.hooks;
  const steps = [setup, before_each, suite.tests.map(({ step }) => step), after_each, teardown].flat();
  return { steps, suite };
}
