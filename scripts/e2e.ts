/** Runs the end-to-end lanes: each folder of `tests/e2e` but `support` is one. */
import { join } from "node:path";
import { ROOT } from "./build.ts";

const known = [...Deno.readDirSync(join(ROOT, "tests/e2e"))]
  .filter((entry) => entry.isDirectory && entry.name !== "support").map((entry) => entry.name).sort();
const unknown = Deno.args.filter((lane) => !known.includes(lane));
if (unknown.length > 0) {
  console.error(`no lane is named ${unknown.join(" or ")}; the lanes are ${known.join(", ")}`);
  Deno.exit(2);
}

const red: string[] = [];
for (const lane of Deno.args.length > 0 ? Deno.args : known) {
  console.error(`\n== lane ${lane}`);
  const args = ["test", "-A", "--no-check", `tests/e2e/${lane}`];
  const { success } = await new Deno.Command(Deno.execPath(), { args, cwd: ROOT }).spawn().status;
  if (!success) red.push(lane);
}
if (red.length > 0) {
  console.error(`failed lanes: ${red.join(", ")}`);
  Deno.exit(1);
}
