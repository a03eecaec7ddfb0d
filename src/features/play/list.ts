/** `play --list`: the tests that a run would play. */
import { lineOf } from "../../base/source.ts";
import { isNameSelected, selectTests } from "../../language/test_context.ts";
import { loadSelection, type SelectionOptions } from "./load_selection.ts";
import { namesOf } from "./selection.ts";

/** A file with `rondo` has no named tests, and is listed by its path alone. */
export type ListedTest = { file: string; line?: number; name?: string; skip?: string; knownBug?: string };

export async function listTests(options: SelectionOptions): Promise<ListedTest[]> {
  const { plans, rows, filter } = await loadSelection(options);
  return plans.flatMap((plan): ListedTest[] => {
    const { source, suite } = plan;
    if (!suite) return [{ file: source.path }];
    return selectTests(suite, filter).flatMap((test) => {
      const { step: { start }, skip, knownBug } = test;
      const names = namesOf(test, plan, { ...options, rows }).filter((name) => isNameSelected(test, name, filter));
      return names.map((name) => ({ file: source.path, line: lineOf({ source, start }), name, skip, knownBug }));
    });
  });
}
