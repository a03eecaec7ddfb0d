/** A YAML document as a tree. Every node has its span in the file, and scalars keep the text that was written. */
import { usageError } from "../../base/errors.ts";
import { type Json, numberFrom } from "../../base/json.ts";
import type { Span } from "../../base/source.ts";
import { meansTrue } from "../../base/text.ts";

/** A node is `aliased` if an alias refers to it, so that it appears more than once in the tree. */
type BaseNode = Span & { aliased: boolean };

/** Only a `plain` scalar can be a number, a boolean or null. A `raw` one is under the tag `!raw`. */
export type Scalar = BaseNode & { kind: "scalar"; text: string; plain: boolean; raw: boolean; anchor?: Span };

export type List = BaseNode & { kind: "list"; items: Node[] };

/** A mapping, with its `<<` merges resolved. In a large file it may be packed: see packed.ts. */
export interface Mapping extends BaseNode {
  kind: "map";
  readonly entries: ReadonlyMap<string, Entry>;
  flow: boolean;
  /** Where its last entry ends in the text. */
  lastEnd: number;
  /** An invalid entry was reported and removed, so a missing field needs no second error. */
  damaged?: boolean;
}

/** A key with its value. Its span is that of the key. */
export interface Entry extends Span {
  name: string;
  value: Node;
  /** Where the entry ends in the text. This differs from `value.end` where the value is an alias. */
  valueEnd: number;
}

export type Node = Scalar | List | Mapping;

const NO_ENTRIES: ReadonlyMap<string, Entry> = new Map();
const NULL_SPELLINGS = ["", "~", "null", "Null", "NULL"];

export function isNull(node: Node): boolean {
  return node.kind === "scalar" && node.plain && NULL_SPELLINGS.includes(node.text);
}

/** A scalar's value under YAML 1.2's core schema. Numbers keep every digit. */
export function scalarValue(node: Scalar): Json {
  const { text } = node;
  if (!node.plain) return text;
  if (isNull(node)) return null;
  if (/^(true|True|TRUE|false|False|FALSE)$/.test(text)) return text.toLowerCase() === "true";
  if (/^(0x[\da-fA-F]+|0o[0-7]+)$/.test(text)) return numberFrom(BigInt(text).toString());
  if (/^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/.test(text)) {
    throw usageError(`JSON has no number ${text}`, { span: node, hint: "quote it to send it as text" });
  }
  const number = /^(?:(-)|\+)?(?=\.?\d)(\d*)(?:\.(\d*))?([eE][-+]?\d+)?$/.exec(text);
  if (!number) return text;
  const [, sign = "", whole, fraction, power = ""] = number;
  return numberFrom(`${sign}${whole.replace(/^0+/, "") || "0"}${fraction ? `.${fraction}` : ""}${power}`);
}

export function nodeValue(node: Node): Json {
  if (node.kind === "scalar") return scalarValue(node);
  if (node.kind === "list") return node.items.map(nodeValue);
  return Object.fromEntries([...node.entries].map(([name, entry]) => [name, nodeValue(entry.value)]));
}

/** A scalar's text as it was written. Null, a list and a mapping give the empty string. */
export function scalarText(node: Node): string {
  return node.kind === "scalar" && !isNull(node) ? node.text : "";
}

/** A list's items, or a single value as a list of one. */
export function itemsOf(node: Node | undefined): Node[] {
  if (node === undefined) return [];
  return node.kind === "list" ? node.items : [node];
}

export function entriesOf(node: Node | undefined): ReadonlyMap<string, Entry> {
  return node?.kind === "map" ? node.entries : NO_ENTRIES;
}

export function childrenOf(node: Node): Node[] {
  return node.kind === "list" ? node.items : Array.from(entriesOf(node).values(), ({ value }) => value);
}

export function isDamaged(node: Node): boolean {
  return node.kind === "map" && node.damaged === true;
}

export const fieldOf = (node: Node | undefined, name: string): Node | undefined => entriesOf(node).get(name)?.value;

export function textAt(node: Node | undefined, name: string): string | undefined {
  const value = fieldOf(node, name);
  return value && scalarText(value);
}

/** The value of a boolean field that has been validated. */
export const isOn = (node: Node | undefined): boolean => node !== undefined && meansTrue(scalarText(node));
