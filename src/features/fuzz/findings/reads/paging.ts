/** Whether small pages have the items of a large one. */
import { isObject, type Json, type JsonObject } from "../../../../base/json.ts";
import { snakeCase } from "../../../../schema/generate/field.ts";
import { type Call, type DraftObject, isAccepted, isRefused, type Path, type Scalar, valueAt } from "../../call.ts";
import { type CreateDetector, createQuota, type Lab } from "../../detector.ts";
import { isIdentifier, meaningOf, PAGE_SIZE, PAGE_START } from "../../names.ts";
import { argumentLike, type Operation } from "../../operations.ts";
import { escapeKey, grabOf, type Step, type Suspicion } from "../../proof/suspicion.ts";
import { itemsIn } from "../records.ts";

const LARGE_PAGE = 100;
const MAX_PAGES = 12;
const SAME_ITEMS = ["size(output) == size(all)", "all.all(item, item in output)"];
const NEXT = /^(?:next|next_(?:cursor|page_token|token|offset|page)|end_cursor|cursor)$/;
const HAS_MORE = /^(?:has_more|has_next|has_next_page|more)$/;

/** The path of a field at the top of a page, or in an object such as `pagination`. */
function findField(data: Json | undefined, name: RegExp): Path | undefined {
  const keyIn = (object: JsonObject): string | undefined =>
    Object.keys(object).find((key) => name.test(snakeCase(key)));
  if (!isObject(data)) return undefined;
  if (keyIn(data)) return [keyIn(data)!];
  const [outer, inner] = Object.entries(data).find(([, value]) => isObject(value) && keyIn(value)) ?? [];
  return outer === undefined ? undefined : [outer, keyIn(inner as JsonObject)!];
}

/** One list, read as one large page. `ids` tell its items apart. */
interface Listing {
  large: Call;
  itemsPath: Path;
  idKey?: string;
  ids: string[];
  sizeArgument: string;
  startArgument: string;
}

function idsOf(page: Call, { itemsPath, idKey }: Pick<Listing, "itemsPath" | "idKey">): string[] {
  const items = valueAt(page.data, itemsPath);
  return (Array.isArray(items) ? items : []).map((item) => JSON.stringify(idKey ? valueAt(item, [idKey]) : item));
}

function describe(all: readonly string[], paged: readonly string[], size: number): string | undefined {
  const repeated = paged.find((id, index) => paged.indexOf(id) < index);
  const lost = all.find((id) => !paged.includes(id));
  const extra = paged.find((id) => !all.includes(id));
  if (lost) return `pages of ${size} lose the item ${lost}, which one large page has`;
  if (repeated) return `pages of ${size} repeat the item ${repeated}`;
  return extra && `pages of ${size} have the item ${extra}, which one large page lacks`;
}

const idsGrab = (path: Path, idKey?: string): string | undefined =>
  idKey ? [...path.map(escapeKey), "#", escapeKey(idKey)].join(".") : grabOf(path);

function suspicionOf({ large, itemsPath, idKey }: Listing, message: string, steps: Step[]): Suspicion {
  const grab = idsGrab(itemsPath, idKey);
  const first = { call: large, fields: { grab, echo: "all" } };
  // A list that changes by itself, or is drawn at random, proves nothing.
  const control = [first, { call: large, fields: { grab, expect: { rule: SAME_ITEMS } } }];
  return { kind: "paging", tool: large.operation.name, message, steps: [first, ...steps], control };
}

async function followCursors(
  listing: Listing,
  first: Call,
  cursorPath: Path,
  lab: Lab,
): Promise<Suspicion | undefined> {
  const { large, ids, itemsPath, idKey, startArgument, sizeArgument } = listing;
  const { operation } = large;
  const paged = idsOf(first, listing);
  let page = first;
  for (let count = 0; valueAt(page.data, cursorPath) && count < 2 * MAX_PAGES && isAccepted(page); count++) {
    const cursor = valueAt(page.data, cursorPath) as Scalar;
    const isText = operation.view.property(startArgument).types?.includes("string");
    page = await lab.send({ operation, draft: { ...first.draft, [startArgument]: isText ? String(cursor) : cursor } });
    paged.push(...idsOf(page, listing));
  }
  const message = isRefused(page)
    ? `it refuses its own cursor: ${page.text}`
    : describe(ids, paged, Number(first.args[sizeArgument]));
  if (!message) return undefined;
  const paginate = { cursor: grabOf(cursorPath), arg: startArgument, items: grabOf(itemsPath) };

  const step = { call: first, fields: { paginate, grab: idsGrab([], idKey), expect: { rule: SAME_ITEMS } } };
  return {
    ...suspicionOf(listing, message, [step]),
    failsWith: ["check_failed", "tool_error", "rpc_error", "too_many_pages", "failed"],
  };
}

