import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { COMMANDS } from "../src/cli/commands.ts";
import { parseRondo } from "../src/language/parse.ts";
import { assertExit, folder, npmServer, ocarina, ROOT } from "./support/ocarina.ts";

const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true }).filter((name) => name.endsWith(".md")).map((name) =>
    `docs/${name}`
  ),
];
const read = (page: string) => readFileSync(join(ROOT, page), "utf8");
const blocks = (page: string) => [...read(page).matchAll(/^```yaml\n([^]*?)^```/gm)].map(([, text]) => text);
const prose = (page: string) => read(page).replace(/^```[^]*?^```/gm, "");
const anchorsOf = (page: string) =>
  [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-")
  );

Deno.test("every rondo in the docs is valid", async () => {
  const rondos = PAGES.flatMap((page) =>
    blocks(page).filter((text) => /^(rondo|tests):/m.test(text)).map((text, index) => [`${page}.${index}.yaml`, text])
  );
  assert.ok(rondos.length > 10);
  for (const [path, text] of rondos) {
    const problems = [];
    parseRondo({ path, text }, problems);
    assert.deepEqual(problems, []);
  }
  // One that names a motif, or is one, cannot be validated by itself.
  const whole = rondos.filter(([, text]) => /^servers?:/m.test(text) && !/\bmotif:/.test(text));
  using dir = folder(Object.fromEntries(whole));
  assertExit(await dir.ocarina(["validate", "--offline", ...whole.map(([path]) => path)]), 0);
});

const TUTORIALS = { 1: read("fixtures/examples_v1/notes.yaml"), 2: blocks("docs/tutorial.md")[0] };

for (const [version, rondo] of Object.entries(TUTORIALS)) {
  Deno.test(`the tutorial's rondo plays, locks and keeps its baselines, in version ${version}`, async () => {
    using dir = folder({ "notes.yaml": rondo });
    const server = ["--server", npmServer("filesystem", "{{tmp_dir}}").map((word) => JSON.stringify(word)).join(" ")];
    for (const words of [["play", "--update"], ["lock"], ["lock", "--check"], ["play", "--snapshot"]]) {
      assertExit(await dir.ocarina([...words, ...server, "notes.yaml"]), 0);
    }
  });
}

Deno.test("every link in the docs leads somewhere, and the README lists every page", () => {
  const broken = PAGES.flatMap((page) =>
    [...prose(page).replace(/`[^`\n]*`/g, "").matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(
      ([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
      },
    ).map(([link]) => `${page}: ${link}`)
  );
  assert.deepEqual(broken, []);
  assert.deepEqual(PAGES.slice(1).filter((page) => !read("README.md").includes(`(${page})`)), []);
});

Deno.test("each command's help has an example, and the docs name each of its flags", async () => {
  const docs = PAGES.map(read).join("\n");
  for (const name of COMMANDS.keys()) {
    const help = await ocarina([name, "--help"]);
    assertExit(help, 0);
    assert.match(help.stdout, new RegExp(`^Examples?:\\n.*ocarina ${name}`, "m"));
    const flags = [...help.stdout.matchAll(/^ {2}(?:-\w,| {3}) (--[\w-]+)/gm)].map(([, flag]) => flag);
    assert.deepEqual(flags.filter((flag) => !docs.includes(flag)), [], name);
  }
});
