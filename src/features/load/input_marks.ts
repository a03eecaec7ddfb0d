/** Lets `merge` see that shards had different `--server` or `-e` values, which their reports do not hold. */
import { createHash } from "node:crypto";
import { Redactor } from "../../secrets/redactor.ts";

const URL_QUERY = /(:\/\/[^\s?]*)\?\S*/g;

/** A flag such as `-e city`, and one byte of its value's hash: too little to tell a value by. */
export type InputMark = { flag: string; mark: number };

/** The marks. Secrets are masked first, so call it after the run, when `redactor` knows those of the rondo. */
export function inputMarks(
  servers: readonly { name?: string; words: readonly string[] }[],
  variables: ReadonlyMap<string, string>,
  redactor: Redactor,
): InputMark[] {
  const byName = new Redactor();
  byName.addNamed(Object.fromEntries(variables));
  const marked = (flag: string, words: readonly string[]): InputMark => {
    const open = words.map((word) => byName.mask(redactor.maskForExport(word)).replace(URL_QUERY, "$1"));
    return { flag, mark: createHash("sha256").update(JSON.stringify(open)).digest()[0] };
  };
  return [
    ...servers.map(({ name, words }) => marked(name ? `--server ${name}` : "--server", words)),
    ...[...variables].map(([name, value]) => marked(`-e ${name}`, [value])),
  ];
}

/** A remark for each flag that not all shards were given alike. */
export function inputRemarks(shards: readonly (readonly InputMark[])[]): string[] {
  return [...new Set(shards.flat().map(({ flag }) => flag))].flatMap((flag) => {
    const marks = shards.map((own) => own.find((each) => each.flag === flag)?.mark);
    const other = marks.findIndex((mark) => mark !== marks[0]);
    if (other < 0) return [];
    const pair = `shards 1/${shards.length} and ${other + 1}/${shards.length}`;
    return [`${pair} differ in ${flag}, so they may not have measured the same thing`];
  });
}
