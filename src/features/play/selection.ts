/** Which rondos `--tags` and `--skip-tags` leave to play. */
import { usageError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { isSelected, type TagFilter } from "../../language/analyze/tags.ts";
import { allSteps } from "../../language/analyze/walk.ts";
import type { RootPlan } from "../../language/plan.ts";

/** The plans with a selected step. None is a mistake, and a tag that no step has gets a warning. */
export function selectPlans(plans: RootPlan[], filter: TagFilter, warn: (message: string) => void): RootPlan[] {
  const asked = [...filter.tags ?? [], ...filter.skipTags ?? []];
  if (asked.length === 0) return plans;
  const known = new Set(plans.flatMap((plan) => allSteps(plan).flatMap((step) => step.tags)));
  const unknown = asked.filter((tag) => !known.has(tag));
  const selected = plans.filter(({ steps }) => steps.some((step) => isSelected(step, step.tags, filter)));
  if (selected.length === 0) {
    throw usageError("the tags select no step", { hint: didYouMean(unknown[0] ?? "", known, "tags") });
  }
  for (const tag of unknown) warn(`no step has the tag "${tag}"; ${didYouMean(tag, known, "tags")}`);
  return selected;
}
