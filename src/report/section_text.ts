/** Tables and charts in plain text. */
import { oneLine } from "../base/text.ts";
import type { Section, Series } from "../results/result.ts";
import type { Mask } from "./lines.ts";
import { widthOf } from "./width.ts";

const BAR = 40;
const SPARKS = "▁▂▃▄▅▆▇█";
const SPARK_COLUMNS = 60;

/** A number for an axis, to three digits. */
export function figure(value: number): string {
  return String(Math.abs(value) >= 1000 ? Math.round(value) : Number(value.toPrecision(3)));
}

/** The least and the greatest of some numbers. */
export function rangeOf(values: readonly number[]): [least: number, most: number] {
  return [values.reduce((a, b) => Math.min(a, b), Infinity), values.reduce((a, b) => Math.max(a, b), -Infinity)];
}

/** Whether a table's column holds figures, which align to the right. */
export function isNumeric(rows: readonly string[][], column: number): boolean {
  return column > 0 && rows.some((row) => /\d/.test(row[column] ?? "")) &&
    rows.every((row) => /^(?:[-–—]?|[-+<>]?[\d.,/]+ ?[^\s]{0,4})$/.test(row[column] ?? ""));
}

/** The series that have a point to draw, with those points. */
export function drawable(series: readonly Series[]): Series[] {
  return series.map(({ name, points }) => ({ name, points: points.filter((point) => point.every(Number.isFinite)) }))
    .filter(({ points }) => points.length > 0);
}

function table([columns, ...rows]: string[][]): string[] {
  const all = [columns, ...rows];
  const widths = columns.map((_, index) => rangeOf(all.map((row) => widthOf(row[index] ?? "")))[1]);
  const right = columns.map((_, index) => isNumeric(rows, index));
  return all.map((row) =>
    widths.map((width, index) => {
      const cell = row[index] ?? "", padding = " ".repeat(width - widthOf(cell));
      return right[index] ? padding + cell : cell + padding;
    }).join("  ").trimEnd()
  );
}

function bars({ points }: Series, xLabel: string, yLabel: string): string[] {
  const most = rangeOf(points.map(([, y]) => y))[1] || 1;
  const rows = points.map(([x, y]) => [figure(x), figure(y), "█".repeat(Math.max(0, Math.ceil(BAR * y / most)))]);
  return table([[xLabel, yLabel, ""], ...rows]);
}

function spark({ points }: Series): string[] {
  const values = points.map(([, y]) => y), [least, most] = rangeOf(values);
  const step = Math.ceil(values.length / SPARK_COLUMNS);
  let line = "";
  for (let index = 0; index < values.length; index += step) {
    const peak = rangeOf(values.slice(index, index + step))[1];
    line += SPARKS[Math.max(0, Math.round((SPARKS.length - 1) * peak / (most || 1)))] ?? " ";
  }
  return [line, `${figure(least)} to ${figure(most)}`];
}

/** A section's lines, without its title. */
export function sectionLines(section: Section, mask: Mask): string[] {
  const shown = (text: string): string => oneLine(mask(text));
  if (section.kind === "table") return table([section.columns, ...section.rows].map((row) => row.map(shown)));
  const [xLabel, yLabel] = [shown(section.xLabel), shown(section.yLabel)];
  const series = drawable(section.series);
  if (series.length === 0) return ["(no data)"];
  if (section.kind === "lines") {
    return table([["", `by ${xLabel}`, yLabel], ...series.map((each) => [shown(each.name), ...spark(each)])]);
  }
  return series.flatMap((each) => [...series.length > 1 ? [shown(each.name)] : [], ...bars(each, xLabel, yLabel)]);
}
