/** Checks that need the whole plan and no server. */
import type { Span } from "../../base/source.ts";
import { didYouMean } from "../../base/suggest.ts";
import { isWholeTemplate } from "../expr/template.ts";
import type { Build } from "../compile/compiler.ts";
import type { Plan, Step } from "../plan.ts";
import { inputsOf, namesRead } from "./references.ts";
import { walk } from "./walk.ts";

/** How deep motifs may include motifs. */
export const MAX_MOTIF_DEPTH = 20;

/** The message for going past {@link MAX_MOTIF_DEPTH}. */
export const TOO_MANY_MOTIFS = `motifs are nested deeper than the limit of ${MAX_MOTIF_DEPTH}`;

/** The motif steps among these that no `when` guards. */
function unguardedMotifs(steps: readonly Step[]): { plan: Plan; span: Span }[] {
  return steps.filter((step) => !step.when).flatMap(({ action, span }) => {
    if (action.kind === "block") return unguardedMotifs([...action.block, ...action.rescue, ...action.always]);
    return action.kind === "motif" ? [{ plan: action.plan, span }] : [];
  });
}

/** Finds motifs that would include themselves without end, and an `echo` on a motif that returns nothing. */
export function checkMotifs(root: Plan, build: Build): void {
  const state = new Map<Plan, "open" | "done">();
  const enter = (plan: Plan): void => {
    state.set(plan, "open");
    for (const { plan: motif, span } of unguardedMotifs(plan.steps)) {
      if (!state.has(motif)) enter(motif);
      else if (state.get(motif) === "open") {
        build.refuse(span, `${motif.source.path} includes itself with no when on the way`, "add a when that ends it");
      }
    }
    state.set(plan, "done");
  };
  enter(root);
  for (const { step: { action, echo, span } } of walk(root)) {
    if (action.kind !== "motif") continue;
    if (!state.has(action.plan)) enter(action.plan);
    if (echo && !action.plan.returns) {
      build.refuse(
        span,
        `echo has nothing to keep: ${action.plan.source.path} has no return`,
        "add return: VARIABLE to it",
      );
    }
  }
}

/** Finds steps whose server is not defined. */
export function checkServers(root: Plan, build: Build): void {
  for (const { step, server } of walk(root)) {
    if (step.server && !root.servers.has(step.server.name)) {
      const { name, span } = step.server;
      build.refuse(span, `no server "${name}" is defined`, didYouMean(name, root.servers.keys(), "servers"));
    } else if (server === undefined && step.action.kind === "call" && step.action.target.kind !== "run") {
      const hint = "add server: {command: PROGRAM, args: [...]} or server: {url: URL}, or pass --server";
      return build.refuse(step.span, "this step needs a server, and the rondo has none", hint);
    }
  }
}

/** Warns of what is legal and checks less than it seems to. */
export function warnOfSlips(root: Plan, build: Build): void {
  for (const { step: { action, echo, span } } of walk(root)) {
    if (action.kind === "motif") {
      const read = namesRead(action.plan);
      for (const name of action.with.keys()) {
        if (read.has(name)) continue;
        build.warn(
          span,
          `${action.plan.source.path} does not read "${name}"; ${didYouMean(name, inputsOf(action.plan), "inputs")}`,
        );
      }
    } else if (action.kind === "call" && echo) {
      for (const check of action.expect?.checks ?? []) {
        if (
          (check.kind === "equals" || check.kind === "contains") && isWholeTemplate(check.text) &&
          check.text.text === `{{${echo}}}`
        ) {
          build.warn(check.span, `${check.kind} always holds here: echo sets "${echo}" to this very value first`);
        }
      }
    }
  }
}
