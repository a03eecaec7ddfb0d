/**
 * Reads js-yaml's events, and explains its syntax errors. The events take thirty times the memory of their text, so a
 * long file is parsed in parts, which are cut between the items of a list under a top-level key.
 */
import { type Event, EVENT_ID, parseEvents, YAMLException } from "js-yaml";
import { type OcarinaError, usageError } from "../../base/errors.ts";
import type { Source, Span } from "../../base/source.ts";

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

function quotingHint(lineUpToError: string): string | undefined {
  if (/: .*:$/.test(lineUpToError)) return 'quote a value that contains ": "';
  if (lineUpToError.includes("{{")) return "quote a value that contains {{...}}";
  return /: +[@`%]$/.test(lineUpToError) ? `quote a value that starts with ${lineUpToError.at(-1)}` : undefined;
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
  return usageError(`this is not valid YAML: ${reason}`, { span, hint: quotingHint(line) });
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
  if (event.anchorStart >= 0) {
    event.anchorStart += distance;
    event.anchorEnd += distance;
  }
  if (event.type === EVENT_ID.ALIAS) return;
  if (event.tagStart >= 0) {
    event.tagStart += distance;
    event.tagEnd += distance;
  }
  if (event.type !== EVENT_ID.SCALAR) event.start += distance;
  else if (event.valueStart >= 0) {
    event.valueStart += distance;
    event.valueEnd += distance;
  }
}

/** Gives the same events as one parse of the whole text would. */
export class EventReader {
  /** The line break, indentation and dash that start an item of a top-level list, which has the least indentation. */
  readonly #itemStart: string | undefined;
  /** Where the next part starts. */
  #offset = 0;
  /** The events of the current part that have not been read, the next one last. */
  #pending: Event[] = [];

  constructor(readonly source: Source) {
    const itemStarts = source.text.length > PART_LENGTH ? source.text.match(/\n *-(?= )/g) : undefined;
    this.#itemStart = itemStarts?.reduce((shortest, each) => each.length < shortest.length ? each : shortest);
  }

  next(): Event | undefined {
    if (this.#pending.length === 0 && this.#offset < this.source.text.length) this.#readPart();
    return this.#pending.pop();
  }

  #readPart(): void {
    const { text } = this.source;
    const start = this.#offset;
    const heading = start === 0 ? "" : PART_HEADING;
    let events: Event[] | undefined;
    for (let length = PART_LENGTH; !events && this.#itemStart; length = 2 * (this.#offset - start)) {
      const cut = text.indexOf(`${this.#itemStart} `, start + length);
      if (cut < 0) break;
      events = parsePart(heading + text.slice(start, cut) + this.#itemStart);
      this.#offset = cut + 1;
    }
    const distance = start - heading.length;
    if (!events) this.#offset = text.length;
    try {
      events ??= parseEvents(heading + text.slice(start), PARSER_OPTIONS);
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      throw syntaxError(this.source, (error.mark?.position ?? 0) + distance, error.reason);
    }
    for (const event of events) shiftOffsets(event, distance);
    this.#pending = events.slice(heading ? FRAME_EVENTS : 0).reverse();
  }
}
