/** What the detectors of filters have in common: one list, read with an argument and without it. */
import { isObject, type JsonObject } from "../../../../base/json.ts";
import { snakeCase } from "../../../../schema/generate/field.ts";
import { type Call, type Draft, isAccepted } from "../../call.ts";
import type { Lab } from "../../detector.ts";
import { PAGE_SIZE, PAGE_START, SORT } from "../../names.ts";
import { largestPage } from "../../operations.ts";
import { grabOf, type Step } from "../../proof/suspicion.ts";
import { idKeyOf, idsOf, isWhole, itemsAt, type List, listIn, ruleOnItems } from "../lists.ts";

/** A whole list, and the optional arguments that may narrow it. */
export interface Unfiltered {
  call: Call;
  list: List;
  records: JsonObject[];
  idKey?: string;
  unusedArguments: string[];
}

/** The same list with one more argument. */
export interface Trial {
  unfiltered: Unfiltered;
  name: string;
  call: Call;
  records: JsonObject[];
  /** The records that the argument took away, and those that it brought in. */
  dropped: JsonObject[];
  added: JsonObject[];
}

/** Reads the list of an accepted call again, as one page. Most often its optional arguments are left out. */
export async function readUnfiltered({ operation, draft }: Call, lab: Lab): Promise<Unfiltered | undefined> {
  const { view } = operation;
  const isKept = (name: string): boolean =>
    view.required.includes(name) || lab.givenNames.has(name) || lab.random.chance(0.3);
  const kept = Object.entries(draft).filter(([name]) => isKept(name) && !PAGE_START.test(snakeCase(name)));
  const call = await lab.read({ operation, draft: { ...Object.fromEntries(kept), ...largestPage(operation) } });
  const list = listIn(call);
  if (!list || list.items.length === 0 || !isWhole(call, list) || !list.items.every(isObject)) return undefined;
  const isForPages = (name: string): boolean =>
    [PAGE_SIZE, PAGE_START, SORT].some((each) => each.test(snakeCase(name)));
  const unusedArguments = view.propertyNames.filter((name) => call.args[name] === undefined && !isForPages(name));
  return { call, list, records: list.items, idKey: idKeyOf(list.items), unusedArguments };
}

export async function tryFilter(
  unfiltered: Unfiltered,
  name: string,
  value: Draft | undefined,
  lab: Lab,
): Promise<Trial | undefined> {
  const { call: { operation, draft }, list, idKey } = unfiltered;
  const input = { operation, draft: { ...draft, [name]: value } };
  const call = value !== undefined && await lab.isValid(input) ? await lab.read(input) : undefined;
  if (!call || !isAccepted(call)) return undefined;
  const records = itemsAt(call, list.path).filter(isObject);
  if (!isWhole(call, { ...list, items: records })) return undefined;
  function lacking(these: JsonObject[], others: JsonObject[]): JsonObject[] {
    const otherIds = new Set(idsOf(others, idKey));
    return these.filter((record) => !otherIds.has(idsOf([record], idKey)[0]));
  }
  const dropped = lacking(unfiltered.records, records);
  return { unfiltered, name, call, records, dropped, added: lacking(records, unfiltered.records) };
}

export const changesNothing = ({ dropped, added }: Trial): boolean => dropped.length + added.length === 0;

/** The step that keeps the unfiltered items as `all`. */
export function readAll({ call, list }: Unfiltered): Step {
  return { call, fields: { grab: grabOf(list.path), echo: "all", expect: { rule: "size(output) > 0" } } };
}

/** The steps for an argument that must take some item away. To refuse its value is a fix too. */
export function mustNarrow({ unfiltered, call }: Trial): Step[] {
  const rule = ruleOnItems(unfiltered.list.path, (items) => `size(${items}) < size(all)`);
  return [readAll(unfiltered), { call, fields: { expect: { is_error: "any", rule } } }];
}
