/**
 * Finds secrets under JSON escapes, URL-encoding and wrapped base64. Encoders differ in what they escape, so the text is
 * decoded and searched, and each find is traced back to its place.
 */
import type { Hit } from "./redactor_search.ts";

interface Decoder {
  /** A character without which there is nothing to decode. */
  mark: string;
  pattern: RegExp;
  decode(escape: string, at: number, text: string): string;
}

const DEEPEST = 3;
const WINDOW = 1 << 20;
const CONTROLS: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };

const DECODERS: Decoder[] = [
  {
    mark: "\\",
    pattern: /\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|["'\\/bfnrt])/g,
    decode: (escape) =>
      escape.length > 2 ? String.fromCharCode(parseInt(escape.slice(2), 16)) : CONTROLS[escape[1]] ?? escape[1],
  },
  {
    mark: "%",
    pattern: /%(?:[0-7][\da-f]|[cd][\da-f]%[89ab][\da-f]|e[\da-f](?:%[89ab][\da-f]){2}|f[0-4](?:%[89ab][\da-f]){3})/gi,
    decode: (escape) => Buffer.from(escape.replaceAll("%", ""), "hex").toString(),
  },
  {
    mark: "\n",
    pattern: /\r?\n/g,
    decode: (escape, at, text) => at >= 60 && /^[A-Za-z\d+/]+$/.test(text.slice(at - 60, at)) ? "" : escape,
  },
];

/** Moves hits in a decoded text to their places in the text that it was decoded from. */
function traceBack(hits: Hit[], text: string, { pattern, decode }: Decoder): void {
  const edges = hits.flatMap((hit) => [[hit, "start"], [hit, "end"]] as const).sort(([a, x], [b, y]) => a[x] - b[y]);
  let [next, shift] = [0, 0];
  const moveUpTo = (limit: number): void => {
    for (; next < edges.length && edges[next][0][edges[next][1]] + shift <= limit; next++) {
      edges[next][0][edges[next][1]] += shift;
    }
  };
  for (const { 0: escape, index } of text.matchAll(pattern)) {
    moveUpTo(index);
    if (next === edges.length) return;
    shift += escape.length - decode(escape, index, text).length;
  }
  moveUpTo(Infinity);
}

function findInLayers(text: string, find: (text: string) => Hit[], depth: number): Hit[] {
  let hits = find(text);
  for (const decoder of depth < DEEPEST ? DECODERS : []) {
    const decoded = text.includes(decoder.mark) ? text.replace(decoder.pattern, decoder.decode) : text;
    if (decoded.length === text.length) continue;
    const deeper = findInLayers(decoded, find, depth + 1);
    if (deeper.length > 0) traceBack(deeper, text, decoder);
    hits = hits.concat(deeper);
  }
  return hits;
}

/** What `find` finds in a text and in its decodings. A long text goes in windows that overlap by more than `longest` can take escaped. */
export function findThroughEscapes(text: string, find: (text: string) => Hit[], longest: number): Hit[] {
  const overlap = 32768 + longest * 32;
  const step = Math.max(WINDOW, overlap);
  if (text.length <= step) return findInLayers(text, find, 0);
  const hits: Hit[] = [];
  for (let from = 0; from < text.length; from += step) {
    for (const { start, end, what } of findInLayers(text.slice(from, from + step + overlap), find, 0)) {
      hits.push({ start: start + from, end: end + from, what });
    }
  }
  return hits;
}
