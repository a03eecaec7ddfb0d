/** A list whose order does not follow the argument that asks for one. */
import { type Call, isAccepted, valueAt } from "../../call.ts";
import { type CreateDetector, createQuota, type Lab } from "../../detector.ts";
import { argumentLike } from "../../operations.ts";
import { grabOf, grabOfAll, type Suspicion } from "../../proof/suspicion.ts";
import { itemsIn } from "../records.ts";

const SORT_KEY = /^(?:sort|sort_by|order_by|sort_key|sort_field)$/;
const MIN_ITEMS = 3;

/** Texts have many orders, so only numbers are judged. */
function suspectKey(call: Call): Suspicion | undefined {
  const name = argumentLike(call.operation, SORT_KEY);
  const key = name && call.args[name];
  const list = itemsIn(call);
  if (typeof key !== "string" || !list || !call.operation.view.property(name!).enum) return undefined;
  const values = list.items.map((item) => valueAt(item, [key]));
  if (!values.every((value) => typeof value === "number")) return undefined;
  const sorted = values.toSorted((a, b) => a - b);
  if ([sorted, sorted.toReversed()].some((each) => each.join() === values.join())) return undefined;
  const rule = "output == output.sort() || output.reverse() == output.sort()";
  return {
    kind: "argument-ignored",
    tool: call.operation.name,
    cause: `${call.operation.name} order`,
    message: `with ${name}: "${key}" the items are not in that order: ${values.join(", ")}`,
    steps: [{ call, fields: { grab: grabOfAll([...list.path, 0, key]), expect: { rule } } }],
  };
}

export const sorting: CreateDetector = ({ report }) => {
  const quota = createQuota(6);
  /** By tool, until the two directions differ. Items that tie may come in one order for both. */
  const suspicions = new Map<string, { count: number; example: Suspicion } | undefined>();

  async function compareDirections({ operation, draft }: Call, lab: Lab): Promise<void> {
    const { view, name: tool } = operation;
    const name = view.propertyNames.find((each) =>
      ["asc", "desc"].every((value) => view.property(each).enum?.includes(value))
    );
    if (!name || (suspicions.has(tool) && !suspicions.get(tool)) || !quota(tool)) return;
    const ascending = await lab.send({ operation, draft: { ...draft, [name]: "asc" } });
    const descending = await lab.send({ operation, draft: { ...draft, [name]: "desc" } });
    const list = itemsIn(ascending);
    if (!list || list.items.length < MIN_ITEMS) return;
    if (JSON.stringify(list) !== JSON.stringify(itemsIn(descending))) return void suspicions.set(tool, undefined);
    const grab = grabOf(list.path);
    const steps = [
      { call: ascending, fields: { grab, echo: "ascending", expect: { rule: `size(output) >= ${MIN_ITEMS}` } } },
      { call: descending, fields: { grab, expect: { rule: "output != ascending" } } },
    ];
    const message = `${name}: "asc" and "desc" give the same order`;
    const first: Suspicion = { kind: "argument-ignored", tool, cause: `${tool} order`, message, steps };
    const { count = 0, example = first } = suspicions.get(tool) ?? {};
    suspicions.set(tool, { count: count + 1, example });
  }

  return {
    async probe(call, lab) {
      if (call.operation.action !== "read" || !isAccepted(call) || (itemsIn(call)?.items.length ?? 0) < MIN_ITEMS) {
        return;
      }
      const suspicion = suspectKey(call);
      if (suspicion) report(suspicion);
      await compareDirections(call, lab);
    },

    atEnd() {
      for (const each of suspicions.values()) if (each && each.count >= 3) report(each.example);
    },
  };
};
