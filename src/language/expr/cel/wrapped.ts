/**
 * Python's SDKs send a list, a text or a number as `{"result": …}`. An expression that is meant for the value also
 * has an answer for the map around it, and one that never changes: `size(output) == 1` is true of an empty list.
 */
import { type CelValue, isCelMap } from "@bufbuild/cel";
import { guardLog } from "./guard_log.ts";

/** Warns if `value` is such a map. `user` is the function or operator that was given it. */
export function warnIfWrapped(value: CelValue, user: string): void {
  if (!isCelMap(value) || value.size !== 1 || !value.has("result")) return;
  // Around another map, it may well be the server's own design.
  if (isCelMap(value.get("result"))) return;
  guardLog().warn(`${user} sees the map {"result": …}, and not the value in it; add .result, or grab: result`);
}
