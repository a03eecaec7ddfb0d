/** A limit that a list exceeds, and a filter that its items do not pass. */
import { isObject, type Json } from "../../../../base/json.ts";
import { type Call, isAccepted, Known } from "../../call.ts";
import { type CreateDetector, createQuota } from "../../detector.ts";
import { PAGE_SIZE } from "../../names.ts";
import { argumentLike } from "../../operations.ts";
import { grabOf, type Suspicion } from "../../proof/suspicion.ts";
import { itemsIn, keyFor } from "../records.ts";

const EVERYTHING = /^(?:all|any|both|\*)$/i;

function suspectLimit(call: Call): Suspicion | undefined {
  const name = argumentLike(call.operation, PAGE_SIZE);
  const limit = name && call.args[name];
  const list = typeof limit === "number" && limit > 0 ? itemsIn(call) : undefined;
  if (!list || list.items.length <= Number(limit)) return undefined;
  const steps = [{ call, fields: { grab: grabOf(list.path), expect: { rule: `size(output) <= ${limit}` } } }];
  const message = `with ${name}: ${limit} it returns ${list.items.length} items`;
  return {
    kind: "argument-ignored",
    tool: call.operation.name,
    cause: `${call.operation.name} ${name}`,
    message,
    steps,
  };
}

/** The arguments that are named after a field of the items, with an item whose field has another value. */
function* unmetFilters(call: Call): Generator<{ name: string; key: string; other: Json; grab?: string }> {
  const list = itemsIn(call);
  const items = list?.items.filter(isObject) ?? [];
  for (const [name, value] of items.length > 0 ? Object.entries(call.args) : []) {
    const { view } = call.operation;
    const isChoice = typeof value === "boolean" || (view.property(name).enum && !EVERYTHING.test(String(value)));
    const isId = call.draft[name] instanceof Known && /id$/i.test(name);
    const key = keyFor(items[0], name);
    if (!key || !(isChoice || isId) || view.required.includes(name)) continue;
    // `archived: true` often means "archived ones too".
    if (value === true && /includ|also/i.test(view.property(name).description ?? "")) continue;
    const other = items.find((item) => typeof item[key] === typeof value && item[key] !== value)?.[key];
    if (other !== undefined) yield { name, key, other, grab: grabOf(list!.path) };
  }
}

export const ignoredArguments: CreateDetector = ({ report }) => {
  const quota = createQuota(3);
  return {
    async probe(call, lab) {
      const { operation } = call;
      if (operation.action !== "read" || !isAccepted(call) || call.data === undefined) return;
      const overLimit = suspectLimit(call);
      if (overLimit) report(overLimit);
      for (const { name, key, other, grab } of unmetFilters(call)) {
        const cause = `${operation.name} ${name}`;
        if (lab.givenNames.has(name) || !quota(cause)) continue;
        const unfiltered = await lab.send({ operation, draft: { ...call.draft, [name]: undefined } });
        if (JSON.stringify(itemsIn(unfiltered)) !== JSON.stringify(itemsIn(call))) continue;
        const value = call.args[name];
        // A minimum, such as a level of logs, lets every item pass at its lowest value.
        if (/minimum|at least|or (?:above|higher)/i.test(operation.view.property(name).description ?? "")) continue;
        const field = `item[${JSON.stringify(key)}]`;
        const rule = call.draft[name] instanceof Known
          ? `size(output.map(item, ${field}).distinct()) <= 1`
          : `output.all(item, ${field} == ${JSON.stringify(value)})`;
        const message = `${name}: ${JSON.stringify(value)} changes nothing, and an item has ${key}: ${
          JSON.stringify(other)
        }`;
        report({
          kind: "argument-ignored",
          tool: operation.name,
          cause,
          message,
          steps: [{ call, fields: { grab, expect: { rule } } }],
        });
      }
    },
  };
};
