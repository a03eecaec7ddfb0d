/** Runs the manual. support/manual.ts explains the options of its blocks. `UPDATE_GOLDEN=1` rewrites its outputs. */
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import config from "../deno.json" with { type: "json" };
import { GENERATED_PAGES } from "../scripts/docs/pages.ts";
import { COMMANDS } from "../src/cli/commands.ts";
import { flagsOf } from "../src/cli/flags/args.ts";
import { type Block, blocksOf, PAGES, readersFolder, readPage } from "./support/manual.ts";
import { assertExit, folder, npmServer, ROOT } from "./support/ocarina.ts";

type Folder = ReturnType<typeof readersFolder>;

const prose = (page: string) => readPage(page).replace(/^```[^]*?^```/gm, "");
const isExample = ({ language, options }: Block) => ["yaml", "sh", "console"].includes(language) && !options.file;

/** This project's own tasks, such as the benchmark and these very tests, are only looked up in deno.json. */
const TASK = /^(?:npx -y deno@\S+|deno) task (\w+)/;
const hasOnlyTasks = ({ text }: Block) => text.trim().split("\n").every((line) => TASK.test(line));

const runsHere = (block: Block) =>
  isExample(block) && !block.options.test && !block.options.untested && !hasOnlyTasks(block);

/** An output without what differs from run to run. */
function steadyPart(output: string, { options }: Block): string {
  const timeless = output.replace(/\b\d+(\.\d+)?(ms|s)\b/g, "TIME");
  return options.numbers === "vary" ? timeless.replace(/ *\d+/g, " N") : timeless;
}

async function runTranscript(page: string, block: Block, dir: Folder) {
  let transcript = "";
  for (const [line, command] of block.text.matchAll(/^\$ (.*)\n/gm)) {
    const result = await dir.shell(command);
    assertExit(result, Number(block.options.exit ?? 0));
    transcript += line + result.stdout;
  }
  if (Deno.env.get("UPDATE_GOLDEN") && steadyPart(transcript, block) !== steadyPart(block.text, block)) {
    writeFileSync(join(ROOT, page), readPage(page).replace(`\n${block.text}\`\`\``, () => `\n${transcript}\`\`\``));
    return;
  }
  assert.equal(steadyPart(transcript, block), steadyPart(block.text, block));
}

async function runBlock(page: string, block: Block, dir: Folder) {
  if (block.language === "console") return await runTranscript(page, block, dir);
  const isRondo = block.language === "yaml";
  if (isRondo) dir.write("example.yaml", block.text);
  const result = await dir.shell(isRondo ? "ocarina play --strict example.yaml" : block.text);
  assertExit(result, Number(block.options.exit ?? 0));
}

for (const page of PAGES) {
  const blocks = blocksOf(page).filter(runsHere);
  if (blocks.length === 0) continue;
  Deno.test(`the examples of ${page} run`, async () => {
    using dir = readersFolder(page);
    for (const block of blocks) await runBlock(page, block, dir);
  });
}

Deno.test("each other example is run by the test that it names, or is counted as untested", () => {
  const untested: string[] = [];
  for (const page of PAGES) {
    const blocks = blocksOf(page);
    for (const block of blocks) {
      const { language, options, text } = block;
      assert.ok(language, `${page}: a block needs a language`);
      if (options.untested) untested.push(page);
      if (options.test) assert.ok(readPage(options.test).includes(page), `${options.test} does not name ${page}`);
      if (options.file && language === "yaml") {
        const isUsed = blocks.some((other) => other.text.includes(options.file!.split("/")[0]));
        assert.ok(isUsed, `${page}: nothing uses ${options.file}`);
      }
      if (!hasOnlyTasks(block)) continue;
      for (const line of text.trim().split("\n")) assert.ok(TASK.exec(line)![1] in config.tasks, `${page}: ${line}`);
    }
  }
  assert.deepEqual(untested, [
    "docs/guides/ci.md",
    "docs/installing.md",
    "docs/reference/fuzz.md",
    "docs/reference/fuzz.md",
  ]);
});

Deno.test("every rondo in the manual is valid, also one that does not run here", async () => {
  const rondos = PAGES.flatMap((page) =>
    blocksOf(page, "yaml")
      .filter((block) => /^servers?:/m.test(block.text) && !runsHere(block))
      .map(({ text }, index) => [`${page}.${index}.yaml`, text])
  );
  assert.ok(rondos.length > 20);
  using dir = folder(Object.fromEntries(rondos));
  assertExit(await dir.ocarina(["validate", "--offline", ...rondos.map(([path]) => path)]), 0);
});

Deno.test("each path in the manual's table gives its value", async () => {
  const page = "docs/reference/expressions.md";
  const [{ text: value }] = blocksOf(page, "json");
  const rows = [...prose(page).split("###")[0].matchAll(/^\| [^`]+ \| `(.+)` \| `(.+)` \|$/gm)];
  assert.ok(rows.length > 10);
  const steps = rows.map(([, path, json]) => ({
    run: ["echo", value],
    grab: path.replaceAll("\\|", "|"),
    expect: { equals: JSON.parse(json) },
  }));
  using dir = folder({ "r.yaml": JSON.stringify({ version: 2, rondo: steps }) });
  assertExit(await dir.ocarina(["play", "r.yaml"]), 0);
});

Deno.test("the first release's tutorial still plays, locks and keeps its baselines", async () => {
  using dir = folder({ "notes.yaml": readPage("fixtures/examples_v1/notes.yaml") });
  const server = ["--server", npmServer("filesystem", "{{tmp_dir}}").map((word) => JSON.stringify(word)).join(" ")];
  for (const words of [["play", "--update"], ["lock"], ["lock", "--check"], ["play", "--snapshot"]]) {
    assertExit(await dir.ocarina([...words, ...server, "notes.yaml"]), 0);
  }
});

Deno.test("the generated pages are current", async () => {
  for (const [page, render] of Object.entries(GENERATED_PAGES)) {
    assert.equal(readPage(page), await render(), "run: deno task docs");
  }
});

Deno.test("each flag that the guides and the reference name exists", async () => {
  const commands = await Promise.all([...COMMANDS.values()].map(({ load }) => load()));
  const known = new Set(commands.flatMap(({ command }) => flagsOf(command).map(({ name }) => name)));
  const unknown = PAGES.filter((page) => /\/(guides|reference)\//.test(page)).flatMap((page) =>
    [...prose(page).matchAll(/[` ]--([a-z][\w-]*)/g)]
      .filter(([, name]) => !known.has(name))
      .map(([, name]) => `${page}: --${name}`)
  );
  assert.deepEqual(unknown, []);
});

function anchorsOf(page: string): string[] {
  const titles = Array.from(prose(page).matchAll(/^#+ (.*)/gm), ([, title]) => title);
  return titles.map((title) => title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}

Deno.test("every link in the manual leads somewhere, and the README lists every page", () => {
  const broken = PAGES.flatMap((page) =>
    [...prose(page).replace(/`[^`\n]*`/g, "").matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(
      ([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
      },
    ).map(([link]) => `${page}: ${link}`)
  );
  assert.deepEqual(broken, []);
  assert.deepEqual(PAGES.slice(1).filter((page) => !readPage("README.md").includes(`(${page})`)), []);
});
