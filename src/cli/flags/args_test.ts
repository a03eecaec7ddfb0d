import assert from "node:assert/strict";
import * as fc from "fast-check";
import { fuzz } from "../../../tests/support/fuzz.ts";
import { OcarinaError } from "../../base/errors.ts";
import { shellWords } from "../../process/shell_words.ts";
import { readArgs } from "./args.ts";
import { COMMANDS } from "../commands.ts";
import { complete } from "../commands/completion.ts";

const commands = await Promise.all(
  [...COMMANDS].map(async ([name, { load }]) => ({ name, ...(await load()).command })),
);
const read = (name: string, line: string) => readArgs(line.split(" "), commands.find((each) => each.name === name)!);
const isUsageError = (error: unknown) => error instanceof OcarinaError && error.failures[0].exit === 2;

Deno.test("what follows a command's first word is the server's, but for a last --out", () => {
  for (const last of ["--out a.md", "--out=a.md"]) {
    const args = read("docs", `--trace node s.js --protocol http -x ${last}`);
    assert.deepEqual(args.server, ["node", "s.js", "--protocol", "http", "-x"]);
    assert.deepEqual([args.get("out"), args.has("trace"), args.lateFlags], ["a.md", true, []]);
  }
  const late = (line: string) => read("check", line).lateFlags.map(({ name }) => name);
  assert.deepEqual(late("node s.js --timeout=1s --protocol 2026-07-28 -- --quiet"), ["timeout", "protocol"]);
  assert.deepEqual(late("-- node s.js --strict"), []);
  assert.equal(read("check", "http://127.0.0.1:1/mcp --strict").has("strict"), true);
});

Deno.test("values are read in every spelling, and wrong ones are refused", () => {
  const args = read("play", "-ea=1 -e=b=2 --extra-vars c=3 --extra-vars=--safe -j 2 --bail=true --safe=false -- --x");
  assert.deepEqual(args.all("extra-vars"), ["a=1", "b=2", "c=3", "--safe"]);
  assert.deepEqual([args.integer("jobs"), args.has("bail"), args.has("safe")], [2, true, false]);
  assert.deepEqual([args.positionals, args.error], [["--x"], undefined]);
  for (const line of ["--jobs", "--bail=1", "--output xml", "-j 1 -j 2", "--data=", "-qq"]) {
    assert.ok(isUsageError(read("play", line).error), line);
  }
  for (const text of ["0", "1.5", "-1", "1e3"]) assert.throws(() => read("play", `-j ${text}`).integer("jobs"));
  const percent = (text: string) => read("diff", `--min-coverage ${text}`).percent("min-coverage");
  assert.deepEqual(["0", "0.5%", "100", "80%"].map(percent), [0, 0.5, 100, 80]);
  for (const text of ["0.8", "100.1", "-1", "most"]) assert.throws(() => percent(text), isUsageError);
  for (const text of ["0", "5", "soon"]) assert.throws(() => read("init", `--timeout ${text}`).timeout("timeout"));
});

Deno.test("a short switch takes =false, and the words after an error are still read", () => {
  assert.deepEqual(["-q", "-q=true", "-q=false"].map((line) => read("play", line).has("quiet")), [true, true, false]);
  assert.deepEqual(read("play", "-q=false r.yaml").positionals, ["r.yaml"]);
  for (const wrong of ["--skip-tags", "-update", "--nope"]) {
    const args = read("play", `${wrong} --report json=r.json`);
    assert.ok(isUsageError(args.error), wrong);
    assert.deepEqual(args.all("report"), ["json=r.json"], wrong);
  }
});

Deno.test("any command line is read or is a usage error, and can be completed", async () => {
  const pieces = ["-", "--", "=", "", "\n", "😀", "-h", "-e", "http://x", "json", "0", "1s", "__proto__", "true"];
  const line = fc.constantFrom(...commands).chain((command) => {
    const piece = fc.oneof(
      fc.constantFrom("-o", ...command.flags.map(({ name }) => `--${name}`)),
      fc.constantFrom(...pieces),
    );
    const word = fc.oneof(piece, fc.array(piece, { maxLength: 3 }).map((parts) => parts.join("")), fc.string());
    return fc.tuple(fc.constant(command), fc.array(word, { maxLength: 7 }));
  });
  await fc.assert(
    fc.asyncProperty(line, async ([command, words]) => {
      const args = readArgs(words, command);
      assert.ok(args.error === undefined || isUsageError(args.error));
      for (const name of args.values.keys()) {
        for (const as of ["integer", "percent", "duration"] as const) {
          try {
            assert.ok(Number.isFinite(args[as](name) ?? 0));
          } catch (error) {
            if (!isUsageError(error)) throw error;
          }
        }
      }
      await complete(COMMANDS, [command.name, ...words]);
    }),
    fuzz(1000),
  );
});

Deno.test("words that a shell would need quotes for come back from --server's string", async () => {
  const word = fc.string({ unit: fc.constantFrom(..."a '\"\\$`\n\t*é"), maxLength: 6 });
  const single = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;
  const double = (text: string) => `"${text.replace(/["\\$`]/g, "\\$&")}"`;
  await fc.assert(
    fc.property(fc.array(word), fc.constantFrom(single, double), (words, quote) => {
      assert.deepEqual(shellWords(words.map(quote).join(" ")), words);
      try {
        shellWords(words.join(""));
      } catch (error) {
        if (!isUsageError(error)) throw error;
      }
    }),
    fuzz(1000),
  );
});
