import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { ROOT } from "./support/ocarina.ts";

const LAYERS = [
  "base",
  "secrets",
  "process",
  "schema",
  "mcp",
  "language",
  "results",
  "engine",
  "features",
  "report",
  "cli",
];

const FILES = readdirSync(join(ROOT, "src"), { recursive: true, encoding: "utf8" })
  .map((path) => path.replaceAll("\\", "/"))
  .filter((path) => path.endsWith(".ts") && !path.endsWith("_test.ts"));

const sourceOf = (file: string) => readFileSync(join(ROOT, "src", file), "utf8");

/** The files that one imports: for values, for types, or lazily. */
function importsOf(file: string) {
  const imports = sourceOf(file).matchAll(/(?:from |import\(\s*)"(\.[^"]+\.ts)"/g);
  return [...imports].map(([, path]) => posix.join(posix.dirname(file), path));
}

Deno.test("imports point up the list of layers only, and no feature imports another", () => {
  assert.ok(FILES.length > 50);
  const wrong = FILES.flatMap((file) => {
    const [layer, feature] = file.split("/");
    assert.ok(LAYERS.includes(layer), `${layer} has no place in the layers`);
    return importsOf(file).filter((imported) => {
      const [importedLayer, importedFeature] = imported.split("/");
      if (layer === "features" && importedLayer === "features") return feature !== importedFeature;
      return LAYERS.indexOf(importedLayer) > LAYERS.indexOf(layer);
    }).map((imported) => `${file} imports ${imported}`);
  });
  assert.deepEqual(wrong, []);
});
