/** Builds the benchmark's own programs into the cache, and finds the others. */
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { cached, must } from "../../tests/e2e/support/install.ts";
import { BUN, ROOT } from "../build.ts";

/** The path of each program. */
export interface Programs {
  ocarina: string;
  /** Go Ocarina, where `--go` names it. */
  go?: string;
  mcpAssert: string;
  echo: string;
  measure: string;
  floor: string;
  sdk: string;
}

/** Compiles the first of the `sources`, unless the cache has a build of them all. */
async function built(name: string, sources: string[], compiler: string[], outFlag: string): Promise<string> {
  const recipe = [compiler, ...[...sources, "deno.json"].map((path) => readFileSync(join(ROOT, path), "utf8"))];
  const compile = (folder: string): Promise<string> =>
    must([...compiler, sources[0], outFlag, join(folder, name)], { cwd: ROOT });
  return join(await cached(`bench-${name}`, recipe, compile), name);
}

/** Makes the programs ready. The two clients run on the same Bun as Ocarina. */
export async function programs(): Promise<Omit<Programs, "ocarina" | "go">> {
  const cc = ["cc", "-O2", "-pthread"];
  const bun = [BUN, "build", "--compile", "--minify", "--format=esm"];
  const floorSources = ["scripts/bench/floor.ts", "src/mcp/transport/reply_poll.ts"];
  const [mcpAssert] = globSync(join(ROOT, "node_modules/.deno/*mcp-assert-*/node_modules/*/*/bin/mcp-assert"));
  if (!mcpAssert) throw new Error("mcp-assert has no binary for this system");
  return {
    mcpAssert,
    echo: await built("echo", ["fixtures/echo.c"], cc, "-o"),
    measure: await built("measure", ["scripts/bench/measure.c"], cc, "-o"),
    floor: await built("floor", floorSources, [...bun, "--aot", "--trim"], "--outfile"),
    sdk: await built("sdk_loop", ["scripts/bench/sdk_loop.ts"], [...bun, "--bytecode"], "--outfile"),
  };
}
