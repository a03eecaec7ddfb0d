/**
 * Finds secrets under JSON escapes, URL-encoding and wrapped base64. Encoders differ in what they escape, so the text is
 * decoded and searched, and each find is traced back to its place. Replies can be huge, hence character codes.
 */
import type { Hit } from "./search.ts";

/** An escape's length, and the code point that it stands for (or -1 for nothing). */
type Escape = [length: number, code: number];

interface Decoder {
  /** The character that starts an escape. */
  mark: string;
  read(text: string, at: number): Escape | undefined;
}

const DEEPEST = 3;
const WINDOW = 1 << 20;
const WRAPPED_LINE = 60;
// Paths, patterns, shells and Markdown put a backslash before other punctuation than JSON does.
const SIMPLE: (Escape | undefined)[] = [];
for (const [letter, char = letter] of ["b\b", "f\f", "n\n", "r\r", "t\t", ..." !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"]) {
  SIMPLE[letter.charCodeAt(0)] = [2, char.charCodeAt(0)];
}

/** The number that some hexadecimal digits spell, or `NaN`. */
function hexAt(text: string, at: number, digits: number): number {
  let value = 0;
  for (const end = at + digits; at < end; at++) {
    const code = text.charCodeAt(at);
    const letter = code | 32;
    value = value * 16 + (code >= 48 && code <= 57 ? code - 48 : letter >= 97 && letter <= 102 ? letter - 87 : NaN);
  }
  return value;
}

function readBackslash(text: string, at: number): Escape | undefined {
  const digits = text[at + 1] === "u" ? 4 : text[at + 1] === "x" ? 2 : 0;
  if (digits === 0) return SIMPLE[text.charCodeAt(at + 1)];
  const code = hexAt(text, at + 2, digits);
  return code >= 0 ? [digits + 2, code] : undefined;
}

/** One character in URL-encoded UTF-8. */
function readPercent(text: string, at: number): Escape | undefined {
  const lead = hexAt(text, at + 1, 2);
  if (lead < 0x80) return [3, lead];
  if (!(lead >= 0xc2 && lead <= 0xf4)) return undefined;
  const bytes = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  let code = lead & (0x7f >> bytes);
  for (let next = at + 3; next < at + bytes * 3; next += 3) {
    const byte = text[next] === "%" ? hexAt(text, next + 1, 2) : NaN;
    if (byte >> 6 !== 2) return undefined;
    code = code << 6 | byte & 0x3f;
  }
  return [bytes * 3, code];
}

const isBase64 = (code: number): boolean =>
  (code >= 47 && code <= 57) || ((code | 32) >= 97 && (code | 32) <= 122) || code === 43;

/** A line end after a full line of base64. */
function readWrap(text: string, at: number): Escape | undefined {
  for (let back = 1; back <= WRAPPED_LINE; back++) if (!isBase64(text.charCodeAt(at - back))) return undefined;
  return [text.startsWith("\r\n", at) ? 2 : 1, -1];
}

const DECODERS: Decoder[] = [
  { mark: "\\", read: readBackslash },
  { mark: "%", read: readPercent },
  { mark: "\n", read: readWrap },
  { mark: "\r", read: readWrap },
];

/** A text with one kind of escape undone, and where each of its characters came from; `undefined` where it has none. */
function decode(text: string, { mark, read }: Decoder): { decoded: string; origins: Int32Array } | undefined {
  let first = text.indexOf(mark);
  while (first >= 0 && !read(text, first)) first = text.indexOf(mark, first + 1);
  if (first < 0) return undefined;
  const [units, origins, markCode] = [
    new Uint16Array(text.length),
    new Int32Array(text.length + 1),
    mark.charCodeAt(0),
  ];
  let length = 0;
  for (let at = 0; at < text.length;) {
    let code = text.charCodeAt(at);
    const escape = code === markCode ? read(text, at) : undefined;
    origins[length] = at;
    at += escape ? escape[0] : 1;
    if (escape) code = escape[1];
    if (code > 0xffff) {
      units[length++] = 0xd7c0 + (code >> 10);
      origins[length] = at;
      code = 0xdc00 | code & 0x3ff;
    }
    if (code >= 0) units[length++] = code;
  }
  origins[length] = text.length;
  return { decoded: Buffer.from(units.buffer, 0, length * 2).toString("utf16le"), origins };
}

/** `searched` holds the decodings so far, since two orders of decoding mostly give the same text. */
function findInLayers(text: string, find: (text: string) => Hit[], depth = 0, searched: string[] = []): Hit[] {
  const hits = find(text);
  for (const decoder of depth < DEEPEST ? DECODERS : []) {
    const layer = decode(text, decoder);
    if (!layer || searched.includes(layer.decoded)) continue;
    searched.push(layer.decoded);
    for (const { start, end, what } of findInLayers(layer.decoded, find, depth + 1, searched)) {
      hits.push({ start: layer.origins[start], end: layer.origins[end], what });
    }
  }
  return hits;
}

/**
 * What `find` finds in a text and in its decodings. A long text goes in windows, which overlap by more than a secret
 * of length `longest` takes when it is escaped.
 */
export function findThroughEscapes(text: string, find: (text: string) => Hit[], longest: number): Hit[] {
  const overlap = 32768 + longest * 32;
  const step = Math.max(WINDOW, overlap);
  if (text.length <= step) return findInLayers(text, find);
  const hits: Hit[] = [];
  for (let from = 0; from < text.length; from += step) {
    for (const { start, end, what } of findInLayers(text.slice(from, from + step + overlap), find)) {
      hits.push({ start: start + from, end: end + from, what });
    }
  }
  return hits;
}
