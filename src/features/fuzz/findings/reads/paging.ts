/** Whether small pages have the items of a large one. */
import { snakeCase } from "../../../../schema/generate/field.ts";
import {
  type Call,
  type DraftObject,
  isAccepted,
  isRefused,
  type Path,
  type Scalar,
  shapeOf,
  valueAt,
} from "../../call.ts";
import { type CreateDetector, createQuota, type Lab, neededArguments } from "../../detector.ts";
import { CURSOR, PAGE_SIZE, PAGE_START } from "../../names.ts";
import { argumentLike, largestPage, type Operation } from "../../operations.ts";
import { grabOf, type Step, type Suspicion } from "../../proof/suspicion.ts";
import { findField, grabOfIds, HAS_MORE, idKeyOf, idsOf, isWhole, itemsAt, listIn, NEXT } from "../lists.ts";
import { suspectEndless } from "./endless_pages.ts";

const MAX_PAGES = 8;
const MENTIONS_CURSOR = /(?:cursor|token|next|after|continu)\w*": ?[^nf\s]/i;
const SAME_ITEMS = ["size(output) == size(all)", "all.all(item, item in output)"];
/** An order that is random may come out the same a few times. */
const REPEATED_READS = 20;

/** One list, read as one large page. `ids` tell its items apart. */
interface Listing {
  large: Call;
  itemsPath: Path;
  idKey?: string;
  ids: string[];
  sizeArgument: string;
  startArgument: string;
}

function idsOn(page: Call, { itemsPath, idKey }: Listing): string[] {
  return idsOf(itemsAt(page, itemsPath), idKey);
}

function describe(all: readonly string[], paged: readonly string[], size: number): string | undefined {
  const repeated = paged.find((id, index) => paged.indexOf(id) < index);
  const lost = all.find((id) => !paged.includes(id));
  const extra = paged.find((id) => !all.includes(id));
  if (lost) return `pages of ${size} lose the item ${lost}, which one large page has`;
  if (repeated) return `pages of ${size} repeat the item ${repeated}`;
  return extra && `pages of ${size} have the item ${extra}, which one large page lacks`;
}

function suspicionOf({ large, itemsPath, idKey }: Listing, message: string, steps: Step[]): Suspicion {
  const grab = grabOfIds(itemsPath, idKey);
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
  const paged = idsOn(first, listing);
  let page = first;
  for (let count = 0; valueAt(page.data, cursorPath) && count < 2 * MAX_PAGES && isAccepted(page); count++) {
    const cursor = valueAt(page.data, cursorPath) as Scalar;
    const isText = operation.view.property(startArgument).types?.includes("string");
    page = await lab.send({ operation, draft: { ...first.draft, [startArgument]: isText ? String(cursor) : cursor } });
    paged.push(...idsOn(page, listing));
  }
  const message = isRefused(page)
    ? `it refuses its own cursor: ${page.text}`
    : describe(ids, paged, Number(first.args[sizeArgument]));
  if (!message) return undefined;
  const paginate = { cursor: grabOf(cursorPath), arg: startArgument, items: grabOf(itemsPath) };

  const step = { call: first, fields: { paginate, grab: grabOfIds([], idKey), expect: { rule: SAME_ITEMS } } };
  return {
    ...suspicionOf(listing, message, [step]),
    failsWith: ["check_failed", "tool_error", "rpc_error", "too_many_pages", "failed"],
  };
}

/** The tool takes a cursor, and a page that is not the last has nothing that could be one. */
function suspectNoCursor(listing: Listing, first: Call): Suspicion | undefined {
  const { large, itemsPath, startArgument, ids } = listing;
  const isOwnValue = /\bid\b|timestamp/i.test(first.operation.view.property(startArgument).description ?? "");
  if (!CURSOR.test(snakeCase(startArgument)) || isOwnValue || MENTIONS_CURSOR.test(first.text)) return undefined;
  return {
    kind: "option-fails",
    tool: first.operation.name,
    message: `the first page of ${ids.length} items gives no ${startArgument}, so the others cannot be reached`,
    steps: [
      {
        call: large,
        fields: { grab: grabOf(itemsPath), expect: { rule: `size(output) > ${idsOn(first, listing).length}` } },
      },
      { call: first, fields: { expect: { matches: `(?i)${MENTIONS_CURSOR.source}` } } },
    ],
  };
}

