/** Tables and charts in plain text. */
import { oneLine } from "../base/text.ts";
import type { Section, Series } from "../results/result.ts";
import { widthOf } from "./width.ts";

const BAR_WIDTH = 40;
const SPARKS = "▁▂▃▄▅▆▇█";
const MAX_SPARK_WIDTH = 60;

/** A number for an axis, to three digits. */
export function formatNumber(value: number): string {
  return String(Math.abs(value) >= 1000 ? Math.round(value) : Number(value.toPrecision(3)));
}

/** `Math.min(...values)` would overflow the stack on a long list. */
export function rangeOf(values: readonly number[]): [min: number, max: number] {
  return [values.reduce((a, b) => Math.min(a, b), Infinity), values.reduce((a, b) => Math.max(a, b), -Infinity)];
}

/** Whether a table's column has numbers, which align to the right. */
export function isNumeric(rows: readonly string[][], column: number): boolean {
  return column > 0 && rows.some((row) => /\d/.test(row[column] ?? "")) &&
    rows.every((row) => /^(?:[-–—]?|[-+<>]?[\d.,/]+ ?[^\s]{0,4})$/.test(row[column] ?? ""));
}

/** The series that have a point to draw, with those points. */
export function drawableSeries(series: readonly Series[]): Series[] {
  return series.map(({ name, points }) => ({ name, points: points.filter((point) => point.every(Number.isFinite)) }))
    .filter(({ points }) => points.length > 0);
}

function table(all: string[][]): string[] {
  const [columns, ...rows] = all;
  const widths = columns.map((_, index) => rangeOf(all.map((row) => widthOf(row[index] ?? "")))[1]);
  const alignsRight = columns.map((_, index) => isNumeric(rows, index));
  function pad(cell: string, index: number): string {
    const padding = " ".repeat(widths[index] - widthOf(cell));
    return alignsRight[index] ? padding + cell : cell + padding;
  }
  return all.map((row) => columns.map((_, index) => pad(row[index] ?? "", index)).join("  ").trimEnd());
}

function bars({ points }: Series, xLabel: string, yLabel: string): string[] {
  const max = rangeOf(points.map(([, y]) => y))[1] || 1;
  const bar = (y: number): string => "█".repeat(Math.max(0, Math.ceil(BAR_WIDTH * y / max)));
  const rows = points.map(([x, y]) => [formatNumber(x), formatNumber(y), bar(y)]);
  return table([[xLabel, yLabel, ""], ...rows]);
}

function sparkline({ points }: Series): string[] {
  const values = points.map(([, y]) => y);
  const [min, max] = rangeOf(values);
  const step = Math.ceil(values.length / MAX_SPARK_WIDTH);
  let line = "";
  for (let index = 0; index < values.length; index += step) {
    const peak = rangeOf(values.slice(index, index + step))[1];
    line += SPARKS[Math.max(0, Math.round((SPARKS.length - 1) * peak / (max || 1)))] ?? " ";
  }
  return [line, `${formatNumber(min)} to ${formatNumber(max)}`];
}

/** A section's lines, without its title. */
export function sectionLines(section: Section): string[] {
  const cellsOf = (row: string[]): string[] => row.map((cell) => oneLine(cell));
  if (section.kind === "table") return table([section.columns, ...section.rows].map(cellsOf));
  const xLabel = oneLine(section.xLabel);
  const yLabel = oneLine(section.yLabel);
  const series = drawableSeries(section.series);
  if (series.length === 0) return ["(no data)"];
  const sparkRow = (each: Series): string[] => [oneLine(each.name), ...sparkline(each)];
  if (section.kind === "lines") return table([["", `by ${xLabel}`, yLabel], ...series.map(sparkRow)]);
  if (series.length === 1) return bars(series[0], xLabel, yLabel);
  return series.flatMap((each) => [oneLine(each.name), ...bars(each, xLabel, yLabel)]);
}
