/** The changes between two versions of a server, as Markdown for a pull request or release notes. */
import { backtickFence, oneLine } from "../base/text.ts";
import type { ChangeLog, LoggedChange } from "../results/result.ts";
import { fenced, inline, takeBytes } from "./markdown_text.ts";
import { changeTally } from "./outcome.ts";
import { differingPart, visible } from "./visible.ts";

/** A comment on GitHub takes 65,536 characters. */
const GROUPS: { verdict: LoggedChange["verdict"]; title: string; maxBytes: number }[] = [
  { verdict: "breaking", title: "Breaking changes", maxBytes: 30_000 },
  { verdict: "new", title: "New", maxBytes: 12_000 },
  { verdict: "compatible", title: "Compatible changes", maxBytes: 20_000 },
];
const MAX_NOTICE_BYTES = 2000;

/** A text as code on one line, whatever backticks it has. */
function code(text: string): string {
  const line = visible(oneLine(text, 300));
  const fence = backtickFence(line, 1);
  return fence.length > 1 || line === "" ? `${fence} ${line} ${fence}` : fence + line + fence;
}

function subjectOf({ kind, name, server }: LoggedChange): string {
  const noun = kind[0].toUpperCase() + kind.slice(1);
  return `${noun}${name === undefined ? "" : ` ${code(name)}`}${server === undefined ? "" : ` of ${code(server)}`}`;
}

function valuesBlock({ was, now }: LoggedChange, margin: string): string {
  const lines = [was && `- ${differingPart(was, now)}`, now && `+ ${differingPart(now, was)}`].filter(Boolean);
  return lines.length > 0 ? `\n${fenced(lines.join("\n"), "diff")}`.replaceAll("\n", `\n${margin}`) : "";
}

/** One item of the list: a definition that came or went, or one with its changes under it. */
function listItem([subject, changes]: [string, LoggedChange[]]): string {
  const [first] = changes;
  if (first.verdict === "new") return `- ${subject}${first.now ? `: ${inline(first.now)}` : ""}`;
  if (changes.length === 1 && !first.path) return `- ${subject} ${inline(first.message)}`;
  const lines = changes.map((change) =>
    `  - ${change.path && `${code(change.path)}: `}${inline(change.message)}${valuesBlock(change, "    ")}`
  );
  return [`- ${subject}`, ...lines].join("\n");
}

export function changeLogPage({ from, to, changes }: ChangeLog, notices: readonly string[]): string {
  const groups = GROUPS.flatMap(({ verdict, title, maxBytes }) => {
    const bySubject = Map.groupBy(changes.filter((each) => each.verdict === verdict), subjectOf);
    const { shown, rest } = takeBytes(maxBytes, [...bySubject], listItem);
    return bySubject.size > 0 ? [`### ${title}`, shown.join("\n"), rest] : [];
  });
  const { shown, rest } = takeBytes(MAX_NOTICE_BYTES, [...notices], inline);
  const headline = changes.length > 0 ? changeTally(changes) : "No changes";
  const blocks = [`## ${headline}`, `From ${code(from)} to ${code(to)}.`, ...shown, rest, ...groups];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
