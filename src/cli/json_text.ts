/** JSON for stdout. */
import type { Json } from "../base/json.ts";

/** Indented JSON. The control characters that JSON allows are escaped too, since a terminal would obey them. */
export function jsonText(value: Json): string {
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${JSON.stringify(value, null, 2).replace(/[\x7f-\x9f]/g, escape)}\n`;
}
