/** The one walker. It reaches every step of a plan, in blocks and motifs too, without running any. */
import type { Plan, Step } from "./plan.ts";

/** `--tags` and `--skip-tags`. */
export interface TagFilter {
  tags?: readonly string[];
  skipTags?: readonly string[];
}

/** A step with what it is handed down. */
export interface Visit {
  step: Step;
  /** The file that holds it. */
  plan: Plan;
  /** The name of its server, unless the rondo has none. */
  server?: string;
  /** Its own tags and those from above. */
  tags: readonly string[];
  /** The motif steps that lead to it, outermost first. */
  through: readonly Visit[];
  /** The blocks and motif steps that hold it, outermost first. */
  parents: readonly Step[];
}

/**
 * Yields each step before the steps inside it, in file order. A motif is entered once for each step that includes it
 * and each server and set of tags that it gets there, so the walk ends also where motifs include themselves.
 */
export function* walk(root: Plan): Generator<Visit> {
  const entered = new Map<Step, Set<string>>();
  function* steps(list: readonly Step[], above: Omit<Visit, "step">): Generator<Visit> {
    for (const step of list) {
      const tags = step.tags.length > 0 ? [...new Set([...above.tags, ...step.tags])].sort() : above.tags;
      const visit = { ...above, step, tags, server: step.server?.name ?? above.server };
      yield visit;
      const { action } = step;
      if (action.kind === "block") {
        yield* steps([...action.block, ...action.rescue, ...action.always], {
          ...visit,
          parents: [...above.parents, step],
        });
      } else if (action.kind === "motif") {
        const ways = entered.get(step) ?? entered.set(step, new Set()).get(step)!;
        if (ways.size === ways.add(JSON.stringify([visit.server, tags])).size) continue;
        const [through, parents] = [[...above.through, visit], [...above.parents, step]];
        yield* steps(action.plan.steps, { ...visit, plan: action.plan, through, parents });
      }
    }
  }
  yield* steps(root.steps, {
    plan: root,
    server: root.servers.keys().next().value,
    tags: [],
    through: [],
    parents: [],
  });
}

/** Whether `--skip-tags` leaves out a step with these tags. */
export function isSkipped(tags: readonly string[], { skipTags }: TagFilter): boolean {
  return skipTags !== undefined && tags.some((tag) => skipTags.includes(tag));
}

/** Whether `--tags` asks for a step with these tags. */
export function isWanted(tags: readonly string[], filter: TagFilter): boolean {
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
