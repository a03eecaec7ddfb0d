/** A chart as inline SVG. */
import type { Section, Series } from "../results/result.ts";
import { type Html, markup } from "./html_text.ts";
import { drawableSeries, formatNumber, rangeOf } from "./section_text.ts";

type Scale = (value: number) => number;

const WIDTH = 560;
const HEIGHT = 280;
const LEFT = 64;
const RIGHT = WIDTH - 20;
const TOP = 12;
const BOTTOM = HEIGHT - 46;
const COLOR_COUNT = 6;
const MAX_BAR_LABELS = 10;
const MAX_DOTS = 60;

const round = (value: number): number => Math.round(value * 10) / 10;

/** Round values, evenly spaced, that cover the range from `min` to `max`. */
function ticksOf(min: number, max: number): number[] {
  const rough = (max - min || Math.abs(max) || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999)!;
  const first = Math.floor(min / step);
  const count = Math.max(1, Math.ceil(max / step) - first);
  return Array.from({ length: count + 1 }, (_, index) => (first + index) * step);
}

function scaleOf(ticks: number[], from: number, to: number): Scale {
  return (value) => round(from + (to - from) * (value - ticks[0]) / (ticks.at(-1)! - ticks[0]));
}

function xTicks(ticks: number[], x: Scale): Html[] {
  return ticks.map((tick) =>
    markup`<path class="axis" d="M${x(tick)} ${BOTTOM}v4"/>
      <text x="${x(tick)}" y="${BOTTOM + 18}" text-anchor="middle">${formatNumber(tick)}</text>`
  );
}

function lines(series: Series[], y: Scale): Html {
  const ticks = ticksOf(...rangeOf(series.flatMap(({ points }) => points.map(([x]) => x))));
  const x = scaleOf(ticks, LEFT, RIGHT);
  const drawn = series.map(({ name, points }, index) => {
    const dots = points.length > MAX_DOTS ? [] : points;
    return markup`<g class="s${index % COLOR_COUNT}">
      <polyline points="${points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ")}"/>
      ${dots.map(([a, b]) => markup`<circle cx="${x(a)}" cy="${y(b)}" r="2.5">${tooltip(name, a, b)}</circle>`)}
    </g>`;
  });
  return markup`${xTicks(ticks, x)}${drawn}`;
}

/** Each x has a slot of the same width, since a histogram's buckets are seldom evenly spaced. */
function bars(series: Series[], y: Scale): Html {
  const xs = [...new Set(series.flatMap(({ points }) => points.map(([x]) => x)))].sort((a, b) => a - b);
  const slots = new Map(xs.map((x, index) => [x, index]));
  const slot = (RIGHT - LEFT) / xs.length;
  const width = Math.min(48, slot * 0.85 / series.length);
  const middle: Scale = (x) => round(LEFT + slot * (slots.get(x)! + 0.5));
  const drawn = series.map(({ name, points }, index) => {
    const rectangles = points.map(([a, b]) => {
      const left = round(middle(a) + width * (index - series.length / 2));
      const height = b === 0 ? 0 : Math.max(1, round(Math.abs(y(0) - y(b))));
      const top = b < 0 ? y(0) : round(y(0) - height);
      const title = tooltip(name, a, b);
      return markup`<rect x="${left}" y="${top}" width="${round(width)}" height="${height}">${title}</rect>`;
    });
    return markup`<g class="s${index % COLOR_COUNT}">${rectangles}</g>`;
  });
  const labelled = xs.filter((_, index) => index % Math.ceil(xs.length / MAX_BAR_LABELS) === 0);
  return markup`${xTicks(labelled, middle)}${drawn}`;
}

const tooltip = (name: string, x: number, y: number): Html =>
  markup`<title>${name}: ${formatNumber(y)} at ${formatNumber(x)}</title>`;

export function chart(section: Exclude<Section, { kind: "table" }>): Html {
  const series = drawableSeries(section.series);
  if (series.length === 0) return markup`<p class="dim">No data.</p>`;
  const ticks = ticksOf(...rangeOf([0, ...series.flatMap(({ points }) => points.map(([, y]) => y))]));
  const y = scaleOf(ticks, BOTTOM, TOP);
  const grid = ticks.map((tick) =>
    markup`<path class="grid" d="M${LEFT} ${y(tick)}H${RIGHT}"/>
      <text x="${LEFT - 8}" y="${y(tick) + 4}" text-anchor="end">${formatNumber(tick)}</text>`
  );
  const legend = series.map(({ name }, index) => markup`<span><i class="s${index % COLOR_COUNT}"></i>${name}</span>`);
  return markup`<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${section.title}">
    ${grid}${section.kind === "lines" ? lines(series, y) : bars(series, y)}
    <path class="axis" d="M${LEFT} ${TOP}V${BOTTOM}H${RIGHT}"/>
    <text x="${(LEFT + RIGHT) / 2}" y="${HEIGHT - 6}" text-anchor="middle">${section.xLabel}</text>
    <text transform="translate(13 ${(TOP + BOTTOM) / 2}) rotate(-90)" text-anchor="middle">${section.yLabel}</text>
  </svg><p class="legend">${legend}</p>`;
}
