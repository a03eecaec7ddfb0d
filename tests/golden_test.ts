/**
 * Each `golden/NAME.yaml` is played, with the flags in its first line, and `NAME.out` holds its exit status, stdout and
 * stderr. `UPDATE_GOLDEN=1` writes them anew. A step named `holds…`, `red…` or `never…` must do as its name says, so a
 * wrong result cannot be written down as the right one.
 */
import assert from "node:assert/strict";
import { join } from "node:path";
import { shellWords } from "../src/process/shell_words.ts";
import { lab } from "./support/lab.ts";

const GOLDEN = join(import.meta.dirname!, "golden");
const read = (name: string) => Deno.readTextFileSync(join(GOLDEN, name));
const rondosIn = (path: string) =>
  [...Deno.readDirSync(join(GOLDEN, path))].map(({ name }) => name).filter((name) => name.endsWith(".yaml")).sort();
const motifs = Object.fromEntries(rondosIn("motifs").map((name) => [`motifs/${name}`, read(`motifs/${name}`)]));

function steady(text: string) {
  return text.replace(/^((?:PASS|FAIL|WARN) {2}.*?) {2}[\d.]+m?s\b/gm, "$1")
    .replace(/(skipped in|actual +)( ?)[\d.]+m?s$/gm, "$1$2T").replace(/^(PASS.{70}).+$/gm, "$1…")
    // Whether this comes before the end is a race.
    .replace("warning: the server answered a cancelled request\n", "");
}

for (const name of rondosIn(".")) {
  Deno.test(`golden: ${name}`, async () => {
    const rondo = read(name);
    using dir = lab({ [name]: rondo, ...motifs });
    const flags = shellWords(/^# flags:(.*)/.exec(rondo)?.[1] ?? "");
    const { code, stdout, stderr } = await dir.ocarina(["play", name, ...flags], {
      env: { COLOUR: "teal", EMPTY: "", UNSET: undefined },
    });
    const shown = steady(`exit ${code}\n--- stdout\n${stdout}--- stderr\n${stderr}`);
    const file = name.replace(/yaml$/, "out");
    assert.doesNotMatch(
      stdout,
      /^(?:(?:FAIL|WARN|SKIP) {2}holds|(?:PASS|WARN|SKIP) {2}red|(?:PASS|FAIL|WARN) {2}never)/m,
      stdout,
    );
    for (const [, promised] of code === 2 ? [] : rondo.matchAll(/name: ((?:holds|red)[\w -]*)/g)) {
      assert.ok(stdout.includes(`  ${promised.trim()}`), `"${promised}" did not run:\n${shown}`);
    }
    if (Deno.env.get("UPDATE_GOLDEN")) Deno.writeTextFileSync(join(GOLDEN, file), shown);
    assert.equal(shown, read(file));
  });
}
