/** The one walker. It reaches every step of a plan, in blocks and motifs too, without running any. */
import type { Plan, Step } from "../plan.ts";

/** `--tags` and `--skip-tags`. */
export interface TagFilter {
  tags?: readonly string[];
  skipTags?: readonly string[];
}

/** A step with what it is handed down. */
export interface Visit {
  step: Step;
  /** The name of its server, unless the rondo has none. */
  server?: string;
  /** Its own tags and those from above. */
  tags: readonly string[];
  /** The motif steps that lead to it, outermost first. */
  through: readonly Step[];
}

/** One of the lists of steps inside a step. */
export type Part = "block" | "rescue" | "always" | "motif";

/**
 * Goes through the steps inside a step, if it has any. `stateFor` is called as each list begins. A motif is entered
 * once for each server, set of tags and `way` that its step gets, so a walk ends also where motifs include themselves.
 */
export type Descend<State> = (stateFor: (part: Part) => State, way?: unknown) => void;

/** Shows each step to `onStep`, in file order. It may descend into a step once, several times or not at all. */
export function traverse<State>(
  root: Plan,
  start: State,
  onStep: (visit: Visit, state: State, descend: Descend<State>) => void,
): void {
  const entered = new Map<Step, Set<string>>();
  function descend(visit: Visit, stateFor: (part: Part) => State, way: unknown): void {
    const { step, server, tags } = visit, { action } = step;
    if (action.kind === "block") {
      for (const part of ["block", "rescue", "always"] as const) list(action[part], visit, stateFor(part));
    } else if (action.kind === "motif") {
      const ways = entered.get(step) ?? entered.set(step, new Set()).get(step)!;
      if (ways.size === ways.add(JSON.stringify([server, tags, way])).size) return;
      list(action.plan.steps, { server, tags, through: [...visit.through, step] }, stateFor("motif"));
    }
  }
  function list(steps: readonly Step[], above: Omit<Visit, "step">, state: State): void {
    for (const step of steps) {
      const tags = step.tags.length > 0 ? [...new Set([...above.tags, ...step.tags])].sort() : above.tags;
      const visit = { step, tags, server: step.server?.name ?? above.server, through: above.through };
      onStep(visit, state, (stateFor, way) => descend(visit, stateFor, way));
    }
  }
  list(root.steps, { server: root.servers.keys().next().value, tags: [], through: [] }, start);
}

/** Every step, each before the steps inside it. */
export function walk(root: Plan): Visit[] {
  const visits: Visit[] = [];
  traverse(root, undefined, (visit, _state, descend) => {
    visits.push(visit);
    descend(() => undefined);
  });
  return visits;
}

/** The first step that calls a server. */
export function needingServer(root: Plan): Step | undefined {
  return walk(root).find(({ step: { action } }) => action.kind === "call" && action.target.kind !== "run")?.step;
}

/** Whether `--skip-tags` leaves out a step with these tags. */
function isSkipped(tags: readonly string[], { skipTags }: TagFilter): boolean {
  return skipTags !== undefined && tags.some((tag) => skipTags.includes(tag));
}

/** Whether `--tags` asks for a step with these tags. */
function isWanted(tags: readonly string[], filter: TagFilter): boolean {
  return !filter.tags?.length || tags.some((tag) => filter.tags!.includes(tag));
}

/** Whether a filter selects a step with these tags, or a step inside it. */
export function selects(step: Step, tags: readonly string[], filter: TagFilter, entered?: Set<Plan>): boolean {
  if (isSkipped(tags, filter)) return false;
  const { action } = step;
  if (action.kind !== "block" && action.kind !== "motif") return isWanted(tags, filter);
  if (!filter.tags?.length && !filter.skipTags?.length) return true;
  const seen = entered ?? new Set();
  // Inside a step that is wanted only skipping matters, so a motif that was seen before it must be seen again.
  const [inner, fresh] = isWanted(tags, filter) && filter.tags?.length
    ? [{ skipTags: filter.skipTags }, new Set<Plan>()]
    : [filter, seen];
  if (action.kind === "motif" && fresh.size === fresh.add(action.plan).size) return false;
  const children = action.kind === "motif" ? action.plan.steps : [...action.block, ...action.always];
  return children.some((child) => selects(child, child.tags, inner, fresh));
}
