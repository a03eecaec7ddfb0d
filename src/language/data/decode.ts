/** Decodes a data file in the encodings that spreadsheets save. */
import { usageError } from "../../base/errors.ts";
import { decodeSource, encodingOf } from "../../base/files.ts";
import type { Source } from "../../base/source.ts";

const SAVE_AS_CSV = "save it as CSV in UTF-8";

function decode(path: string, bytes: Uint8Array): Source {
  const head = String.fromCharCode(...bytes.subarray(0, 4));
  if (head === "PK\x03\x04" || head === "\xd0\xcf\x11\xe0") {
    throw usageError(`${path} is a workbook or an archive, not text`, { hint: SAVE_AS_CSV });
  }
  if (head === "\xff\xfe\0\0" || head === "\0\0\xfe\xff") {
    throw usageError(`${path} is UTF-32 text`, { hint: SAVE_AS_CSV });
  }
  if (encodingOf(bytes) !== "utf-8") return decodeSource(path, bytes);
  const missingMark = /^(?:[^\0]\0){2}/.test(head)
    ? [0xff, 0xfe]
    : /^(?:\0[^\0]){2}/.test(head)
    ? [0xfe, 0xff]
    : undefined;
  if (missingMark) return decodeSource(path, Buffer.concat([Uint8Array.from(missingMark), bytes]));
  try {
    return decodeSource(path, bytes);
  } catch (error) {
    // Well-formed UTF-8 beside the bad bytes means a damaged or mixed file, and control characters mean another encoding.
    const text = new TextDecoder("windows-1252").decode(bytes);
    if (/[^\0-\x7f\ufffd]/.test(new TextDecoder().decode(bytes)) || /[\0\x80-\x9f]/.test(text)) throw error;
    return { path, text };
  }
}

/** UTF-8, UTF-16 or else Windows-1252, without a second byte order mark or the end mark of DOS. */
export function decodeData(path: string, bytes: Uint8Array): Source {
  const { text } = decode(path, bytes);
  return { path, text: text.slice(text[0] === "\ufeff" ? 1 : 0, text.endsWith("\x1a") ? -1 : undefined) };
}
