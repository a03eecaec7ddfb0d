/** Which resource template a URI belongs to. */

const EXPRESSION = /\{[^{}]*\}/g;

/** Whether a URI has a template's fixed parts in order. What an expression may contain is for the server to decide. */
function matchesTemplate(uri: string, template: string): boolean {
  const [first, ...middle] = template.split(EXPRESSION);
  const last = middle.pop();
  if (last === undefined) return uri === first;
  if (!uri.startsWith(first)) return false;
  let offset = first.length;
  for (const part of middle) {
    offset = uri.indexOf(part, offset);
    if (offset < 0) return false;
    offset += part.length;
  }
  return uri.slice(offset).endsWith(last);
}

/** Of the templates that match, the one with the most fixed text. */
export function templateOf(uri: string, templates: Iterable<string>): string | undefined {
  const fixedLength = (template: string): number => template.replace(EXPRESSION, "").length;
  return [...templates].filter((each) => matchesTemplate(uri, each)).sort((a, b) => fixedLength(b) - fixedLength(a))[0];
}
