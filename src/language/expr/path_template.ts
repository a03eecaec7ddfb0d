/** A `grab` path with templates in it. What fills them is a key or a compared value, never path syntax. */
import { compilePath, type Path } from "./path.ts";
import { expand, isWholeTemplate, resolveReference, type Template, type Variables } from "./template.ts";

const PATH_SYNTAX = /[\\.*?|#@[\]{}(),:!$"'~=<>%&]/g;

function escapeKey(text: string): string {
  return text === "" ? '""' : text.replace(PATH_SYNTAX, "\\$&");
}

/** Compiles a path once its templates are filled in. A path that is one whole template comes from its variable. */
export function expandPath(template: Template, variables: Variables): Path {
  if (isWholeTemplate(template)) return compilePath(expand(template, variables));
  let path = "";
  let inQuotes = false;
  for (const part of template.parts) {
    if (typeof part === "string") {
      const quotes = part.replace(/\\./g, "").split('"').length - 1;
      if (quotes % 2 === 1) inQuotes = !inQuotes;
      path += part;
      continue;
    }
    const { text } = resolveReference(part, variables, template.span);
    if (text === part.written) path += text;
    else path += inQuotes ? JSON.stringify(text).slice(1, -1) : escapeKey(text);
  }
  return compilePath(path);
}
