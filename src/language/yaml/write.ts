/** Writes YAML that reads back as the same values. */
import {
  COLLECTION_STYLE,
  DUMP_SCHEMA,
  type Node,
  present,
  SCALAR_STYLE,
  type ScalarNode,
  type ScalarStyle,
} from "js-yaml";
import { isObject, type Json } from "../../base/json.ts";

/** Text to write as a template. Any other string is data, and gets `!raw` if it could be mistaken for a template. */
export class TemplateText {
  constructor(readonly text: string) {}
}

/** Fields that are `undefined` are left out. */
export type Writable = Json | TemplateText | Writable[] | { [key: string]: Writable | undefined };

export interface Style {
  /** Leaves out `!raw`, for places that are never expanded, such as baselines. */
  untagged?: boolean;
}

const MAX_FLOW_LIST_LENGTH = 100;
const INVISIBLE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/;

/** The style that we prefer. js-yaml uses double quotes instead wherever it would change the value. */
function preferredStyle(text: string): ScalarStyle {
  // Some YAML parsers misread punctuation in a plain scalar, and editors remove white space at the edges of a block.
  if (/^[A-Za-z_/][\w ./@+=()-]*$/.test(text)) return SCALAR_STYLE.PLAIN;
  if (INVISIBLE.test(text)) return SCALAR_STYLE.DOUBLE_QUOTED;
  const body = text.replace(/\n$/, "");
  if (body.includes("\n") && !/^\s|\s$|[ \t]\n/.test(body)) return SCALAR_STYLE.LITERAL_BLOCK;
  return /["\\]/.test(text) && !/['\n\t]/.test(text) ? SCALAR_STYLE.SINGLE_QUOTED : SCALAR_STYLE.DOUBLE_QUOTED;
}

function scalarNode(value: string, type = "str", style = preferredStyle(value)): ScalarNode {
  return { kind: "scalar", tag: `tag:yaml.org,2002:${type}`, tagged: false, style, value };
}

function coreTypeOf(json: string): string {
  if (json === "null") return "null";
  if (json === "true" || json === "false") return "bool";
  return /^-?\d+$/.test(json) ? "int" : "float";
}

function toNode(value: Writable, style: Style): Node {
  if (value instanceof TemplateText) return scalarNode(value.text);
  if (typeof value === "string") {
    const node = scalarNode(value);
    return value.includes("{{") && !style.untagged ? { ...node, tag: "!raw", tagged: true } : node;
  }
  if (Array.isArray(value)) {
    const items = value.map((item) => toNode(item, style));
    const length = items.reduce((sum, item) => sum + (item.kind === "scalar" ? item.value.length + 2 : Infinity), 0);
    const layout = length <= MAX_FLOW_LIST_LENGTH ? COLLECTION_STYLE.FLOW : COLLECTION_STYLE.BLOCK;
    return { kind: "sequence", tag: "", tagged: false, style: layout, items };
  }
  if (isObject(value)) {
    const entries = Object.entries(value).filter(([, item]) => item !== undefined);
    const items = entries.map(([key, item]) => ({ key: scalarNode(key), value: toNode(item!, style) }));
    return { kind: "mapping", tag: "", tagged: false, style: COLLECTION_STYLE.BLOCK, items };
  }
  const text = JSON.stringify(value);
  return scalarNode(text, coreTypeOf(text), SCALAR_STYLE.PLAIN);
}

function render(contents: Node): string {
  return present([{ contents, directives: [] }], { schema: DUMP_SCHEMA, lineWidth: -1, quoteStyle: "double" });
}

/** A value on one line. It is written as the item of a flow list, so that it is valid in any position. */
export function flowYaml(value: Writable, style: Style = {}): string {
  const items = [toNode(value, style)];
  const list = render({ kind: "sequence", tag: "", tagged: false, style: COLLECTION_STYLE.FLOW, items });
  return list.slice("[".length, -"]\n".length);
}

/** A map or list in block style. Each line starts with `margin` and ends in a line feed. */
export function blockYaml(value: Writable, margin = "", style: Style = {}): string {
  return render(toNode(value, style)).replace(/[^\n]+/g, `${margin}$&`);
}
