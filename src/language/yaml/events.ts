/**
 * Reads js-yaml's events, and explains its syntax errors. The events take thirty times the memory of their text, so a
 * long file is parsed in parts, which are cut between the items of a list under a top-level key.
 */
import { type Event, EVENT_ID, parseEvents, YAMLException } from "js-yaml";
import { type OcarinaError, usageError } from "../../base/errors.ts";
import type { Source, Span } from "../../base/source.ts";
import { pastedTextHint } from "./pasted_text.ts";

export const MAX_DEPTH = 100;
const PARSER_OPTIONS = { maxDepth: MAX_DEPTH + 3 };
const PART_LENGTH = 16_384;
/** Goes before each part but the first, so that its items are again in a list under a top-level key. */
const PART_HEADING = "list:\n";
/** The events that reopen or close a part: the document, the top-level mapping, the list, and one scalar. */
const FRAME_EVENTS = 4;

export function tooDeepError(span: Span): OcarinaError {
  return usageError(`the nesting is deeper than the limit of ${MAX_DEPTH} levels`, { span });
}

export function unquotedTemplateError(span: Span): OcarinaError {
  const hint = 'write it like "{{name}}"';
  return usageError("a value that starts with {{ must be quoted, or YAML reads it as a map", { span, hint });
}

function quotingHint(lineUpToError: string, reason: string): string | undefined {
  if (/escape|hexadecimal/.test(reason)) return "a backslash is an escape in double quotes; use single quotes";
  if (/: .*:$/.test(lineUpToError)) return 'quote a value that contains ": "';
  if (lineUpToError.includes("{{")) return "quote a value that contains {{...}}";
  if (reason.includes("flow collection") || /[[{].*\s#/.test(lineUpToError)) {
    return "close each { and [, and inside them quote a value that contains a bracket, a comma or a #";
  }
  const first = /^[ -]*(?:[\w-]+:|-) +([-@`%*&>|?,[\]{}"'])/.exec(lineUpToError)?.[1];
  if (first === '"' || first === "'") {
    return "put the whole value in one pair of quotes, of a kind that it does not contain";
  }
  return first && `quote a value that starts with ${first}`;
}

function syntaxError(source: Source, position: number, reason: string): OcarinaError {
  const start = Math.min(position, source.text.trimEnd().length);
  const span = { source, start, end: start + 1 };
  if (reason.includes("maxDepth")) return tooDeepError(span);
  const lineStart = Math.max(source.text.lastIndexOf("\n", start - 1) + 1, start - 1000);
  const line = source.text.slice(lineStart, start + 1);
  if (/\btab\b/.test(reason) || /^ *\t/.test(line)) {
    return usageError("YAML does not allow a tab in indentation", { span, hint: "indent with spaces" });
  }
  const braces = line.search(/(?<=^[^"']*[:,[-]\s*)\{\{/);
  if (braces >= 0) return unquotedTemplateError({ source, start: lineStart + braces, end: lineStart + braces + 2 });
  const [wholeLine] = source.text.slice(lineStart, start + 1000).split("\n");
  // A key with a no-break space after it is read as a text, which the parser only refuses on the next line.
  const lineBefore = source.text.slice(Math.max(0, lineStart - 1000), lineStart).trimEnd().split("\n").at(-1)!;
  const hint = pastedTextHint(wholeLine) ?? pastedTextHint(lineBefore, "the line before") ?? quotingHint(line, reason);
  return usageError(`this is not valid YAML: ${reason}`, { span, hint });
}

/**
 * The events of a part that ends with the `-` of the next item. It gives `undefined` unless the parser confirms that
 * this `-` starts an item of a list under a top-level key, and is not, for example, a line of a quoted string.
 */
function parsePart(part: string): Event[] | undefined {
  try {
    const events = parseEvents(part, PARSER_OPTIONS);
    const root = events[events.findLastIndex(({ type }) => type === EVENT_ID.DOCUMENT) + 1];
    const item = events.at(-FRAME_EVENTS);
    const isTopLevel = root.type === EVENT_ID.MAPPING && (root.start === 0 || part[root.start - 1] === "\n");
    const endsInEmptyItem = item?.type === EVENT_ID.SCALAR && item.valueStart < 0 &&
      events.slice(1 - FRAME_EVENTS).every(({ type }) => type === EVENT_ID.POP);
    return isTopLevel && endsInEmptyItem ? events.slice(0, -FRAME_EVENTS) : undefined;
  } catch {
    return undefined;
  }
}

/** Turns an event's offsets in a part into offsets in the file. A range that is absent starts at -1. */
function shiftOffsets(event: Event, distance: number): void {
  if (event.type === EVENT_ID.DOCUMENT || event.type === EVENT_ID.POP) return;
  if (event.anchorStart >= 0) event.anchorStart += distance;
  if (event.anchorEnd >= 0) event.anchorEnd += distance;
  if (event.type === EVENT_ID.ALIAS) return;
  if (event.tagStart >= 0) event.tagStart += distance;
  if (event.tagEnd >= 0) event.tagEnd += distance;
  if (event.type !== EVENT_ID.SCALAR) event.start += distance;
  if (event.type === EVENT_ID.SCALAR && event.valueStart >= 0) event.valueStart += distance;
  if (event.type === EVENT_ID.SCALAR && event.valueEnd >= 0) event.valueEnd += distance;
}

function parseLastPart(part: string, source: Source): Event[] {
  try {
    return parseEvents(part, PARSER_OPTIONS);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw syntaxError(source, source.text.length - part.length + (error.mark?.position ?? 0), error.reason);
  }
}

/** Gives the events of each part. Together they are the same as one parse of the whole text would give. */
export function* readEventParts(source: Source): Generator<Event[], undefined> {
  const { text } = source;
  // The line break, indentation and dash that start an item of a top-level list, which has the least indentation.
  const itemStart = text.match(/\n *-(?= )/g)?.reduce((best, each) => each.length < best.length ? each : best);
  let end = 0;
  for (let start = 0; start < text.length; start = end) {
    const heading = start === 0 ? "" : PART_HEADING;
    let events: Event[] | undefined;
    for (let length = PART_LENGTH; !events; length = 2 * (end - start)) {
      const cut = itemStart ? text.indexOf(`${itemStart} `, start + length) : -1;
      end = cut < 0 ? text.length : cut + 1;
      if (cut < 0) events = parseLastPart(heading + text.slice(start), source);
      else events = parsePart(heading + text.slice(start, cut) + itemStart);
    }
    for (const event of events) shiftOffsets(event, start - heading.length);
    yield events.slice(heading ? FRAME_EVENTS : 0);
  }
}
