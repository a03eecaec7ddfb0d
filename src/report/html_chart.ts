/** A chart as inline SVG. */
import type { Section, Series } from "../results/result.ts";
import { type Html, markup } from "./html_text.ts";
import type { Mask } from "./lines.ts";
import { drawable, figure, rangeOf } from "./section_text.ts";

type Chart = Exclude<Section, { kind: "table" }>;
type Scale = (value: number) => number;

const [WIDTH, HEIGHT] = [560, 280];
const [LEFT, RIGHT, TOP, BOTTOM] = [64, WIDTH - 20, 12, HEIGHT - 46];
const COLORS = 6;
const BAR_LABELS = 10;
const DOTTED_POINTS = 60;

const round = (value: number): number => Math.round(value * 10) / 10;

/** Round values, evenly spaced, from at most `least` to at least `most`. */
function ticksOf(least: number, most: number): number[] {
  const rough = (most - least || Math.abs(most) || 1) / 5, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999)!;
  const first = Math.floor(least / step), count = Math.max(1, Math.ceil(most / step) - first);
  return Array.from({ length: count + 1 }, (_, index) => (first + index) * step);
}

function scaleOf(ticks: number[], from: number, to: number): Scale {
  return (value) => round(from + (to - from) * (value - ticks[0]) / (ticks.at(-1)! - ticks[0]));
}

function xTicks(ticks: number[], x: Scale): Html[] {
  return ticks.map((tick) =>
    markup`<path class="axis" d="M${x(tick)} ${BOTTOM}v4"/>
      <text x="${x(tick)}" y="${BOTTOM + 18}" text-anchor="middle">${figure(tick)}</text>`
  );
}

function lines(series: Series[], y: Scale): Html {
  const ticks = ticksOf(...rangeOf(series.flatMap(({ points }) => points.map(([x]) => x))));
  const x = scaleOf(ticks, LEFT, RIGHT);
  const drawn = series.map(({ name, points }, index) => {
    const dots = points.length > DOTTED_POINTS ? [] : points;
    return markup`<g class="s${index % COLORS}">
      <polyline points="${points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ")}"/>
      ${dots.map(([a, b]) => markup`<circle cx="${x(a)}" cy="${y(b)}" r="2.5">${tip(name, a, b)}</circle>`)}
    </g>`;
  });
  return markup`${xTicks(ticks, x)}${drawn}`;
}

/** Each x has a slot of the same width, since a histogram's buckets are seldom evenly spaced. */
function bars(series: Series[], y: Scale): Html {
  const xs = [...new Set(series.flatMap(({ points }) => points.map(([x]) => x)))].sort((a, b) => a - b);
  const slots = new Map(xs.map((x, index) => [x, index]));
  const slot = (RIGHT - LEFT) / xs.length, width = Math.min(48, slot * 0.85 / series.length);
  const middle: Scale = (x) => round(LEFT + slot * (slots.get(x)! + 0.5));
  const drawn = series.map(({ name, points }, index) => {
    const rectangles = points.map(([a, b]) => {
      const left = round(middle(a) + width * (index - series.length / 2));
      const height = b === 0 ? 0 : Math.max(1, round(Math.abs(y(0) - y(b))));
      const top = b < 0 ? y(0) : round(y(0) - height);
      return markup`<rect x="${left}" y="${top}" width="${round(width)}" height="${height}">${tip(name, a, b)}</rect>`;
    });
    return markup`<g class="s${index % COLORS}">${rectangles}</g>`;
  });
  return markup`${xTicks(xs.filter((_, index) => index % Math.ceil(xs.length / BAR_LABELS) === 0), middle)}${drawn}`;
}

function tip(name: string, x: number, y: number): Html {
  return markup`<title>${name}: ${figure(y)} at ${figure(x)}</title>`;
}

/** A chart with its axes and its legend. */
export function chart(section: Chart, mask: Mask): Html {
  const series = drawable(section.series).map(({ name, points }) => ({ name: mask(name), points }));
  if (series.length === 0) return markup`<p class="dim">No data.</p>`;
  const ticks = ticksOf(...rangeOf([0, ...series.flatMap(({ points }) => points.map(([, y]) => y))]));
  const y = scaleOf(ticks, BOTTOM, TOP);
  const grid = ticks.map((tick) =>
    markup`<path class="grid" d="M${LEFT} ${y(tick)}H${RIGHT}"/>
      <text x="${LEFT - 8}" y="${y(tick) + 4}" text-anchor="end">${figure(tick)}</text>`
  );
  const legend = series.map(({ name }, index) => markup`<span><i class="s${index % COLORS}"></i>${name}</span>`);
  return markup`<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${mask(section.title)}">
    ${grid}${section.kind === "lines" ? lines(series, y) : bars(series, y)}
    <path class="axis" d="M${LEFT} ${TOP}V${BOTTOM}H${RIGHT}"/>
    <text x="${(LEFT + RIGHT) / 2}" y="${HEIGHT - 6}" text-anchor="middle">${mask(section.xLabel)}</text>
    <text transform="translate(13 ${(TOP + BOTTOM) / 2}) rotate(-90)" text-anchor="middle">${
    mask(section.yLabel)
  }</text>
  </svg><p class="legend">${legend}</p>`;
}
