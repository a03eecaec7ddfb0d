/** Builds `dist/ocarina-deno` with `deno compile`, which downloads its runtime unless DENORT_BIN names one. */
import { ROOT } from "./build.ts";

const args = [
  ...["compile", "--allow-all", "--no-check", "--output", "dist/ocarina-deno"],
  // Otherwise the binary would hold all of node_modules, Bun and the test servers included.
  ...["--node-modules-dir=none", "--exclude-unused-npm"],
  ...[...Deno.args, "main.ts"],
];
Deno.exit((await new Deno.Command(Deno.execPath(), { args, cwd: ROOT }).spawn().status).code);
