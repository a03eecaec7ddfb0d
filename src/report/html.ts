/** The HTML report: one page that needs no other file, and that reads without its script too. */
import { createHash } from "node:crypto";
import { formatDuration } from "../base/duration.ts";
import { oneLine } from "../base/text.ts";
import { VERSION } from "../base/version.ts";
import { type CaseResult, type RunResult, type Section, type SuiteResult, verdictOf } from "../results/result.ts";
import { caseRow, type Page } from "./html_case.ts";
import { chart } from "./html_chart.ts";
import { SCRIPT } from "./html_script.ts";
import { STYLE } from "./html_style.ts";
import { Html, markup } from "./html_text.ts";
import type { Mask } from "./lines.ts";
import { noticesOf, type Outcome, outcomeOf, tally, titleOf } from "./outcome.ts";
import { isNumeric, rangeOf } from "./section_text.ts";

const DETAILS_ROOM = 20_000_000;
/** How many failures start unfolded, and get a link at the top of a page of more cases than that. */
const FIRST_FAILURES = 20;
const FILTERS: Record<Outcome, string> = { fail: "Failed", warn: "Warned", pass: "Passed", skip: "Skipped" };

function sectionCard(section: Section, mask: Mask): Html {
  const title = markup`<h2>${mask(section.title)}</h2>`;
  if (section.kind !== "table") return markup`<section class="card chart">${title}${chart(section, mask)}</section>`;
  const kinds = section.columns.map((_, index) => isNumeric(section.rows, index) ? "number" : "");
  const head = section.columns.map((name, index) => markup`<th class="${kinds[index]}">${mask(name)}</th>`);
  const rows = section.rows.map((row) =>
    markup`<tr>${row.map((cell, index) => markup`<td class="${kinds[index]}">${mask(cell)}</td>`)}</tr>`
  );
  return markup`<section class="card table">${title}<table><thead><tr>${head}</tr></thead>${rows}</table></section>`;
}

function* suiteCard(suite: SuiteResult, row: (result: CaseResult) => Html, mask: Mask): Generator<string> {
  yield markup`<section class="card suite">
    <header><h2>${mask(suite.name)}</h2><span class="dim">${tally(verdictOf([suite]), suite.durationMs)}</span></header>
    <div class="cases">`.markup;
  for (const result of suite.cases) yield row(result).markup;
  yield "</div></section>";
}

function toolbar(counts: [Outcome, number][], total: number): Html {
  const button = (outcome: string, label: string, count: number): Html =>
    markup`<button data-outcome="${outcome}" aria-pressed="${String(!outcome)}">${label} <b>${count}</b></button>`;
  return markup`<nav hidden>
    <input id="filter" type="search" placeholder="Filter by name, tool, file or text" aria-label="Filter">
    ${button("", "All", total)}${counts.map(([outcome, count]) => button(outcome, FILTERS[outcome], count))}
    <button id="slowest" aria-pressed="false">Slowest first</button>
    <output id="shown" class="dim"></output>
  </nav>`;
}

/** The verdict, the sections, and each case with its time, its failures and its details. */
export function* render(run: RunResult, mask: Mask): Generator<string> {
  const verdict = verdictOf(run.suites), cases = run.suites.flatMap((suite) => suite.cases);
  const [outcome, word] = verdict.failed > 0
    ? ["fail", "Failed"]
    : verdict.passed > 0
    ? ["pass", "Passed"]
    : ["warn", "Nothing checked"];
  const groups = Map.groupBy(cases, outcomeOf);
  const counts = (Object.keys(FILTERS) as Outcome[]).filter((each) => groups.has(each))
    .map((each): [Outcome, number] => [each, groups.get(each)!.length]);
  const unfolded = new Set(groups.get("fail")?.slice(0, FIRST_FAILURES));
  const page: Page = { mask, room: DETAILS_ROOM, longestMs: rangeOf(cases.map((each) => each.durationMs))[1] };
  let id = 0;
  const row = (result: CaseResult): Html => caseRow(result, id++, unfolded.has(result), page);
  const links = cases.length <= FIRST_FAILURES ? [] : [...unfolded].map((each) => {
    return markup`<li><a href="#case-${cases.indexOf(each)}">${oneLine(mask(titleOf(each)))}</a></li>`;
  });
  const script = createHash("sha256").update(SCRIPT).digest("base64");
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${script}'`;
  const started = `${new Date(run.startedAt).toISOString().slice(0, 19).replace("T", " ")} UTC`;
  const shard = run.shard && ` · shard ${run.shard.index}/${run.shard.count}`;
  yield markup`<!doctype html><html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta name="generator" content="ocarina ${VERSION}">
    <title>${word}: ocarina ${run.command}</title>
    <style>${new Html(STYLE)}</style>
  </head><body>
    <header id="top" class="${outcome}">
      <p class="dim">ocarina ${run.command}${shard} · ${started} · exit ${verdict.exit}</p>
      <h1><span class="verdict">${word}</span> <span id="tally">${tally(verdict, run.durationMs)}</span></h1>
      <div class="meter">${counts.map(([each, count]) => markup`<i class="${each}" style="flex:${count}"></i>`)}</div>
      ${noticesOf(run, verdict).map((remark) => markup`<p class="remark">${oneLine(mask(remark), 2000)}</p>`)}
      ${links.length > 0 && markup`<ul class="links">${links}</ul>`}
    </header>
    <div class="sections">${run.sections?.map((section) => sectionCard(section, mask))}</div>
    ${toolbar(counts, cases.length)}
    <main>`.markup;
  for (const suite of run.suites) yield* suiteCard(suite, row, mask);
  yield markup`</main>
    <footer class="dim">Ocarina ${VERSION} · a full bar is ${formatDuration(Math.max(0, page.longestMs))}</footer>
    <script>${new Html(SCRIPT)}</script>
  </body></html>${"\n"}`.markup;
}
