/** Builds the node tree from js-yaml's events. */
import { CHOMPING_MODE, COLLECTION_STYLE, EVENT_ID, SCALAR_STYLE } from "js-yaml";
import type { AliasEvent, Event, MappingEvent, ScalarEvent, SequenceEvent } from "js-yaml";
import { createFailure, EXIT, type Failure, OcarinaError, usageError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import { lineOf, type Source, type Span } from "../../base/source.ts";
import { didYouMean } from "../../base/suggest.ts";
import { MAX_DEPTH, readEventParts, tooDeepError, unquotedTemplateError } from "./events.ts";
import { childrenOf, entriesOf, isNull, itemsOf } from "./nodes.ts";
import type { Entry, List, Mapping, Node, Scalar } from "./nodes.ts";
import { Packer } from "./packed.ts";
import { scalarValue } from "./scalar_value.ts";

export const MAX_PROBLEMS = 1000;
/** Packing costs time, so it is only for the long lists of a large file. */
const MAX_UNPACKED_LENGTH = 2 * MIB;
const MAX_UNPACKED_ITEMS = 2000;
/** What a node counts towards the limit on aliases, beside its text. */
const NODE_SIZE = 8;
const TEXT_TAGS = /^(!|!raw|!!str|!!timestamp)$/;
const OTHER_TAGS = /^!!(int|float|bool|null|map|seq|merge)$/;
/** Matches up to the next `]` or `}` that is not in a comment. */
const UP_TO_BRACKET = /[^#\]}]*(?:#[^\r\n]*[^#\]}]*)*[\]}]?/y;

function rawCopy(node: Node): Node {
  if (node.kind === "scalar") return { ...node, raw: true };
  if (node.kind === "list") return { ...node, items: node.items.map(rawCopy) };
  const entries = [...node.entries].map(([name, entry]) => [name, { ...entry, value: rawCopy(entry.value) }] as const);
  return { ...node, entries: new Map(entries) };
}

class TreeBuilder {
  readonly problems: Failure[] = [];
  readonly #parts: Generator<Event[], undefined>;
  /** The events of the current part, and the index of the next one. */
  #events: Event[] = [];
  #eventIndex = 0;
  readonly #packer: Packer;
  /** Where the last node ended in the text. The events do not say where a collection or an empty scalar ends. */
  #cursor = 0;
  /** How much the aliases so far add to the tree when they are expanded. */
  #aliasSize = 0;
  #lastAnchorStart = -1;
  readonly #anchors = new Map<string, Node>();

  constructor(readonly source: Source) {
    this.#parts = readEventParts(source);
    this.#packer = new Packer(source);
  }

  /** The file's one document. Empty documents, which a stray `---` makes, are ignored. */
  document(): Node | undefined {
    let root: Node | undefined;
    for (let event = this.#nextEvent(); event; event = this.#nextEvent()) {
      if (event.type === EVENT_ID.DOCUMENT || event.type === EVENT_ID.POP) continue;
      const node = this.#node(event, 0);
      if (isNull(node)) continue;
      if (root) this.#report(node, "a second YAML document starts here", "give it a file of its own");
      else root = node;
    }
    return root;
  }

  #nextEvent(): Event | undefined {
    while (this.#eventIndex === this.#events.length) {
      const part = this.#parts.next().value;
      if (!part) return undefined;
      this.#events = part;
      this.#eventIndex = 0;
    }
    return this.#events[this.#eventIndex++];
  }

  #report(span: Span, message: string, hint?: string): void {
    if (this.problems.length < MAX_PROBLEMS) this.problems.push(createFailure(EXIT.usage, message, { span, hint }));
  }

  #span(start: number, end: number): Span {
    return { source: this.source, start, end };
  }

  /** The next node in a collection at `depth`, or `undefined` at the collection's end. */
  #child(depth: number): Node | undefined {
    const event = this.#nextEvent()!;
    return event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT ? undefined : this.#node(event, depth + 1);
  }

  #node(event: AliasEvent | ScalarEvent | SequenceEvent | MappingEvent, depth: number): Node {
    if (event.type === EVENT_ID.ALIAS) return this.#alias(event, depth);
    const tag = this.#tag(event);
    let node: Node;
    if (event.type === EVENT_ID.SCALAR) node = this.#scalar(event, tag);
    else if (depth >= MAX_DEPTH) throw tooDeepError(this.#span(event.start, event.start + 1));
    else node = event.type === EVENT_ID.SEQUENCE ? this.#list(event, depth) : this.#mapping(event, depth);
    if (tag === "!raw") node = rawCopy(node);
    if (event.anchorStart >= 0) {
      this.#anchors.set(this.source.text.slice(event.anchorStart, event.anchorEnd), node);
      this.#lastAnchorStart = event.anchorStart;
      if (node.kind === "scalar") node.anchor = this.#span(event.anchorStart - 1, event.anchorEnd);
    }
    return node;
  }

  #tag(event: ScalarEvent | SequenceEvent | MappingEvent): string {
    if (event.tagStart < 0) return "";
    const tag = this.source.text.slice(event.tagStart, event.tagEnd);
    const span = this.#span(event.tagStart, event.tagEnd);
    const hint = 'quote a value that starts with "!"';
    if (!TEXT_TAGS.test(tag) && !OTHER_TAGS.test(tag)) {
      this.#report(span, `unknown tag ${tag}`, `the only tag is !raw; ${hint}`);
    } else if (tag === "!" && event.type === EVENT_ID.SCALAR && event.style === SCALAR_STYLE.PLAIN) {
      this.#report(span, "YAML reads this ! as a tag, and drops it", hint);
    }
    return tag;
  }

  #alias({ anchorStart, anchorEnd }: AliasEvent, depth: number): Node {
    const name = this.source.text.slice(anchorStart, anchorEnd);
    const span = this.#span(anchorStart - 1, anchorEnd);
    const anchor = this.#anchors.get(name);
    if (!anchor) {
      const hint = `quote a value that starts with *; ${didYouMean(name, this.#anchors.keys(), "anchors so far")}`;
      throw usageError(`no anchor &${name} ends before this alias`, { span, hint });
    }
    this.#checkLimits(anchor, depth, span);
    this.#cursor = anchorEnd;
    anchor.aliased = true;
    return anchor;
  }

  /** A few lines of aliases can stand for a huge or very deep tree. */
  #checkLimits(node: Node, depth: number, span: Span): void {
    this.#aliasSize += NODE_SIZE + (node.kind === "scalar" ? node.text.length : 0);
    if (this.#aliasSize > 64 * MIB) throw usageError("the aliases expand beyond the limit of 64 MiB", { span });
    if (node.kind === "scalar") return;
    if (depth >= MAX_DEPTH) throw tooDeepError(span);
    for (const name of entriesOf(node).keys()) this.#aliasSize += NODE_SIZE + name.length;
    for (const child of childrenOf(node)) this.#checkLimits(child, depth + 1, span);
  }

  /** A scalar's span includes its quotes, and leaves out the line break after a block of text. */
  #scalar(event: ScalarEvent, tag: string): Scalar {
    const { source } = this;
    let { valueStart: start, valueEnd: end } = event;
    if (start < 0) {
      start = Math.max(this.#cursor, event.tagEnd, event.anchorEnd);
      end = start;
    } else if (event.style === SCALAR_STYLE.SINGLE_QUOTED || event.style === SCALAR_STYLE.DOUBLE_QUOTED) {
      start--;
      end++;
    } else if (event.chomping === CHOMPING_MODE.KEEP) {
      end -= /\r?\n?$/.exec(source.text.slice(end - 2, end))![0].length;
    } else if (event.style !== SCALAR_STYLE.PLAIN) {
      while (end > this.#cursor && /[\r\n]/.test(source.text[end - 1])) end--;
    }
    const text = scalarValue(source.text, event);
    const plain = tag ? OTHER_TAGS.test(tag) : event.style === SCALAR_STYLE.PLAIN;
    this.#cursor = end;
    return { kind: "scalar", source, start: Math.min(start, end), end, aliased: false, text, plain, raw: false };
  }

  #skipClosingBracket(): void {
    UP_TO_BRACKET.lastIndex = this.#cursor;
    if (UP_TO_BRACKET.test(this.source.text)) this.#cursor = UP_TO_BRACKET.lastIndex;
  }

  #list({ start, style }: SequenceEvent, depth: number): List {
    const items: Node[] = [];
    const flow = style === COLLECTION_STYLE.FLOW;
    const maxUnpacked = this.source.text.length > MAX_UNPACKED_LENGTH ? MAX_UNPACKED_ITEMS : Infinity;
    this.#cursor = flow ? start + 1 : start;
    for (let item = this.#child(depth); item; item = this.#child(depth)) {
      // A later alias marks the node of its anchor, so an item that contains an anchor must stay as it is.
      const shouldPack = items.length >= maxUnpacked && this.#lastAnchorStart < items.at(-1)!.end;
      items.push(shouldPack && item.kind === "map" ? this.#packer.pack(item) : item);
    }
    if (flow) this.#skipClosingBracket();
    return { kind: "list", source: this.source, start, end: this.#cursor, aliased: false, items };
  }

  #mapping({ start, style }: MappingEvent, depth: number): Mapping | Scalar {
    const { source } = this;
    const entries = new Map<string, Entry>();
    const merges: Node[] = [];
    const flow = style === COLLECTION_STYLE.FLOW;
    // The mapping in `[a: b]` is in flow style, and has no braces.
    const hasBraces = flow && source.text[start] === "{";
    let isTemplate = false;
    this.#cursor = hasBraces ? start + 1 : start;
    for (let key = this.#child(depth); key; key = this.#child(depth)) {
      if (source.text[this.#cursor] === ":") this.#cursor++;
      const value = this.#child(depth)!;
      if (key.kind !== "scalar") {
        isTemplate = source.text.startsWith("{{", start);
        if (isTemplate) this.problems.push(...unquotedTemplateError(this.#span(start, key.end + 1)).failures);
        else this.#report(key, "a key must be text");
      } else if (key.plain && key.text === "<<") merges.push(...itemsOf(value));
      else if (entries.has(key.text)) {
        const hint = `the first is on line ${lineOf(entries.get(key.text)!)}`;
        this.#report(key, `the key "${key.text}" is given twice`, hint);
      } else {
        const { start, end, text: name } = key;
        entries.set(name, { source, start, end, name, value, valueEnd: this.#cursor });
      }
    }
    for (const merged of merges) {
      if (merged.kind !== "map") this.#report(merged, "<< merges a map or a list of maps");
      else for (const [name, entry] of merged.entries) if (!entries.has(name)) entries.set(name, entry);
    }
    const lastEnd = this.#cursor;
    if (hasBraces) this.#skipClosingBracket();
    const end = this.#cursor;
    if (!isTemplate) return { kind: "map", source, start, end, aliased: false, entries, flow, lastEnd };
    // An unquoted template becomes the string that was meant, so that it causes only one error.
    const text = source.text.slice(start, end);
    return { kind: "scalar", source, start, end, aliased: false, text, plain: false, raw: true };
  }
}

/**
 * Reads one YAML document. An empty file gives `undefined`. If `problems` is given, errors that leave the rest of the
 * file readable are added to it. All other errors are thrown.
 */
export function parseYaml(source: Source, problems?: Failure[]): Node | undefined {
  const builder = new TreeBuilder(source);
  const root = builder.document();
  if (problems) problems.push(...builder.problems.slice(0, MAX_PROBLEMS));
  else if (builder.problems.length > 0) throw new OcarinaError(builder.problems);
  return root;
}
