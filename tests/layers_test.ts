import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { ROOT } from "./support/ocarina.ts";

const FEATURES = ["suite", "snapshot", "contract", "generate", "serve", "recording", "load", "check", "eval"];
const LAYERS = [["base"], ["rondo"], ["expr"], ["mcp"], ["plan"], ["engine"], FEATURES, ["report"], ["cli"]];
const layerOf = (folder: string) => LAYERS.findIndex((layer) => layer.includes(folder));

Deno.test("imports point up the list of layers only, and no feature imports another", () => {
  const files = readdirSync(join(ROOT, "src"), { recursive: true, encoding: "utf8" }).map((path) =>
    path.replaceAll("\\", "/")
  )
    .filter((path) => path.endsWith(".ts") && !path.endsWith("_test.ts"));
  assert.ok(files.length > 50);
  const wrong = files.flatMap((file) => {
    const [from] = file.split("/");
    assert.notEqual(layerOf(from), -1, `${from} has no place in the layers`);
    const imports = readFileSync(join(ROOT, "src", file), "utf8").matchAll(/(?:from |import\()"(\.[^"]+\.ts)"/g);
    return [...imports].map(([, path]) => posix.join(posix.dirname(file), path).split("/")[0])
      .filter((to) => to !== from && layerOf(to) >= layerOf(from)).map((to) => `${file} imports ${to}`);
  });
  assert.deepEqual(wrong, []);
});