async function countPages(listing: Listing, first: Call, lab: Lab): Promise<Suspicion | undefined> {
  const { large, ids, itemsPath, idKey, startArgument, sizeArgument } = listing;
  const { operation } = large;
  const size = Number(first.args[sizeArgument]);
  const view = operation.view.property(startArgument);
  const isNumbered = /page/i.test(startArgument);
  const firstNumber = typeof view.default === "number" ? view.default : view.number("minimum");
  // Nothing says whether the first page is 0 or 1, unless page 1 is the one that comes by default.
  const pageAt = (start: number): Promise<Call> =>
    lab.send({ operation, draft: { ...first.draft, [startArgument]: start } });
  const base = !isNumbered ? 0 : view.default === undefined && (await pageAt(1)).text === first.text ? 1 : firstNumber;
  if (base === undefined || (!isNumbered && (firstNumber ?? 0) > 0)) return undefined;
  const pages = [first];
  while (pages.length * size < ids.length) {
    pages.push(await pageAt(isNumbered ? base + pages.length : pages.length * size));
  }
  if (!pages.every(isAccepted)) return undefined;
  const message = describe(ids, pages.flatMap((page) => idsOf(page, listing)), size);
  const morePath = findField(first.data, HAS_MORE);
  if (!message) {
    const early = morePath && pages.slice(0, -1).findIndex((page) => valueAt(page.data, morePath) === false);
    if (early === undefined || early < 0) return undefined;
    const rule = `output || size(all) <= ${(early + 1) * size}`;
    const step = { call: pages[early], fields: { grab: grabOf(morePath!), expect: { rule } } };
    return suspicionOf(listing, `page ${early + 1} says that there are no more items, and there are`, [step]);
  }
  const steps: Step[] = pages.map((call, index) => ({
    call,
    fields: { grab: idsGrab(itemsPath, idKey), echo: `page${index + 1}` },
  }));
  const joined = pages.map((_, index) => `page${index + 1}`).join(" + ");
  const assert = `size(paged) == math.least(size(all), ${
    pages.length * size
  }) && paged == paged.distinct() && paged.all(item, item in all)`;
  return suspicionOf(listing, message, [...steps, { fields: { set: { paged: joined } } }, { fields: { assert } }]);
}

async function comparePages(operation: Operation, base: DraftObject, lab: Lab): Promise<Suspicion | undefined> {
  const [sizeArgument, startArgument] = [argumentLike(operation, PAGE_SIZE)!, argumentLike(operation, PAGE_START)!];
  const sizeView = operation.view.property(sizeArgument);
  const pageOf = (size: number): Promise<Call> =>
    lab.send({ operation, draft: { ...base, [sizeArgument]: size, [startArgument]: undefined } });
  const largeSize = Math.min(sizeView.number("maximum") ?? LARGE_PAGE, LARGE_PAGE);
  const large = await pageOf(largeSize);
  const list = isAccepted(large) ? itemsIn(large) : undefined;
  if (!list || list.items.length < 2 || list.items.length >= largeSize) return undefined;
  // The server may have a limit of its own on a page.
  if ([NEXT, HAS_MORE].some((name) => valueAt(large.data, findField(large.data, name) ?? ["?"]))) return undefined;
  const keys = isObject(list.items[0])
    ? Object.keys(list.items[0]).filter((key) => isIdentifier(meaningOf(key, [])))
    : [];
  const isUnique = (idKey?: string): boolean =>
    new Set(idsOf(large, { itemsPath: list.path, idKey })).size === list.items.length;
  const idKey = keys.find(isUnique);
  if (!isUnique(idKey)) return undefined;
  const ids = idsOf(large, { itemsPath: list.path, idKey });
  const listing: Listing = { large, itemsPath: list.path, idKey, ids, sizeArgument, startArgument };
  const size = Math.max(sizeView.number("minimum") ?? 1, 1 + lab.random.below(3), Math.ceil(ids.length / MAX_PAGES));
  const first = await pageOf(size);
  if (!isAccepted(first) || size >= ids.length || idsOf(first, listing).length > size + 1) return undefined;
  const cursorPath = findField(first.data, NEXT);
  if (cursorPath && list.path.length > 0) return await followCursors(listing, first, cursorPath, lab);
  return /offset|skip|^page(?:_?number)?$/i.test(startArgument) ? await countPages(listing, first, lab) : undefined;
}

export const paging: CreateDetector = ({ report }) => {
  const quota = createQuota(10);
  return {
    async probe(call, lab) {
      const { operation } = call;
      if (operation.action !== "read" || !isAccepted(call) || call.isUnusual) return;
      if (!argumentLike(operation, PAGE_SIZE) || !argumentLike(operation, PAGE_START) || !quota(operation.name)) return;
      const suspicion = await comparePages(operation, call.draft, lab);
      if (suspicion) report(suspicion);
    },
  };
};
