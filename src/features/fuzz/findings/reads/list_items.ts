/** A list that has one item twice, or whose items depend on the order of the values in an argument. */
import type { Json } from "../../../../base/json.ts";
import { sameJson } from "../../../../base/json_compare.ts";
import { type Call, type Draft, valueAt } from "../../call.ts";
import { type CreateDetector, createQuota, type Lab, neededArguments } from "../../detector.ts";
import { largestPage } from "../../operations.ts";
import type { Suspicion } from "../../proof/suspicion.ts";
import { grabOfIds, idKeyOf, idsOf, isWhole, listIn, ruleOnItems } from "../lists.ts";
import { show } from "../writes/written.ts";

const MAX_ITEMS = 100;
/** The order of these values is meant to matter. */
const ORDERED = /sort|order|field|column|path|range|route|point|step|select|key|between|date/i;

function suspectRepeat(call: Call): Suspicion | undefined {
  const list = listIn(call);
  // A tool that takes a list may give an item for each of its values.
  if (!list || list.items.length > MAX_ITEMS || Object.values(call.args).some(Array.isArray)) return undefined;
  const ids = list.items.map((item) => valueAt(item, ["id"]));
  const isRepeat = (item: Json, index: number): boolean =>
    ids[index] !== undefined && ids.indexOf(ids[index]) < index && sameJson(list.items[ids.indexOf(ids[index])], item);
  const repeat = list.items.findIndex(isRepeat);
  if (repeat < 0) return undefined;
  const rule = ruleOnItems(list.path, (items) => `${items}.all(item, ${items}.exists_one(other, other == item))`);
  const message = `it lists the item ${show(ids[repeat])} twice`;
  return { kind: "duplicate", tool: call.operation.name, message, steps: [{ call, fields: { expect: { rule } } }] };
}

/** A tool that looks only at the first value finds other items once the values change places. */
async function compareOrders(call: Call, name: string, lab: Lab): Promise<Suspicion | undefined> {
  const { operation } = call;
  const values = [lab.valueFor(operation, name), lab.valueFor(operation, name)].flatMap((each) => each ?? []);
  const pair = [values[0], values.find((each) => JSON.stringify(each) !== JSON.stringify(values[0]))];
  if (pair[1] === undefined) return undefined;
  const inputs = [pair, pair.toReversed()].map((each) => (
    { operation, draft: { ...neededArguments(call, lab), ...largestPage(operation), [name]: each as Draft[] } }
  ));
  if (!await lab.isValid(inputs[0])) return undefined;
  const [first, second] = [await lab.read(inputs[0]), await lab.read(inputs[1])];
  const [ofFirst, ofSecond] = [listIn(first), listIn(second)];
  const idKey = ofFirst && idKeyOf(ofFirst.items);
  if (!idKey || !ofSecond || !isWhole(first, ofFirst) || !isWhole(second, ofSecond)) return undefined;
  const [a, b] = [ofFirst, ofSecond].map(({ items }) => idsOf(items, idKey).sort().join(", "));
  if (a === b) return undefined;
  const grab = grabOfIds(ofFirst.path, idKey);
  const rule = "size(output) == size(first) && output.all(id, id in first)";
  return {
    kind: "wrong-filter",
    tool: operation.name,
    cause: `${operation.name} ${name}`,
    message: `${name}: ${show(first.args[name])} gives [${a}], and the same values in the other order give [${b}]`,
    steps: [{ call: first, fields: { grab, echo: "first" } }, { call: second, fields: { grab, expect: { rule } } }],
  };
}

export const listItems: CreateDetector = ({ report }) => {
  const quota = createQuota(12);
  return {
    async probe(call, lab) {
      const { action, view, name: tool } = call.operation;
      if (action !== "read" || call.isUnusual || !listIn(call)) return;
      report(suspectRepeat(call));
      for (const name of view.propertyNames) {
        const isSet = view.property(name).narrowed(0).types?.includes("array") && !ORDERED.test(name);
        if (isSet && !lab.givenNames.has(name) && quota(`${tool} ${name}`)) {
          report(await compareOrders(call, name, lab));
        }
      }
    },
  };
};
