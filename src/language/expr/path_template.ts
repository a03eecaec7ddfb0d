/** A `grab` path with templates in it. What fills them is a key or a compared value, never path syntax. */
import { compilePath, type Path } from "./path.ts";
import { expand, isWholeTemplate, type Template, type Variables } from "./template.ts";

const SYNTAX = /[\\.*?|#@[\]{}(),:!$"'~=<>%&]/g;

/** Compiles a path once its templates are filled in. One that is a single template takes the whole path from it. */
export function expandPath(template: Template, variables: Variables): Path {
  if (isWholeTemplate(template)) return compilePath(expand(template, variables));
  let inQuotes = false;
  const parts = template.parts.map((part) => {
    if (typeof part === "string") {
      for (const [mark] of part.matchAll(/\\.|"/g)) inQuotes = inQuotes !== (mark === '"');
      return part;
    }
    const text = expand({ ...template, parts: [part] }, variables);
    if (text === part.written) return text;
    return inQuotes ? JSON.stringify(text).slice(1, -1) : text === "" ? '""' : text.replace(SYNTAX, "\\$&");
  });
  return compilePath(parts.join(""));
}
