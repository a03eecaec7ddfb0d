/** Builds `dist/ocarina` with Bun. */
import { join } from "node:path";

/** The project's folder. */
export const ROOT = join(import.meta.dirname!, "..");

/** Bun for this machine. Its npm package uses this name on every system. */
export const BUN = join(ROOT, "node_modules/bun/bin/bun.exe");

/** Runs a program to its end, and throws what it wrote unless it succeeds. */
export async function runTool(program: string, args: string[], cwd = ROOT): Promise<void> {
  const { success, stderr } = await new Deno.Command(program, { args, cwd }).output();
  if (!success) throw new Error(`${program} ${args.join(" ")} failed:\n${new TextDecoder().decode(stderr)}`);
}

/** Compiles the program to `outfile`. `more` takes Bun's flags for another target. */
export function build(outfile: string, more: string[] = []): Promise<void> {
  return runTool(BUN, [
    ...["build", "main.ts", "--compile", "--minify", "--bytecode", "--format=esm", "--splitting"],
    // Without these two the binary would read .env, and run a bunfig.toml's preload, from the user's folder.
    ...["--no-compile-autoload-dotenv", "--no-compile-autoload-bunfig"],
    // Without --aot this drops Bun's own command-line tools, and no API.
    "--trim",
    ...["--outfile", outfile, ...more],
  ]);
}

if (import.meta.main) {
  await build("dist/ocarina");
  console.error("built dist/ocarina");
}
