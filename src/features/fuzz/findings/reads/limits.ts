/** Whether a list keeps to its limit, and a short page is the start of a long one. */
import { type Call, shapeOf } from "../../call.ts";
import { type CreateDetector, createQuota, type Lab } from "../../detector.ts";
import { PAGE_SIZE } from "../../names.ts";
import { argumentLike, largestPage } from "../../operations.ts";
import { grabOf, type Step, type Suspicion } from "../../proof/suspicion.ts";
import { grabOfIds, idKeyOf, idsOf, itemsAt, listIn } from "../lists.ts";

function suspicionOf({ operation }: Call, message: string, steps: Step[], control?: Step[]): Suspicion {
  const tool = operation.name;
  return { kind: "argument-ignored", tool, cause: `${tool} limit`, explainedBy: "paging", message, steps, control };
}

function suspectTooMany(call: Call, name: string): Suspicion | undefined {
  const limit = call.args[name] ?? call.operation.view.property(name).default;
  const list = listIn(call);
  if (typeof limit !== "number" || limit < 1 || !list || list.items.length <= limit) return undefined;
  const step = { call, fields: { grab: grabOf(list.path), expect: { rule: `size(output) <= ${limit}` } } };
  return suspicionOf(call, `with ${name}: ${limit} it returns ${list.items.length} items`, [step]);
}

/** A server that cuts the list before it filters or sorts gives other items for a small limit. */
async function compareWithLargePage(
  { operation, draft }: Call,
  name: string,
  lab: Lab,
): Promise<Suspicion | undefined> {
  const large = await lab.read({ operation, draft: { ...draft, ...largestPage(operation) } });
  const list = listIn(large);
  if (!list || list.items.length < 2) return undefined;
  const size = Math.max(
    operation.view.property(name).number("minimum") ?? 1,
    1 + lab.random.below(Math.min(3, list.items.length - 1)),
  );
  if (list.items.length < size) return undefined;
  const small = await lab.read({ operation, draft: { ...draft, [name]: size } });
  const items = itemsAt(small, list.path);
  if (!listIn(small) || items.length > size) return suspectTooMany(small, name);
  const idKey = idKeyOf(list.items);
  const [all, page] = [idsOf(list.items, idKey), idsOf(items, idKey).join()];
  // The limit on a log often counts from its end.
  if (page === all.slice(0, size).join() || page === all.slice(-size).join()) return undefined;
  const grab = grabOfIds(list.path, idKey);
  const first = { call: large, fields: { grab, echo: "all", expect: { rule: `size(output) >= ${size}` } } };
  const rule = `output == all.slice(0, ${size}) || output == all.slice(size(all) - ${size}, size(all))`;
  const message = `with ${name}: ${size} it returns [${page}], and the whole list begins [${all.slice(0, size)}]`;
  const control = [first, { call: large, fields: { grab, loop: 5, expect: { rule: "output == all" } } }];
  return suspicionOf(small, message, [first, { call: small, fields: { grab, expect: { rule } } }], control);
}

export const limits: CreateDetector = ({ report }) => {
  const quota = createQuota(2);
  return {
    async probe(call, lab) {
      const { operation } = call;
      const name = operation.action === "read" ? argumentLike(operation, PAGE_SIZE) : undefined;
      if (name === undefined || lab.givenNames.has(name) || !listIn(call)) return;
      report(suspectTooMany(call, name));
      if (call.isUnusual || listIn(call)!.items.length < 2 || !quota(shapeOf(call))) return;
      report(await compareWithLargePage(call, name, lab));
    },
  };
};
