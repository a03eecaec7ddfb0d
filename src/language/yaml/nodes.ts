/** A YAML document as a tree in which every node knows its place, and scalars are as spelt. */
import { usageError } from "../../base/errors.ts";
import { type Json, numberFrom } from "../../base/json.ts";
import type { Span } from "../../base/source.ts";

interface Common extends Span {
  /** An alias names this node, so it stands for more than one place. */
  aliased: boolean;
}

/** A scalar. Only a `plain` one can be a number, a boolean or null. `raw` is under `!raw`. */
export interface Scalar extends Common {
  kind: "scalar";
  text: string;
  plain: boolean;
  raw: boolean;
}

/** A sequence. */
export interface List extends Common {
  kind: "list";
  items: Node[];
}

/** A mapping, with its `<<` merges resolved. */
export interface Mapping extends Common {
  kind: "map";
  entries: Map<string, Entry>;
  flow: boolean;
  /** Where its last entry ends in the text. */
  lastEnd: number;
  /** The parser has refused a part of it, so what it lacks now is no further mistake. */
  damaged?: boolean;
}

/** A key with its value. As a span it is the key, where failures point. */
export interface Entry extends Span {
  name: string;
  value: Node;
  /** Where the entry ends in the text, also where its value is an alias. */
  valueEnd: number;
}

/** Any node. */
export type Node = Scalar | List | Mapping;

/** Whether a node is YAML's null. */
export function isNull(node: Node): boolean {
  return node.kind === "scalar" && node.plain && /^(|~|null|Null|NULL)$/.test(node.text);
}

/** A scalar's value under YAML 1.2's core schema. Numbers keep every digit. */
export function scalarValue(node: Scalar): Json {
  const { text } = node;
  if (!node.plain) return text;
  if (isNull(node)) return null;
  if (/^(true|True|TRUE|false|False|FALSE)$/.test(text)) return text.length === 4;
  if (/^(0x[\da-fA-F]+|0o[0-7]+)$/.test(text)) return numberFrom(BigInt(text).toString());
  if (/^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/.test(text)) {
    throw usageError(`JSON has no number ${text}`, { span: node, hint: "quote it to send it as text" });
  }
  const number = /^(?:(-)|\+)?(?=\.?\d)(\d*)(?:\.(\d*))?([eE][-+]?\d+)?$/.exec(text);
  if (!number) return text;
  const [, sign = "", whole, fraction, power = ""] = number;
  return numberFrom(`${sign}${whole.replace(/^0+/, "") || "0"}${fraction ? `.${fraction}` : ""}${power}`);
}

/** A node as JSON. */
export function nodeValue(node: Node): Json {
  if (node.kind === "scalar") return scalarValue(node);
  if (node.kind === "list") return node.items.map(nodeValue);
  return Object.fromEntries([...node.entries].map(([name, entry]) => [name, nodeValue(entry.value)]));
}

/** A scalar's text as spelt; null is empty. */
export function scalarText(node: Node): string {
  return node.kind === "scalar" && !isNull(node) ? node.text : "";
}

/** A list's items, or a lone value as a list of one. */
export function itemsOf(node: Node | undefined): Node[] {
  return node === undefined ? [] : node.kind === "list" ? node.items : [node];
}

/** A mapping's entries. Anything else has none. */
export function entriesOf(node: Node | undefined): ReadonlyMap<string, Entry> {
  return node?.kind === "map" ? node.entries : NO_ENTRIES;
}

const NO_ENTRIES: ReadonlyMap<string, Entry> = new Map();

/** Whether the parser has refused a part of a mapping. */
export function isDamaged(node: Node): boolean {
  return node.kind === "map" && node.damaged === true;
}
