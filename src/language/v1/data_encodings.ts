/** Version 1 guesses the encoding of a data file that is not UTF-8 and has no byte order mark. */
import { isUtf8 } from "node:buffer";
import { encodingOf } from "../../base/files.ts";

/** Gives UTF-16, Windows-1252, or `undefined` where the file needs no guess or is neither. */
export function guessEncoding(bytes: Uint8Array): "utf-16le" | "utf-16be" | "windows-1252" | undefined {
  if (encodingOf(bytes) !== "utf-8") return undefined;
  const head = String.fromCharCode(...bytes.subarray(0, 4));
  if (/^(?:[^\0]\0){2}/.test(head)) return "utf-16le";
  if (/^(?:\0[^\0]){2}/.test(head)) return "utf-16be";
  if (isUtf8(bytes)) return undefined;
  // Valid UTF-8 beside the invalid bytes means a damaged or mixed file. Control characters mean another encoding.
  const hasUtf8 = /[^\0-\x7f\ufffd]/.test(new TextDecoder().decode(bytes));
  return hasUtf8 || /[\0\x80-\x9f]/.test(new TextDecoder("windows-1252").decode(bytes)) ? undefined : "windows-1252";
}
