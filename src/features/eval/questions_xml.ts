/** Reads MCP Builder's XML: `qa_pair` elements under any root. */
import { SaxesParser } from "saxes";
import { createFailure, EXIT, type Failure, OcarinaError, usageError } from "../../base/errors.ts";
import type { Source, Span } from "../../base/source.ts";
import { closest } from "../../base/suggest.ts";
import type { Entry, Spelt } from "./question.ts";

const FIELDS = ["question", "answer", "id"] as const;
type Field = typeof FIELDS[number];
type Pair = Partial<Record<Field, Spelt>> & { span: Span; depth: number; others: string[] };

function syntaxMistake(message: string, source: Source, position: number): OcarinaError {
  // The parser reads past a bare & up to the next semicolon, so it would blame a later line.
  const bare = [
    ...source.text.slice(0, position + 1).matchAll(/<!--[^]*?(?:-->|$)|<!\[CDATA\[[^]*?(?:\]\]>|$)|&(?!#?\w+;)/g),
  ]
    .find(([match]) => match === "&");
  const start = bare?.index ?? Math.max(0, position - 1);
  return usageError(`malformed XML: ${bare ? "a bare &" : message.replace(/^\d+:\d+: |\.$/g, "")}`, {
    span: { source, start, end: start + 1 },
    hint: "in a text, write & as &amp; and < as &lt;, or put the text in <![CDATA[…]]>",
  });
}

/** The pairs in an XML file. Every incomplete one is reported. */
export function entriesOfXml(source: Source): Entry[] {
  const entries: Entry[] = [];
  const problems: Failure[] = [];
  const refuse = (message: string, span: Span, hint?: string) =>
    void problems.push(createFailure(EXIT.usage, message, { span, hint }));
  // Blank lines before the declaration are common in pasted files, and mean nothing.
  const skipped = source.text.search(/\S|$/);
  const parser = new SaxesParser();
  const here = (opening: string): Span => {
    const end = skipped + parser.position;
    return { source, start: Math.max(0, source.text.lastIndexOf(opening, end - 1)), end };
  };
  let depth = 0;
  let pair: Pair | undefined;
  let field: Spelt | undefined;

  parser.on("error", (error) => {
    throw syntaxMistake(error.message, source, skipped + parser.position);
  });
  parser.on("doctype", () => {
    throw usageError("a DOCTYPE is not allowed in a questions file", { span: here("<!DOCTYPE"), hint: "remove it" });
  });
  parser.on("opentag", (tag) => {
    const name = tag.name.replace(/^.*:/, "");
    const span = here("<");
    depth++;
    if (field) refuse(`<${name}> stands inside a text`, span, "write < as &lt;, or put the text in <![CDATA[…]]>");
    else if (name === "qa_pair") {
      if (pair) refuse("a <qa_pair> stands inside another", span);
      pair = { span, depth, others: [], id: tag.attributes.id ? { text: tag.attributes.id, span } : undefined };
    } else if (pair && depth === pair.depth + 1) {
      if (!FIELDS.includes(name as Field)) return void pair.others.push(name);
      if (pair[name as Field]) refuse(`this <qa_pair> has a second <${name}>`, span);
      field = pair[name as Field] = { text: "", span };
    } else if (!pair && name.toLowerCase() === "question") {
      refuse(`this <${name}> is in no <qa_pair>, and would never be asked`, span);
    }
  });
  const onText = (text: string): void => void (field && (field.text += text));
  parser.on("text", onText);
  parser.on("cdata", onText);
  parser.on("closetag", () => {
    if (pair && depth === pair.depth + 1) field = undefined;
    if (depth-- !== pair?.depth) return;
    const { id, question, answer, span, others } = pair;
    if (question && answer) entries.push({ id, question, answer, span });
    for (const name of ["question", "answer"] as const) {
      const near = closest(name, others);
      if (!pair[name]) refuse(`this <qa_pair> has no <${name}>`, span, near && `is <${near}> misspelt?`);
    }
    pair = undefined;
  });
  parser.write(source.text.slice(skipped)).close();
  if (problems.length > 0) throw new OcarinaError(problems);
  return entries;
}
