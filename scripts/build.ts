/** Builds `dist/ocarina` with Bun. */
import { join } from "node:path";

/** The project's folder. */
export const ROOT = join(import.meta.dirname!, "..");

/** Compiles the program to `outfile`. `more` takes Bun's flags for another target. */
export async function build(outfile: string, more: string[] = []): Promise<void> {
  const { success, stderr } = await new Deno.Command(join(ROOT, "node_modules/bun/bin/bun.exe"), {
    cwd: ROOT,
    args: [
      ...["build", "main.ts", "--compile", "--minify", "--bytecode", "--format=esm", "--splitting"],
      // Without these two the binary would read .env, and run a bunfig.toml's preload, from the user's folder.
      ...["--no-compile-autoload-dotenv", "--no-compile-autoload-bunfig"],
      ...["--outfile", outfile, ...more],
    ],
  }).output();
  if (!success) throw new Error(`the build failed:\n${new TextDecoder().decode(stderr)}`);
}

if (import.meta.main) {
  await build("dist/ocarina");
  console.error("built dist/ocarina");
}
