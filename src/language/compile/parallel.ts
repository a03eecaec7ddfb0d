/** Compiles `parallel`, and refuses the uses of it that cannot mean what they seem to. */
import { lineOf } from "../../base/source.ts";
import { namesSetBy } from "../analyze/walk.ts";
import { MAX_BRANCHES } from "../branches.ts";
import type { Action, Step } from "../plan.ts";
import { isCleanup } from "../step_context.ts";
import { isOn, type Node, scalarText } from "../yaml/nodes.ts";
import type { Build, Entries } from "./compiler.ts";

function limitOf(node: Node, build: Build): number | undefined {
  const text = scalarText(node);
  if (!/^\d+$/.test(text)) return isOn(node) ? MAX_BRANCHES : undefined;
  const limit = Number(text);
  if (limit >= 1 && limit <= MAX_BRANCHES) return limit;
  return build.error(node, `parallel must be true, false, or a number from 1 to ${MAX_BRANCHES}`);
}

function checkBranches(branches: readonly Step[], build: Build): void {
  const setters = new Map<string, Step>();
  for (const branch of branches) {
    if (isCleanup(branch)) {
      const message = "in a parallel block this always would run at the same time as the other steps";
      build.error(branch.span, message, "put it beside block, where it runs after them");
    }
    for (const name of new Set(namesSetBy([branch]))) {
      const first = setters.get(name);
      if (!first) setters.set(name, branch);
      else {
        const hint = `the other is on line ${lineOf(first.span)}; give each its own variable`;
        build.error(branch.span, `two branches of a parallel block set "${name}"`, hint);
      }
    }
  }
}

/** How many of the step's branches run at a time, if it has any. */
export function compileParallel(step: Entries, action: Action, build: Build): number | undefined {
  const entry = step.get("parallel");
  const limit = entry && limitOf(entry.value, build);
  if (!entry || limit === undefined) return undefined;
  if (step.has("loop")) {
    if (action.kind !== "set") return limit;
    const message = "a set step cannot be parallel: what each item sets would end with that item";
    return build.error(entry, message, "remove parallel");
  }
  if (action.kind !== "block" || !step.has("block")) {
    return build.error(entry, "parallel needs a loop or a block", "to make one call 20 times at once, add loop: 20");
  }
  checkBranches(action.block, build);
  return limit;
}
