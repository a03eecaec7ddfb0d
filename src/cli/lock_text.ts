/** Drift as people read it. */
import { createFailure, EXIT, type Failure } from "../base/errors.ts";
import type { Output } from "../process/host.ts";
import { oneLine } from "../base/text.ts";
import { type Color, paint } from "../report/color.ts";
import { differingPart, visible } from "../report/visible.ts";
import type { Drift } from "../features/contract/drift.ts";

const COLORS: Record<Drift["verdict"], Color> = { breaking: "alarm", compatible: "yellow", new: "dim" };
const ORDER: readonly Drift["verdict"][] = ["breaking", "compatible", "new"];

function changeLines({ verdict, path, message, was, now }: Drift, output: Output): string {
  const label = paint(output, COLORS[verdict], verdict.padEnd(10));
  const side = (sign: string, color: Color, text?: string, other?: string): string =>
    text === undefined ? "" : `${" ".repeat(14)}${paint(output, color, `${sign} ${differingPart(text, other)}`)}\n`;
  const line = `  ${label}  ${path && `${oneLine(path)}: `}${oneLine(message, 1000)}\n`;
  return line + side("-", "red", was, now) + side("+", "green", now, was);
}

/** The changes under a heading for each definition, the breaking ones first. Their texts must be masked already. */
export function driftText(drift: readonly Drift[], output: Output, { underServer = false } = {}): string {
  const namesServers = !underServer && drift.some(({ server }) => server !== "default");
  const heading = ({ server, kind, name }: Drift): string =>
    `${kind} ${visible(name)}${namesServers && kind !== "server" ? ` of ${visible(server)}` : ""}`;
  const worstFirst = drift.toSorted((a, b) => ORDER.indexOf(a.verdict) - ORDER.indexOf(b.verdict));
  return [...Map.groupBy(worstFirst, heading)].map(([title, changes]) =>
    `${paint(output, "bold", title)}\n${changes.map((change) => changeLines(change, output)).join("")}`
  ).join("");
}

/** A change as the reports list it. */
export function driftFailure({ verdict, server, kind, name, path, message, was, now }: Drift, lock?: string): Failure {
  const subject = `${kind} ${name}${server === "default" || kind === "server" ? "" : ` of ${server}`}`;
  const text = `${lock ? `${lock}: ` : ""}${subject}: ${path && `${path}: `}${message} (${verdict})`;
  return createFailure(EXIT.failed, text, { expected: was, actual: now });
}
