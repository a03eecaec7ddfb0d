/** The licence notices of all that a binary holds, taken from the bundler's own list of its inputs. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./build.ts";
import { BUN_VERSION } from "./release_targets.ts";

const BUN_NOTICE = `Bun ${BUN_VERSION} (MIT)
https://github.com/oven-sh/bun

The binary holds Bun's runtime. Bun links JavaScriptCore and other parts of WebKit (LGPL-2), and further libraries
under their own licences. LICENSE.md in its repository lists them, with the steps to link Bun against a changed WebKit.
Ocarina's source and scripts/build.ts make the binary again, on such a Bun too.`;

const APACHE_TERMS = /Apache License\s+Version 2\.0, January 2004[^]*END OF TERMS AND CONDITIONS/;

const read = (...path: string[]): string => readFileSync(join(ROOT, ...path), "utf8");

/** The copyright notices at the top of source files. */
function headersOf(sources: string[]): string[] {
  const headers = sources.map((path) => /^(?:\/\/.*\n)+|^\/\*[^]*?\*\//.exec(read(path))?.[0].trim() ?? "");
  return [...new Set(headers.filter((header) => /copyright/i.test(header)))].sort();
}

function noticeOf(folder: string, sources: string[]): string {
  const { name, version, license, repository, author } = JSON.parse(read(folder, "package.json"));
  const files = readdirSync(join(ROOT, folder)).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file)).sort();
  if (!license && files.length === 0) throw new Error(`${name} is part of the binary, and states no licence`);
  const texts = files.length > 0
    ? files.map((file) => read(folder, file).trim())
    : ["The package holds no licence file.", ...headersOf(sources)];
  const heading = [
    `${name} ${version} (${license ?? "see below"})`,
    repository?.url ?? repository,
    author?.name ?? author,
  ];
  return [heading.filter(Boolean).join("\n"), ...texts].join("\n\n");
}

/** The text of THIRD_PARTY_NOTICES, from the file that Bun's `--metafile` wrote. */
export function notices(metafile: string): string {
  const inputs = Object.keys(JSON.parse(readFileSync(metafile, "utf8")).inputs).map((path) =>
    path.replaceAll("\\", "/")
  );
  const byPackage = Map.groupBy(inputs, (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0]);
  const packages = [...byPackage].flatMap(([folder, sources]) => folder ? noticeOf(folder, sources) : []).sort();
  // That licence asks for a copy of its terms, and some of its packages ship none.
  if (packages.some((text) => /^.*Apache-2\.0/.test(text)) && !packages.some((text) => APACHE_TERMS.test(text))) {
    throw new Error("a package is under the Apache License, and no package has its terms");
  }
  return ["Ocarina's binary holds the software below.", BUN_NOTICE, ...packages].join(`\n\n${"=".repeat(80)}\n`) + "\n";
}
