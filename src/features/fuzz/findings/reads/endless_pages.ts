/** A list whose last page leads to itself. */
import { sameJson } from "../../../../base/json_compare.ts";
import { type Call, valueAt } from "../../call.ts";
import type { Lab } from "../../detector.ts";
import { celPath, grabOf, phrase, type Suspicion } from "../../proof/suspicion.ts";
import { findField, itemsAt, listIn } from "../lists.ts";

/** A page that has room for more, and a cursor that leads to the same items again. A client would never stop. */
export async function suspectEndless(large: Call, startArgument: string, lab: Lab): Promise<Suspicion | undefined> {
  const { operation, draft } = large;
  const list = listIn(large)!;
  const cursorPath = list.path.length > 0 ? findField(large.data, /^next_/) : undefined;
  const cursor = cursorPath && valueAt(large.data, cursorPath);
  const input = { operation, draft: { ...draft, [startArgument]: cursor } };
  if (!cursor || !await lab.isValid(input)) return undefined;
  const next = await lab.send(input);
  if (!sameJson(itemsAt(next, list.path), list.items) || valueAt(next.data, cursorPath) !== cursor) return undefined;
  const field = celPath("page", cursorPath);
  const hasCursor = `has(${field}) && ${field} != null && string(${field}) != ""`;
  const again = {
    when: hasCursor,
    tool: operation.name,
    args: { ...draft, [startArgument]: phrase`{{page.${grabOf(cursorPath)!}}}` },
    expect: { rule: "output != page" },
  };
  const message = `the cursor ${JSON.stringify(cursor)} leads to the same page again, so the pages never end`;
  return {
    kind: "paging",
    tool: operation.name,
    message,
    steps: [{ call: large, fields: { echo: "page" } }, { fields: again }],
  };
}
