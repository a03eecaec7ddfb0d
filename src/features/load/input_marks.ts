/** Lets `merge` see that shards had different `--server` or `-e` values, which their reports do not contain. */
import { createHash } from "node:crypto";
import type { RondoInputs } from "../../language/inputs.ts";
import { Redactor } from "../../secrets/redactor.ts";

const URL_QUERY = /(:\/\/[^\s?]*)\?\S*/g;

/** A flag such as `-e city`, and one byte of its value's hash, which is too little to reveal the value. */
export type InputMark = { flag: string; mark: number };

export type MarkedInputs = Pick<RondoInputs, "load" | "variables">;

/** Secrets are masked before hashing, so call this after the run, when `redactor` knows those of the rondo. */
export function inputMarks({ load: { servers = [] }, variables }: MarkedInputs, redactor: Redactor): InputMark[] {
  const byName = new Redactor();
  byName.addNamed(Object.fromEntries(variables));
  const markOf = (flag: string, words: readonly string[]): InputMark => {
    const masked = words.map((word) => byName.mask(redactor.maskForExport(word)).replace(URL_QUERY, "$1"));
    return { flag, mark: createHash("sha256").update(JSON.stringify(masked)).digest()[0] };
  };
  const serverMarks = servers.map(({ name, words }) => markOf(name ? `--server ${name}` : "--server", words));
  return [...serverMarks, ...[...variables].map(([name, value]) => markOf(`-e ${name}`, [value]))];
}

/** A remark for each flag whose value differs between shards. */
export function inputRemarks(shards: readonly (readonly InputMark[])[]): string[] {
  return [...new Set(shards.flat().map(({ flag }) => flag))].flatMap((flag) => {
    const marks = shards.map((shard) => shard.find((each) => each.flag === flag)?.mark);
    const other = marks.findIndex((mark) => mark !== marks[0]);
    if (other < 0) return [];
    const pair = `shards 1/${shards.length} and ${other + 1}/${shards.length}`;
    return [`${pair} differ in ${flag}, so they may not have measured the same thing`];
  });
}
