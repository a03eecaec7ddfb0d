/** One case on the HTML page: a row that unfolds. */
import { formatDuration } from "../base/duration.ts";
import { type Failure, noteOf } from "../base/errors.ts";
import { oneLine } from "../base/text.ts";
import type { CaseResult } from "../results/result.ts";
import { failureLines } from "./failure_text.ts";
import { type Html, markup } from "./html_text.ts";
import { indentedJson, truncateDetail } from "./lines.ts";
import { messageOfCase, outcomeOf, placeOf, recoveryOf, titleOf } from "./outcome.ts";

/** What the rows of one page share. */
export interface Page {
  longestMs: number;
  nextId: number;
  /** The cases that are open from the start. */
  unfolded: ReadonlySet<CaseResult>;
  /** How many more characters of details the page takes from cases that did not fail. */
  remainingDetails: number;
}

function failureBlock(failure: Failure): Html {
  const lines = failureLines(failure).map(({ margin, text, tone = "" }) =>
    markup`<span class="line ${tone}">${margin && markup`<span class="dim">${margin}</span>`}${text}${"\n"}</span>`
  );
  return markup`<pre class="failure">${lines}</pre>`;
}

function details(result: CaseResult, page: Page): Html {
  const notes = [...result.details ?? [], ...noteOf("output", result.output ?? "")];
  if (notes.length > 0 && page.remainingDetails <= 0 && result.status !== "failed") {
    return markup`<p class="dim">The details are left out, to keep the page small.</p>`;
  }
  const blocks = notes.map(({ label, text }) => {
    const shown = truncateDetail(indentedJson(text) ?? text.replaceAll("\r\n", "\n"));
    page.remainingDetails -= shown.length;
    return markup`<div><h4>${label}</h4><pre>${shown}</pre></div>`;
  });
  return markup`<div class="details">${blocks}</div>`;
}

function facts(result: CaseResult): Html[] {
  const { server, protocol, method, tool, resource } = result;
  return Object.entries({ at: placeOf(result), server, protocol, method, tool, resource })
    .map(([name, value]) => value ? markup`<span>${name} <b>${oneLine(value)}</b> </span>` : markup``);
}

export function caseRow(result: CaseResult, page: Page): Html {
  const open = page.unfolded.has(result) && markup` open`;
  const outcome = outcomeOf(result);
  const preview = oneLine(recoveryOf(result) ?? messageOfCase(result) ?? result.output ?? "", 160);
  const share = Math.round(100 * result.durationMs / (page.longestMs || 1));
  const ms = result.durationMs.toFixed(3);
  return markup`<details class="case ${outcome}" id="case-${page.nextId++}" data-ms="${ms}"${open}>
    <summary>
      <span class="badge">${outcome.toUpperCase()} </span>
      <span class="name">${oneLine(titleOf(result), 300)} <span class="dim">${preview}</span></span>
      <span class="time" style="--share:${share}%"> ${formatDuration(result.durationMs)} </span>
    </summary>
    <div class="body">
      <p class="facts">${facts(result)}</p>
      ${result.message && markup`<p>${truncateDetail(result.message)}</p>`}
      ${result.failures.map(failureBlock)}
      ${details(result, page)}
    </div>
  </details>`;
}
