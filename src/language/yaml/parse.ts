/** Builds the node tree from js-yaml's events. */
import { type Event, EVENT_ID, getScalarValue, parseEvents, type ScalarEvent, YAMLException } from "js-yaml";
import { type Failure, failuresOf, OcarinaError, usageError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import { lineOf, type Source, type Span } from "../../base/source.ts";
import { didYouMean } from "../../base/suggest.ts";
import { isNull, itemsOf, type List, type Mapping, type Node, type Scalar } from "./nodes.ts";

const MAX_DEPTH = 100;
const TOO_DEEP = `the nesting is deeper than the limit of ${MAX_DEPTH} levels`;
const TEXT_TAGS = /^(!|!raw|!!str|!!timestamp)$/;
const OTHER_TAGS = /^!!(int|float|bool|null|map|seq|merge)$/;
const [FLOW, PLAIN, LITERAL, KEEP] = [2, 1, 4, 3];

function unquotedTemplate(span: Span): OcarinaError {
  return usageError("a value that starts with {{ must be quoted, or YAML reads it as a map", {
    span,
    hint: 'write it like "{{name}}"',
  });
}

function syntaxError(source: Source, error: unknown): OcarinaError {
  if (!(error instanceof YAMLException)) throw error;
  const start = Math.min(error.mark?.position ?? 0, source.text.trimEnd().length);
  const span = { source, start, end: start + 1 };
  const lineStart = source.text.lastIndexOf("\n", start - 1) + 1;
  const before = source.text.slice(Math.max(lineStart, start - 1000), start + 1);
  const template = /(?<=^[^"']*[:,[-]\s*)\{\{/.exec(before);
  if (/maxDepth/.test(error.reason)) return usageError(TOO_DEEP, { span });
  if (/\btab\b/.test(error.reason) || /^ *\t/.test(before)) {
    return usageError("YAML does not allow a tab in indentation", { span, hint: "indent with spaces" });
  }
  if (template) {
    const at = start + 1 - before.length + template.index;
    return unquotedTemplate({ source, start: at, end: at + 2 });
  }
  const hint = /: .*:$/.test(before)
    ? 'quote a value that holds ": "'
    : /\{\{/.test(before)
    ? "quote a value that holds {{...}}"
    : /: +[@`%]$/.test(before)
    ? `quote a value that starts with ${before.at(-1)}`
    : undefined;
  return usageError(`this is not valid YAML: ${error.reason}`, { span, hint });
}

function rawCopy(node: Node): Node {
  if (node.kind === "scalar") return { ...node, raw: true };
  if (node.kind === "list") return { ...node, items: node.items.map(rawCopy) };
  const entries = [...node.entries].map(([name, entry]) => [name, { ...entry, value: rawCopy(entry.value) }] as const);
  return { ...node, entries: new Map(entries) };
}

class TreeBuilder {
  readonly problems: Failure[] = [];
  #next = 0;
  /** Where the last node ended in the text. */
  #cursor = 0;
  /** The size of the tree so far, and the part of it that aliases stand for. */
  #size = 0;
  #expanded = 0;
  #deepest = 0;
  readonly #anchors = new Map<string, { node: Node; size: number; height: number }>();

  constructor(readonly source: Source, readonly events: Event[]) {}

  /** The one document. Empty ones around it, as a stray `---` makes, are passed over. */
  document(): Node | undefined {
    let root: Node | undefined;
    while (this.#next < this.events.length) {
      this.#next++;
      const node = this.#node(0);
      this.#next++;
      if (isNull(node)) continue;
      if (!root) root = node;
      else {this.#note(
          usageError("a second YAML document starts here", { span: node, hint: "give it a file of its own" }),
        );}
    }
    return root;
  }

  #note(error: OcarinaError): void {
    this.problems.push(...failuresOf(error));
  }

  #span(start: number, end: number): Span {
    return { source: this.source, start, end };
  }

  #node(depth: number): Node {
    const event = this.events[this.#next];
    // The events of a large file take as much memory as its tree.
    this.events[this.#next++] = this.events[0];
    if (event.type === EVENT_ID.ALIAS) return this.#alias(event.anchorStart, event.anchorEnd, depth);
    if (event.type === EVENT_ID.DOCUMENT || event.type === EVENT_ID.POP) throw new Error("YAML events out of order");
    const [sizeBefore, deepestBefore] = [this.#size, this.#deepest];
    const tag = event.tagStart < 0 ? "" : this.source.text.slice(event.tagStart, event.tagEnd);
    if (tag && !TEXT_TAGS.test(tag) && !OTHER_TAGS.test(tag)) {
      const hint = 'the only tag is !raw; quote a value that starts with "!"';
      this.#note(usageError(`unknown tag ${tag}`, { span: this.#span(event.tagStart, event.tagEnd), hint }));
    }
    if (tag === "!" && event.type === EVENT_ID.SCALAR && event.style === PLAIN) {
      const span = this.#span(event.tagStart, event.tagEnd);
      this.#note(
        usageError("YAML reads this ! as a tag, and drops it", { span, hint: 'quote a value that starts with "!"' }),
      );
    }
    this.#deepest = event.type === EVENT_ID.SCALAR ? depth : depth + 1;
    if (event.type !== EVENT_ID.SCALAR && depth >= MAX_DEPTH) {
      throw usageError(TOO_DEEP, { span: this.#span(event.start, event.start + 1) });
    }
    let node = event.type === EVENT_ID.SCALAR
      ? this.#scalar(event, tag)
      : event.type === EVENT_ID.SEQUENCE
      ? this.#list(event.start, event.style === FLOW, depth)
      : this.#mapping(event.start, event.style === FLOW, depth);
    if (tag === "!raw") node = rawCopy(node);
    this.#size += 8;
    if (event.anchorStart >= 0) {
      const anchor = { node, size: this.#size - sizeBefore, height: this.#deepest - depth };
      this.#anchors.set(this.source.text.slice(event.anchorStart, event.anchorEnd), anchor);
    }
    this.#deepest = Math.max(this.#deepest, deepestBefore);
    return node;
  }

  #alias(start: number, end: number, depth: number): Node {
    const [name, span] = [this.source.text.slice(start, end), this.#span(start - 1, end)];
    const anchor = this.#anchors.get(name);
    if (!anchor) {
      const hint = didYouMean(name, this.#anchors.keys(), "anchors so far");
      throw usageError(`no anchor &${name} ends before this alias`, { span, hint });
    }
    this.#size += anchor.size;
    this.#expanded += anchor.size;
    this.#deepest = Math.max(this.#deepest, depth + anchor.height);
    if (this.#expanded > 64 * MIB) throw usageError("the aliases expand beyond the limit of 64 MiB", { span });
    if (this.#deepest > MAX_DEPTH) throw usageError(TOO_DEEP, { span });
    this.#cursor = end;
    anchor.node.aliased = true;
    return anchor.node;
  }

  #scalar(event: ScalarEvent, tag: string): Scalar {
    const { source } = this;
    let [start, end] = [event.valueStart, event.valueEnd];
    if (start < 0) start = end = Math.max(this.#cursor, event.tagEnd, event.anchorEnd);
    else if (event.style >= LITERAL) {
      if (event.chomping === KEEP) end -= /\r?\n?$/.exec(source.text.slice(end - 2, end))![0].length;
      else while (end > this.#cursor && /[\r\n]/.test(source.text[end - 1])) end--;
    } else if (event.style !== PLAIN) [start, end] = [start - 1, end + 1];
    const text = getScalarValue(source.text, event);
    const plain = tag ? OTHER_TAGS.test(tag) : event.style === PLAIN;
    this.#cursor = end;
    this.#size += text.length;
    return { kind: "scalar", source, start: Math.min(start, end), end, aliased: false, text, plain, raw: false };
  }

  /** Passes the end of a collection, and with it the closing bracket of a flow one. */
  #close(bracketed: boolean): number {
    this.#next++;
    if (!bracketed) return this.#cursor;
    const rest = /#[^\r\n]*|([\]}])/g;
    rest.lastIndex = this.#cursor;
    let found = rest.exec(this.source.text);
    while (found && !found[1]) found = rest.exec(this.source.text);
    return this.#cursor = rest.lastIndex;
  }

  #list(start: number, flow: boolean, depth: number): List {
    const items: Node[] = [];
    this.#cursor = start + (flow ? 1 : 0);
    while (this.events[this.#next].type !== EVENT_ID.POP) items.push(this.#node(depth + 1));
    return { kind: "list", source: this.source, start, end: this.#close(flow), aliased: false, items };
  }

  #mapping(start: number, flow: boolean, depth: number): Mapping | Scalar {
    const { source } = this;
    const entries: Mapping["entries"] = new Map();
    const merges: Node[] = [];
    let template = false;
    const bracketed = flow && source.text[start] === "{";
    this.#cursor = start + (bracketed ? 1 : 0);
    while (this.events[this.#next].type !== EVENT_ID.POP) {
      const key = this.#node(depth + 1);
      if (source.text[this.#cursor] === ":") this.#cursor++;
      const value = this.#node(depth + 1);
      if (key.kind !== "scalar") {
        template = source.text.startsWith("{{", start);
        const span = this.#span(start, key.end + 1);
        this.#note(template ? unquotedTemplate(span) : usageError("a key must be text", { span: key }));
      } else if (key.plain && key.text === "<<") merges.push(...itemsOf(value));
      else if (entries.has(key.text)) {
        const hint = `the first is on line ${lineOf(entries.get(key.text)!)}`;
        this.#note(usageError(`the key "${key.text}" is given twice`, { span: key, hint }));
      } else {
        const { start, end, text: name } = key;
        entries.set(name, { source, start, end, name, value, valueEnd: this.#cursor });
      }
    }
    for (const merged of merges) {
      if (merged.kind !== "map") this.#note(usageError("<< merges a map or a list of maps", { span: merged }));
      else for (const [name, entry] of merged.entries) if (!entries.has(name)) entries.set(name, entry);
    }
    const lastEnd = this.#cursor;
    const end = this.#close(bracketed);
    // An unquoted template goes on as the text that was meant, so that it costs one message and no more.
    if (template) {
      const text = source.text.slice(start, end);
      return { kind: "scalar", source, start, end, aliased: false, text, plain: false, raw: true };
    }
    return { kind: "map", source, start, end, aliased: false, entries, flow, lastEnd };
  }
}

/**
 * Reads one YAML document, or none from an empty file. Mistakes that leave the rest readable go to `problems` where
 * that is given; all others are thrown.
 */
export function parseYaml(source: Source, problems?: Failure[]): Node | undefined {
  let events: Event[];
  try {
    events = parseEvents(source.text, { maxDepth: MAX_DEPTH + 3 });
  } catch (error) {
    throw syntaxError(source, error);
  }
  const builder = new TreeBuilder(source, events);
  const root = builder.document();
  if (problems) problems.push(...builder.problems.slice(0, 1000));
  else if (builder.problems.length > 0) throw new OcarinaError(builder.problems);
  return root;
}