/** A client stops, or goes on, by what a page says of the next one. */
function suspectHasMore(listing: Listing, pages: readonly Call[], size: number): Suspicion | undefined {
  const path = findField(pages[0].data, HAS_MORE);
  const isLast = (index: number): boolean => index === pages.length - 1;
  const wrong = path ? pages.findIndex((page, index) => valueAt(page.data, path) === isLast(index)) : -1;
  if (wrong < 0) return undefined;
  const rule = `output == (size(all) > ${(wrong + 1) * size})`;
  const step = { call: pages[wrong], fields: { grab: grabOf(path!), expect: { rule } } };
  const message = `page ${wrong + 1} of ${pages.length} has ${path!.join(".")}: ${isLast(wrong)}`;
  // To promise a page that is then empty loses nothing.
  return { ...suspicionOf(listing, message, [step]), kind: isLast(wrong) ? "wrong-total" : "paging" };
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
  const message = describe(ids, pages.flatMap((page) => idsOn(page, listing)), size);
  if (!message) return suspectHasMore(listing, pages, size);
  const steps: Step[] = pages.map((call, index) => ({
    call,
    fields: { grab: grabOfIds(itemsPath, idKey), echo: `page${index + 1}` },
  }));
  const joined = pages.map((_, index) => `page${index + 1}`).join(" + ");
  const assert = `size(paged) == math.least(size(all), ${
    pages.length * size
  }) && paged == paged.distinct() && paged.all(item, item in all)`;
  return suspicionOf(listing, message, [...steps, { fields: { set: { paged: joined } } }, { fields: { assert } }]);
}

/** Where the order changes from call to call, pages go wrong by chance. A test of the order is red every time. */
async function suspectOrder(listing: Listing, { message }: Suspicion, lab: Lab): Promise<Suspicion | undefined> {
  const { large, ids, itemsPath, idKey } = listing;
  for (let count = 0; count < 3; count++) {
    const again = idsOn(await lab.send({ operation: large.operation, draft: large.draft }), listing);
    if (again.join() === ids.join()) continue;
    const fields = { grab: grabOfIds(itemsPath, idKey), loop: REPEATED_READS, expect: { rule: "output == all" } };
    return suspicionOf(listing, `${message}, since the order changes from call to call`, [{ call: large, fields }]);
  }
}

async function comparePages(operation: Operation, base: DraftObject, lab: Lab): Promise<Suspicion | undefined> {
  const [sizeArgument, startArgument] = [argumentLike(operation, PAGE_SIZE)!, argumentLike(operation, PAGE_START)!];
  const draft = { ...base, [startArgument]: undefined };
  const large = await lab.read({ operation, draft: { ...draft, ...largestPage(operation) } });
  const list = listIn(large);
  if (!list || list.items.length < 2) return undefined;
  if (!isWhole(large, list)) return await suspectEndless(large, startArgument, lab);
  const idKey = idKeyOf(list.items);
  const ids = idsOf(list.items, idKey);
  if (new Set(ids).size < ids.length) return undefined;
  const listing: Listing = { large, itemsPath: list.path, idKey, ids, sizeArgument, startArgument };
  const smallest = operation.view.property(sizeArgument).number("minimum") ?? 1;
  const size = Math.max(smallest, 1 + lab.random.below(Math.min(3, ids.length - 1)), Math.ceil(ids.length / MAX_PAGES));
  const first = await lab.send({ operation, draft: { ...draft, [sizeArgument]: size } });
  if (!isAccepted(first) || size >= ids.length || idsOn(first, listing).length > size + 1) return undefined;
  const cursorPath = list.path.length > 0 ? findField(first.data, NEXT) : undefined;
  const isCounted = /offset|skip|^page(?:_?number)?$/i.test(startArgument);
  if (!cursorPath && !isCounted) return suspectNoCursor(listing, first);
  const suspicion =
    await (cursorPath ? followCursors(listing, first, cursorPath, lab) : countPages(listing, first, lab));
  return suspicion && (await suspectOrder(listing, suspicion, lab) ?? suspicion);
}

export const paging: CreateDetector = ({ report }) => {
  const quota = createQuota(4);
  return {
    async probe(call, lab) {
      const { operation } = call;
      const isPaged = argumentLike(operation, PAGE_SIZE) && argumentLike(operation, PAGE_START);
      if (operation.action !== "read" || !isPaged || call.isUnusual) return;
      if ((listIn(call)?.items.length ?? 0) < 2 || !quota(shapeOf(call))) return;
      // A fault that shows without any filter makes the plainer finding.
      const plain = neededArguments(call, lab);
      const suspicion = await comparePages(operation, call.draft, lab);
      if (suspicion) report(await comparePages(operation, plain, lab) ?? suspicion);
    },
  };
};
