/** Builds the node tree from js-yaml's events. */
import { CHOMPING_MODE, COLLECTION_STYLE, EVENT_ID, getScalarValue, SCALAR_STYLE } from "js-yaml";
import type { AliasEvent, MappingEvent, ScalarEvent, SequenceEvent } from "js-yaml";
import { type Failure, OcarinaError, usageError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import { lineOf, type Source, type Span } from "../../base/source.ts";
import { didYouMean } from "../../base/suggest.ts";
import { EventReader, MAX_DEPTH, tooDeepError, unquotedTemplateError } from "./events.ts";
import { type Entry, isNull, itemsOf, type List, type Mapping, type Node, type Scalar } from "./nodes.ts";
import { Packer } from "./packed.ts";

export const MAX_PROBLEMS = 1000;
const MAX_UNPACKED_ITEMS = 2000;
/** What a node counts towards the limit on aliases, beside its text. */
const NODE_SIZE = 8;
const TEXT_TAGS = /^(!|!raw|!!str|!!timestamp)$/;
const OTHER_TAGS = /^!!(int|float|bool|null|map|seq|merge)$/;

function rawCopy(node: Node): Node {
  if (node.kind === "scalar") return { ...node, raw: true };
  if (node.kind === "list") return { ...node, items: node.items.map(rawCopy) };
  const entries = [...node.entries].map(([name, entry]) => [name, { ...entry, value: rawCopy(entry.value) }] as const);
  return { ...node, entries: new Map(entries) };
}

class TreeBuilder {
  readonly problems: Failure[] = [];
  readonly #events: EventReader;
  readonly #packer: Packer;
  /** Where the last node ended in the text. The events do not say where a collection or an empty scalar ends. */
  #cursor = 0;
  /** The size of the tree so far with its aliases expanded, and how much of that the aliases add. */
  #size = 0;
  #aliasSize = 0;
  /** The greatest depth that the node being built has reached. */
  #deepest = 0;
  #anchorCount = 0;
  readonly #anchors = new Map<string, { node: Node; size: number; height: number }>();

  constructor(readonly source: Source) {
    this.#events = new EventReader(source);
    this.#packer = new Packer(source);
  }

  /** The file's one document. Empty documents, which a stray `---` makes, are ignored. */
  document(): Node | undefined {
    let root: Node | undefined;
    for (let event = this.#events.next(); event; event = this.#events.next()) {
      if (event.type === EVENT_ID.DOCUMENT || event.type === EVENT_ID.POP) continue;
      const node = this.#node(event, 0);
      if (isNull(node)) continue;
      if (root) this.#report(node, "a second YAML document starts here", "give it a file of its own");
      else root = node;
    }
    return root;
  }

  #report(span: Span, message: string, hint?: string): void {
    if (this.problems.length < MAX_PROBLEMS) this.problems.push(...usageError(message, { span, hint }).failures);
  }

  #span(start: number, end: number): Span {
    return { source: this.source, start, end };
  }

  /** The next node in a collection at `depth`, or `undefined` at the collection's end. */
  #child(depth: number): Node | undefined {
    const event = this.#events.next()!;
    return event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT ? undefined : this.#node(event, depth + 1);
  }

  #node(event: AliasEvent | ScalarEvent | SequenceEvent | MappingEvent, depth: number): Node {
    if (event.type === EVENT_ID.ALIAS) return this.#alias(event, depth);
    const sizeBefore = this.#size;
    const deepestBefore = this.#deepest;
    const tag = this.#tag(event);
    this.#deepest = event.type === EVENT_ID.SCALAR ? depth : depth + 1;
    let node: Node;
    if (event.type === EVENT_ID.SCALAR) node = this.#scalar(event, tag);
    else if (depth >= MAX_DEPTH) throw tooDeepError(this.#span(event.start, event.start + 1));
    else node = event.type === EVENT_ID.SEQUENCE ? this.#list(event, depth) : this.#mapping(event, depth);
    if (tag === "!raw") node = rawCopy(node);
    this.#size += NODE_SIZE;
    if (event.anchorStart >= 0) {
      const anchor = { node, size: this.#size - sizeBefore, height: this.#deepest - depth };
      this.#anchors.set(this.source.text.slice(event.anchorStart, event.anchorEnd), anchor);
      this.#anchorCount++;
    }
    this.#deepest = Math.max(this.#deepest, deepestBefore);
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
      const hint = didYouMean(name, this.#anchors.keys(), "anchors so far");
      throw usageError(`no anchor &${name} ends before this alias`, { span, hint });
    }
    this.#size += anchor.size;
    this.#aliasSize += anchor.size;
    this.#deepest = Math.max(this.#deepest, depth + anchor.height);
    if (this.#aliasSize > 64 * MIB) throw usageError("the aliases expand beyond the limit of 64 MiB", { span });
    if (this.#deepest > MAX_DEPTH) throw tooDeepError(span);
    this.#cursor = anchorEnd;
    anchor.node.aliased = true;
    return anchor.node;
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
    const text = getScalarValue(source.text, event);
    const plain = tag ? OTHER_TAGS.test(tag) : event.style === SCALAR_STYLE.PLAIN;
    this.#cursor = end;
    this.#size += text.length;
    return { kind: "scalar", source, start: Math.min(start, end), end, aliased: false, text, plain, raw: false };
  }

  /** Moves the cursor past the next `]` or `}` that is not in a comment. */
  #skipClosingBracket(): void {
    const { text } = this.source;
    let inComment = false;
    while (this.#cursor < text.length) {
      const char = text[this.#cursor++];
      if (char === "#" || char === "\n" || char === "\r") inComment = char === "#";
      else if (!inComment && (char === "]" || char === "}")) return;
    }
  }

  #list({ start, style }: SequenceEvent, depth: number): List {
    const items: Node[] = [];
    const flow = style === COLLECTION_STYLE.FLOW;
    this.#cursor = flow ? start + 1 : start;
    let anchorsBefore = this.#anchorCount;
    for (let item = this.#child(depth); item; item = this.#child(depth)) {
      // A later alias marks the node of its anchor, so an item that contains an anchor must stay as it is.
      const shouldPack = items.length >= MAX_UNPACKED_ITEMS && this.#anchorCount === anchorsBefore;
      items.push(shouldPack && item.kind === "map" ? this.#packer.pack(item) : item);
      anchorsBefore = this.#anchorCount;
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
