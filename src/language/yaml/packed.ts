/**
 * A tree of nodes takes about fifty times the memory of its text. In a large file, the mappings in a long list are
 * stored as numbers, and their entries are built again when they are read. Read `entries` once, and keep no child.
 */
import type { Source } from "../../base/source.ts";
import type { Entry, Mapping, Node } from "./nodes.ts";

const KINDS = ["scalar", "list", "map"] as const;

/** Packs the mappings of one file. Each different string is stored once, and the numbers refer to it by index. */
export class Packer {
  readonly #strings: string[] = [];
  readonly #stringIndexes = new Map<string, number>();
  /** A reader usually asks the same mapping for its entries several times in a row. */
  #lastRead?: { numbers: Int32Array; entries: Map<string, Entry> };

  constructor(readonly source: Source) {}

  pack({ kind, source, start, end, aliased, flow, lastEnd, entries }: Mapping): Mapping {
    const numbers: number[] = [];
    this.#writeEntries(entries, numbers);
    const packed = new PackedEntries(new Int32Array(numbers), this);
    return Object.assign(packed, { kind, source, start, end, aliased, flow, lastEnd });
  }

  unpack(numbers: Int32Array): Map<string, Entry> {
    if (this.#lastRead?.numbers !== numbers) {
      let index = 0;
      this.#lastRead = { numbers, entries: this.#readEntries(() => numbers[index++]) };
    }
    return this.#lastRead.entries;
  }

  #indexOf(text: string): number {
    if (!this.#stringIndexes.has(text)) this.#stringIndexes.set(text, this.#strings.push(text) - 1);
    return this.#stringIndexes.get(text)!;
  }

  #writeEntries(entries: Mapping["entries"], numbers: number[]): void {
    numbers.push(entries.size);
    for (const { name, start, end, valueEnd, value } of entries.values()) {
      numbers.push(this.#indexOf(name), start, end, valueEnd);
      this.#writeNode(value, numbers);
    }
  }

  #readEntries(next: () => number): Map<string, Entry> {
    const { source } = this;
    const entries = new Map<string, Entry>();
    for (let remaining = next(); remaining > 0; remaining--) {
      const name = this.#strings[next()];
      entries.set(name, { source, name, start: next(), end: next(), valueEnd: next(), value: this.#readNode(next) });
    }
    return entries;
  }

  #writeNode(node: Node, numbers: number[]): void {
    numbers.push(KINDS.indexOf(node.kind), node.start, node.end, Number(node.aliased));
    if (node.kind === "scalar") numbers.push(this.#indexOf(node.text), Number(node.plain), Number(node.raw));
    else if (node.kind === "list") {
      numbers.push(node.items.length);
      for (const item of node.items) this.#writeNode(item, numbers);
    } else {
      numbers.push(Number(node.flow), node.lastEnd);
      this.#writeEntries(node.entries, numbers);
    }
  }

  #readNode(next: () => number): Node {
    const { source } = this;
    const kind = KINDS[next()];
    const start = next();
    const end = next();
    const aliased = next() === 1;
    if (kind === "scalar") {
      return { kind, source, start, end, aliased, text: this.#strings[next()], plain: next() === 1, raw: next() === 1 };
    }
    if (kind === "list") {
      return { kind, source, start, end, aliased, items: Array.from({ length: next() }, () => this.#readNode(next)) };
    }
    return { kind, source, start, end, aliased, flow: next() === 1, lastEnd: next(), entries: this.#readEntries(next) };
  }
}

class PackedEntries {
  constructor(private readonly numbers: Int32Array, private readonly packer: Packer) {}

  get entries(): ReadonlyMap<string, Entry> {
    return this.packer.unpack(this.numbers);
  }
}
