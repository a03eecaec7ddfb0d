/** How two replies to the same read differ, apart from what changes by itself. */
import { isObject, type Json } from "../../../base/json.ts";
import { sameJson } from "../../../base/json_compare.ts";
import { snakeCase } from "../../../schema/generate/field.ts";
import type { Call, Path } from "../call.ts";
import { isProse } from "../inputs/harvest.ts";
import { grabOfAll } from "../proof/suspicion.ts";

const TIME = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*|\b\d\d:\d\d:\d\d[\d.]*|\b1\d{9}(?:\d{3})?\b/g;
/** A server may count and stamp every call, also one that changes nothing. */
const BOOKKEEPING =
  /(?:^|_)(?:at|time|timestamp|updated|modified|accessed|version|revision|rev|etag|uptime|elapsed|ms|seconds|hits|misses|requests|calls)$/;

export const isBookkeeping = (key: string): boolean => BOOKKEEPING.test(snakeCase(key));

/** `grab` leads to what changed, in every item of a list. */
export type Change = { grab: string | undefined; before: Json | undefined; after: Json | undefined };

function* changesAt(before: Json | undefined, after: Json | undefined, path: Path): Generator<Change> {
  if (sameJson(before, after)) return;
  if (Array.isArray(before) && Array.isArray(after)) {
    if (before.length !== after.length) {
      yield { grab: grabOfAll([...path, 0]), before: before.length, after: after.length };
    } else for (const [index, item] of before.entries()) yield* changesAt(item, after[index], [...path, index]);
  } else if (isObject(before) && isObject(after)) {
    const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])].filter((key) => !isBookkeeping(key));
    if (keys.some((key) => before[key] === undefined || after[key] === undefined)) {
      yield { grab: wholeAt(path), before, after };
    } else for (const key of keys) yield* changesAt(before[key], after[key], [...path, key]);
  } else if (withoutTimes(before) !== withoutTimes(after)) yield { grab: wholeAt(path), before, after };
}

/** A path that ends in `#` would give the length of its list. */
function wholeAt(path: Path): string | undefined {
  return grabOfAll(path.slice(0, path.findLastIndex((key) => typeof key === "string") + 1));
}

const withoutTimes = (value: Json | undefined): string | undefined => JSON.stringify(value)?.replace(TIME, "");

export function changesBetween(before: Call, after: Call): Change[] {
  if (before.text === after.text) return [];
  if (isProse(before) || isProse(after)) return [...changesAt(before.text, after.text, [])];
  return [...changesAt(before.data, after.data, []).take(50)];
}
