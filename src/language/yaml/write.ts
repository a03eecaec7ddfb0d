/** Writes YAML that reads back as the same values. */
import { COLLECTION_STYLE, DUMP_SCHEMA, type Node, present, SCALAR_STYLE, type ScalarNode } from "js-yaml";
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

const TAG = "tag:yaml.org,2002:";
const MAX_FLOW_LIST_LENGTH = 100;
const INVISIBLE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/;

/** A block with white space at its edges is easily damaged by an editor, and JSON reads best in single quotes. */
function stringNode(text: string): ScalarNode {
  const node: ScalarNode = { kind: "scalar", tag: `${TAG}str`, tagged: false, style: SCALAR_STYLE.PLAIN, value: text };
  const body = text.replace(/\n$/, "");
  const isBlock = body.includes("\n") && !/^\s|\s$|[ \t]\n/.test(body);
  if (INVISIBLE.test(text) || (text.includes("\n") && !isBlock)) node.style = SCALAR_STYLE.DOUBLE_QUOTED;
  else if (/["\\]/.test(text) && !/['\n\t]/.test(text)) node.style = SCALAR_STYLE.SINGLE_QUOTED;
  return node;
}

function coreTypeOf(json: string): string {
  if (json === "null") return "null";
  if (json === "true" || json === "false") return "bool";
  return /^-?\d+$/.test(json) ? "int" : "float";
}

function toNode(value: Writable, style: Style): Node {
  if (value instanceof TemplateText) return { ...stringNode(value.text), style: SCALAR_STYLE.DOUBLE_QUOTED };
  if (typeof value === "string") {
    const node = stringNode(value);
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
    const items = entries.map(([key, item]) => ({ key: stringNode(key), value: toNode(item!, style) }));
    return { kind: "mapping", tag: "", tagged: false, style: COLLECTION_STYLE.BLOCK, items };
  }
  const text = JSON.stringify(value);
  return { ...stringNode(text), tag: TAG + coreTypeOf(text) };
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
