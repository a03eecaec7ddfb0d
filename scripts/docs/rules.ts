/** The page of the rules of `check` and `audit`, from their tables. */
import { RULES } from "../../src/features/audit/finding.ts";
import { type ConformanceCheck, ruleOf } from "../../src/features/check/check.ts";
import { CHECKS, GROUPS } from "../../src/features/check/table.ts";
import { REVISIONS } from "../../src/mcp/protocol/types.ts";
import { code, list, page, plain } from "./markdown.ts";

function describeCheck(check: ConformanceCheck): string {
  const { level, text, link } = ruleOf(check, REVISIONS.at(-1)!);
  const mark = check.warnsOnly && level === "MUST" ? "†" : "";
  return `[${code(check.id)}](${link}) ${level}${mark}: ${text}`;
}

function auditRules(): string[] {
  const byLevel = Map.groupBy(Object.entries(RULES), ([, { level }]) => level);
  return [...byLevel].flatMap(([level, rules]) => [
    `### Level ${code(level)}`,
    list(rules.map(([id, { finds, link }]) => `${link ? `[${code(id)}](${link})` : code(id)}: ${plain(finds)}`)),
  ]);
}

export function rulesPage(): string {
  return page("The rules of check and audit", [
    "## check",
    `These are the ${CHECKS.length} checks of [\`ocarina check\`](check.md). The level and the link are those of the ` +
    "latest revision that has the rule. `--verbose` shows which apply to your server. " +
    "A MUST† came after the first release, and fails only with `--strict`.",
    ...Object.entries(GROUPS).flatMap(([title, checks]) => [`### ${title}`, list(checks.map(describeCheck))]),
    "## audit",
    "These are the findings of [`ocarina audit`](audit.md).",
    ...auditRules(),
  ]);
}
