/** One case on the HTML page: a row that unfolds. */
import { formatDuration } from "../base/duration.ts";
import type { Failure, Note } from "../base/errors.ts";
import { tryParseJson } from "../base/json.ts";
import { oneLine } from "../base/text.ts";
import type { CaseResult } from "../results/result.ts";
import { failureLines } from "./failure_text.ts";
import { type Html, markup } from "./html_text.ts";
import { keptDetail, type Mask } from "./lines.ts";
import { messageOfCase, outcomeOf, placeOf, recoveryOf, titleOf } from "./outcome.ts";

/** What the rows of one page share. */
export interface Page {
  mask: Mask;
  longestMs: number;
  /** How many more characters of details the page takes from cases that did not fail. */
  room: number;
}

const INDENTED_LENGTH = 10_000;

function failureBlock(failure: Failure, mask: Mask): Html {
  const lines = failureLines(failure, mask).map(({ margin, text, tone = "" }) =>
    markup`<span class="line ${tone}">${margin && markup`<span class="dim">${margin}</span>`}${text}${"\n"}</span>`
  );
  return markup`<pre class="failure">${lines}</pre>`;
}

/** JSON is indented. That undoes its escapes, so it is masked once more. */
function readable(text: string, mask: Mask): string {
  const masked = mask(text);
  const value = masked.length <= INDENTED_LENGTH && /^[[{]/.test(masked) ? tryParseJson(masked) : undefined;
  return value === undefined ? masked.replaceAll("\r\n", "\n") : mask(JSON.stringify(value, undefined, 2));
}

function details(result: CaseResult, page: Page): Html {
  const notes: Note[] = [...result.details ?? [], ...result.output ? [{ label: "output", text: result.output }] : []];
  if (notes.length > 0 && page.room <= 0 && result.status !== "failed") {
    return markup`<p class="dim">The details are left out, to keep the page small.</p>`;
  }
  const blocks = notes.map(({ label, text }) => {
    const shown = keptDetail(readable(text, page.mask));
    page.room -= shown.length;
    return markup`<div><h4>${page.mask(label)}</h4><pre>${shown}</pre></div>`;
  });
  return markup`<div class="details">${blocks}</div>`;
}

function facts(result: CaseResult, mask: Mask): Html[] {
  const { server, protocol, method, tool, resource } = result;
  return Object.entries({ at: placeOf(result), server, protocol, method, tool, resource })
    .map(([name, value]) => value ? markup`<span>${name} <b>${oneLine(mask(value))}</b> </span>` : markup``);
}

/** A case's row. `open` unfolds it from the start. */
export function caseRow(result: CaseResult, id: number, open: boolean, page: Page): Html {
  const { mask } = page, outcome = outcomeOf(result);
  const view = recoveryOf(result) ?? messageOfCase(result) ?? result.output ?? "";
  const share = Math.round(100 * result.durationMs / (page.longestMs || 1));
  const ms = result.durationMs.toFixed(3);
  return markup`<details class="case ${outcome}" id="case-${id}" data-ms="${ms}"${open && markup` open`}>
    <summary>
      <span class="badge">${outcome.toUpperCase()} </span>
      <span class="name">${oneLine(mask(titleOf(result)), 300)} <span class="dim">${
    oneLine(mask(view), 160)
  }</span></span>
      <span class="time" style="--share:${share}%"> ${formatDuration(result.durationMs)} </span>
    </summary>
    <div class="body">
      <p class="facts">${facts(result, mask)}</p>
      ${result.message && markup`<p>${keptDetail(mask(result.message))}</p>`}
      ${result.failures.map((failure) => failureBlock(failure, mask))}
      ${details(result, page)}
    </div>
  </details>`;
}
