/** Which resource template a URI belongs to. */

/** Whether a URI has a template's fixed parts in order. What an expression may hold is the server's to judge. */
function fits(uri: string, template: string): boolean {
  const [first, ...rest] = template.split(/\{[^{}]*\}/);
  const last = rest.pop();
  if (last === undefined) return uri === first;
  if (!uri.startsWith(first)) return false;
  let at = first.length;
  for (const part of rest) {
    at = uri.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return uri.length - at >= last.length && uri.endsWith(last);
}

/** The template that says most about a URI. */
export function templateOf(uri: string, templates: Iterable<string>): string | undefined {
  const fixed = (template: string): number => template.replace(/\{[^{}]*\}/g, "").length;
  return [...templates].filter((template) => fits(uri, template)).sort((a, b) => fixed(b) - fixed(a))[0];
}
