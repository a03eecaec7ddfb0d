/** Turns findings into the cases, tables and JSON of a report. */
import { createFailure, EXIT, type Failure } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import type { Section, UntimedCase } from "../../results/result.ts";
import { type Finding, type Rule, RULE_IDS, type RuleId, RULES } from "./finding.ts";
import type { TokenEstimate } from "./tokens.ts";

/** A finding is known if the baseline has it. */
export type Judged = Finding & { isKnown: boolean };

/** Without `verbose`, long lists are cut. */
export type ViewOptions = { strict: boolean; verbose: boolean };

const MAX_SHOWN_FINDINGS = 20;

const ruleOf = (id: RuleId): Rule => RULES[id];

function failuresOfRule(id: RuleId, findings: Judged[], { verbose }: ViewOptions): Failure[] {
  const shown = verbose ? findings : findings.slice(0, MAX_SHOWN_FINDINGS);
  const failures = shown.map(({ message, quotes, at }) => createFailure(EXIT.failed, message, { notes: quotes, at }));
  const omitted = findings.length - shown.length;
  if (omitted > 0) failures.push(createFailure(EXIT.failed, `and ${omitted} more, which --verbose shows`));
  const { advice, link } = ruleOf(id);
  failures.at(-1)!.hint = link ? `${advice}\n${link}` : advice;
  return failures;
}

/** A rule is one case, or two where the baseline has only some of its findings. Notes are no cases. */
export function casesOf(applied: readonly RuleId[], findings: Judged[], options: ViewOptions): UntimedCase[] {
  const byRule = Map.groupBy(findings, ({ id }) => id);
  return RULE_IDS.filter((id) => applied.includes(id) && ruleOf(id).level !== "note").flatMap((id): UntimedCase[] => {
    const own = byRule.get(id);
    if (!own) return [{ name: id, status: "ok", failures: [] }];
    return Array.from(Map.groupBy(own, ({ isKnown }) => isKnown), ([isKnown, group]) => {
      const { file, line } = group[0].at ?? {};
      const result = { name: id, failures: failuresOfRule(id, group, options), file, line };
      if (isKnown) return { ...result, status: "skipped", recovered: "known" };
      const fails = ruleOf(id).level === "fail" || options.strict;
      return fails ? { ...result, status: "failed" } : { ...result, status: "skipped", recovered: "warning" };
    });
  });
}

/** Without `verbose`, the first note of each kind stands for the others. */
export function notesSection(title: string, findings: Judged[], { verbose }: ViewOptions): Section[] {
  const notes = findings.filter(({ id, isKnown }) => ruleOf(id).level === "note" && !isKnown);
  const rows = [...Map.groupBy(notes, ({ id }) => id)].flatMap(([id, [first, ...rest]]) => {
    if (verbose || rest.length === 0) return [first, ...rest].map(({ message }) => [id, message]);
    return [[id, `${first.message} (and ${rest.length} more)`]];
  });
  return rows.length > 0 ? [{ kind: "table", title, columns: ["Note", "Advice"], rows }] : [];
}

export function tokensSection(title: string, { total, instructions, tools }: TokenEstimate): Section {
  const rows = tools.map(({ name, tokens }) => [name, String(tokens)]);
  if (instructions > 0) rows.push(["(instructions)", String(instructions)]);
  return { kind: "table", title, columns: ["Tool", "Tokens"], rows: [...rows, ["(total)", String(total)]] };
}

export function findingJson({ id, server, name, path, message, quotes, at, isKnown }: Judged): JsonObject {
  const { level, link } = ruleOf(id);
  const texts = Object.fromEntries(quotes?.map(({ label, text }) => [label.replace(" ", "_"), text]) ?? []);
  const place = { file: at?.file, line: at?.line };
  return { id, level, server, name, path, message, ...texts, ...place, link, known: isKnown || undefined };
}
