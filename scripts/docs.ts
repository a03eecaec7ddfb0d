/** Writes the pages of the reference that the code already describes. */
import { join } from "node:path";
import { GENERATED_PAGES } from "./docs/pages.ts";

for (const [path, render] of Object.entries(GENERATED_PAGES)) {
  Deno.writeTextFileSync(join(import.meta.dirname!, "..", path), await render());
}
