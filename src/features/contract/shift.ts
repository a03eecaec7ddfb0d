/** A change to a schema, before it is known whether callers write the values or read them. */
import type { Change } from "./change.ts";
import type { Place } from "./place.ts";

/** Whether a schema takes fewer values, more, other ones or the same. */
export type Effect = "narrower" | "wider" | "other" | "same";

/** A change whose verdict depends on whether the schema is an input or an output. */
export type Shift = Omit<Change, "verdict"> & { effect: Effect };

/** Whether callers write the values, or read them. */
export type Direction = "input" | "output";

/** The comparison of two schemas, as its parts see it. */
export interface Comparing {
  readonly direction: Direction;
  breaks(shift: Shift): boolean;
  /** The shifts at one place and below it. */
  places(before: Place, after: Place): Shift[];
}

/** Makes a shift. */
export function shift(effect: Effect, message: string, path = ""): Shift {
  return { effect, path, message };
}

/** The same shifts, one step further down a path. */
export function under(path: string, shifts: Shift[]): Shift[] {
  return shifts.map((each) => ({ ...each, path: path + each.path }));
}
