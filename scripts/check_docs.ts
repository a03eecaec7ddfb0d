/** Writes docs/checks.md from the table of checks. */
import { join } from "node:path";
import type { Check } from "../src/features/check/check.ts";
import { linkOf } from "../src/features/check/links.ts";
import { CHECKS, GROUPS } from "../src/features/check/table.ts";
import { REVISIONS } from "../src/mcp/protocol/types.ts";

/** Where the page is. */
export const CHECKS_PAGE = join(import.meta.dirname!, "../docs/checks.md");

const TRANSPORTS = { stdio: "stdio", http: "HTTP", sse: "HTTP+SSE" };

function row(check: Check): string {
  const { id, level, mustFrom, from, until, over, needs, rule } = check;
  const revisions = from && from === until ? [from] : [from && `from ${from}`, until && `until ${until}`];
  const where = [
    revisions.filter(Boolean).join(" "),
    over?.map((name) => TRANSPORTS[name]).join(" or "),
    needs && `with \`${needs}\``,
  ].filter(Boolean).join(", ");
  const levels = mustFrom ? `${level}; MUST from ${mustFrom}` : level;
  return `| [\`${id}\`](${linkOf(check, REVISIONS.at(-1)!)}) | ${levels} | ${where || "always"} | ${rule} |`;
}

/** The page's text. */
export function checksPage(): string {
  const groups = Object.entries(GROUPS).map(([heading, checks]) =>
    `## ${heading}\n\n| Check | Level | Applies | Rule |\n|---|---|---|---|\n${checks.map(row).join("\n")}\n`
  );
  return [
    "# The checks\n",
    `The ${CHECKS.length} checks of [\`ocarina check\`](check.md), in the order in which they run. Each id links to ` +
    "its source in the latest revision that has the rule; a report links to the revision that was spoken.\n",
    "`deno run -A scripts/check_docs.ts` writes this page from the table in `src/features/check`.\n",
    ...groups,
  ].join("\n");
}

if (import.meta.main) Deno.writeTextFileSync(CHECKS_PAGE, checksPage());
