/** Colours for a terminal. */
import type { Output } from "../process/host.ts";
import type { Line } from "./lines.ts";

const CODES = { bold: "1", dim: "2", red: "31", green: "32", yellow: "33", cyan: "36", alarm: "1;31" } as const;
const TONES = { strong: "bold", dim: "dim", expected: "green", actual: "red", caret: "alarm", hint: "cyan" } as const;

export type Color = keyof typeof CODES;

export function paint(output: Output, color: Color | undefined, text: string): string {
  return output.color && color && text ? `\x1b[${CODES[color]}m${text}\x1b[0m` : text;
}

/** Lines for a stream, each with its line feed. */
export function paintLines(output: Output, lines: readonly Line[]): string {
  return lines.map(({ margin = "", text, tone }) =>
    `${paint(output, "dim", text ? margin : margin.trimEnd())}${paint(output, tone && TONES[tone], text)}\n`
  ).join("");
}
