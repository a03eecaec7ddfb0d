/** Which steps `--tags` and `--skip-tags` select. */
import type { Plan, Step } from "../plan.ts";

export type TagFilter = { tags?: readonly string[]; skipTags?: readonly string[] };

const hasAny = (tags: readonly string[], wanted: readonly string[]) => tags.some((tag) => wanted.includes(tag));

/** Whether a filter selects a step with these tags, or a step inside it. `seen` ends the search in a recursive motif. */
export function isSelected(step: Step, tags: readonly string[], filter: TagFilter, seen?: Set<Plan>): boolean {
  if (!filter.tags?.length && !filter.skipTags?.length) return true;
  const { tags: wanted = [], skipTags = [] } = filter;
  if (hasAny(tags, skipTags)) return false;
  const { action } = step;
  if (action.kind !== "block" && action.kind !== "motif") return wanted.length === 0 || hasAny(tags, wanted);
  // Inside a wanted step only skipping matters, so a motif that was searched before has to be searched again.
  if (hasAny(tags, wanted)) return isSelected(step, tags, { skipTags });
  const motifs = seen ?? new Set<Plan>();
  if (action.kind === "motif") {
    if (motifs.has(action.plan)) return false;
    motifs.add(action.plan);
  }
  const children = action.kind === "motif" ? action.plan.steps : [...action.block, ...action.always];
  return children.some((child) => isSelected(child, child.tags, filter, motifs));
}
