/** Reads MCP Builder's XML: `qa_pair` elements under any root. */
import { SaxesParser } from "saxes";
import { createFailure, EXIT, type Failure, OcarinaError, usageError } from "../../base/errors.ts";
import type { Source, Span } from "../../base/source.ts";
import { closest } from "../../base/suggest.ts";
import type { LocatedText, QuestionEntry } from "./question.ts";

/** A `qa_pair` whose closing tag has not been read yet. */
type OpenPair = Partial<QuestionEntry> & { span: Span; depth: number; unknownTags: string[] };

const ESCAPE_HINT = "in a text, write & as &amp; and < as &lt;, or put the text in <![CDATA[…]]>";
const COMMENT_CDATA_OR_AMPERSAND = /<!--[^]*?(?:-->|$)|<!\[CDATA\[[^]*?(?:\]\]>|$)|&(?!#?\w+;)/g;

function syntaxError(parserMessage: string, source: Source, position: number): OcarinaError {
  // The parser reads past a bare & up to the next semicolon, so its position may be on a later line.
  const tokens = source.text.slice(0, position + 1).matchAll(COMMENT_CDATA_OR_AMPERSAND);
  const ampersand = tokens.find(([text]) => text === "&");
  const start = ampersand?.index ?? Math.max(0, position - 1);
  const problem = ampersand ? "a bare &" : parserMessage.replace(/^\d+:\d+: |\.$/g, "");
  return usageError(`malformed XML: ${problem}`, { span: { source, start, end: start + 1 }, hint: ESCAPE_HINT });
}

export function parseXmlEntries(source: Source): QuestionEntry[] {
  const entries: QuestionEntry[] = [];
  const failures: Failure[] = [];
  const parser = new SaxesParser();
  // Blank lines before the declaration are not valid XML, but they are common in pasted files.
  const offset = source.text.search(/\S|$/);
  let depth = 0;
  let pair: OpenPair | undefined;
  let field: LocatedText | undefined;

  function report(message: string, span: Span, hint?: string): void {
    failures.push(createFailure(EXIT.usage, message, { span, hint }));
  }
  function spanFrom(opening: string): Span {
    const end = offset + parser.position;
    return { source, start: Math.max(0, source.text.lastIndexOf(opening, end - 1)), end };
  }
  function openField(parent: OpenPair, name: string, span: Span): void {
    if (name === "question" || name === "answer" || name === "id") {
      if (parent[name]) report(`this <qa_pair> has a second <${name}>`, span);
      field = { text: "", span };
      parent[name] = field;
    } else parent.unknownTags.push(name);
  }
  function closePair({ id, question, answer, span, unknownTags }: OpenPair): void {
    if (question && answer) entries.push({ id, question, answer, span });
    for (const [name, value] of Object.entries({ question, answer })) {
      const typo = closest(name, unknownTags);
      if (!value) report(`this <qa_pair> has no <${name}>`, span, typo && `is <${typo}> misspelt?`);
    }
    pair = undefined;
  }
  function appendText(text: string): void {
    if (field) field.text += text;
  }

  parser.on("error", (error) => {
    throw syntaxError(error.message, source, offset + parser.position);
  });
  parser.on("doctype", () => {
    const span = spanFrom("<!DOCTYPE");
    throw usageError("a DOCTYPE is not allowed in a questions file", { span, hint: "remove it" });
  });
  parser.on("opentag", (tag) => {
    const name = tag.name.replace(/^.*:/, "");
    const span = spanFrom("<");
    depth++;
    if (field) report(`<${name}> is inside a text`, span, ESCAPE_HINT);
    else if (name === "qa_pair") {
      if (pair) report("a <qa_pair> is inside another", span);
      pair = { span, depth, unknownTags: [], id: tag.attributes.id ? { text: tag.attributes.id, span } : undefined };
    } else if (pair && depth === pair.depth + 1) openField(pair, name, span);
    else if (!pair && name.toLowerCase() === "question") {
      report(`this <${name}> is not in a <qa_pair>, and would never be asked`, span);
    }
  });
  parser.on("text", appendText);
  parser.on("cdata", appendText);
  parser.on("closetag", () => {
    if (pair && depth === pair.depth + 1) field = undefined;
    if (pair && depth === pair.depth) closePair(pair);
    depth--;
  });
  parser.write(source.text.slice(offset)).close();
  if (failures.length > 0) throw new OcarinaError(failures);
  return entries;
}
