/** What a copy from a web page or a chat leaves in YAML, where it is easy to overlook. */

/** A hint for a line with such a thing. `where` names the line. */
export function pastedTextHint(line: string, where = "this line"): string | undefined {
  if (/^\s*```/.test(line)) return "remove the ``` lines of Markdown";
  if (/(^[ -]*|:)\u00a0/.test(line)) return `${where} has a no-break space (U+00A0); replace it with a plain one`;
  return undefined;
}
