/** The licence notices of all that a binary holds, taken from the bundler's own list of its inputs. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./build.ts";
import { BUN_VERSION } from "./release_targets.ts";

const BUN_NOTICE = `Bun ${BUN_VERSION} (MIT)
https://github.com/oven-sh/bun

The binary holds Bun's runtime. Bun links JavaScriptCore and other parts of WebKit (LGPL-2), and further libraries
under their own licences. They are listed, with the steps to link Bun against a changed WebKit, in
https://github.com/oven-sh/bun/blob/bun-v${BUN_VERSION}/LICENSE.md
Ocarina's source and \`deno task build\` make the binary again, on such a Bun too.`;

const APACHE_TERMS = /Apache License\s+Version 2\.0, January 2004[^]*END OF TERMS AND CONDITIONS/;

function noticeOf(folder: string): string {
  const { name, version, license, repository, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file)).sort()
    .map((file) => readFileSync(join(folder, file), "utf8").trim());
  if (!license && texts.length === 0) throw new Error(`${name} is part of the binary, and states no licence`);
  const heading = [
    `${name} ${version} (${license ?? "see below"})`,
    repository?.url ?? repository,
    author?.name ?? author,
  ];
  const body = texts.join("\n\n") || "The package holds no licence file.";
  return `${heading.filter(Boolean).join("\n")}\n\n${body}`;
}

/** The text of THIRD_PARTY_NOTICES, from the file that Bun's `--metafile` wrote. */
export function notices(metafile: string): string {
  const inputs = Object.keys(JSON.parse(readFileSync(metafile, "utf8")).inputs);
  const folders = inputs.flatMap((path) =>
    /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path.replaceAll("\\", "/"))?.[0] ?? []
  );
  const packages = [...new Set(folders)].map((folder) => noticeOf(join(ROOT, folder))).sort();
  // That licence asks for a copy of its terms, and some of its packages ship none.
  if (packages.some((text) => /^.*Apache-2\.0/.test(text)) && !packages.some((text) => APACHE_TERMS.test(text))) {
    throw new Error("a package is under the Apache License, and no package has its terms");
  }
  return ["Ocarina's binary holds the software below.", BUN_NOTICE, ...packages].join(`\n\n${"=".repeat(80)}\n`) + "\n";
}
