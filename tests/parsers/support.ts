/** What the parsers' fuzzers share. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { EXIT, OcarinaError } from "../../src/base/errors.ts";

/** The runtime's own words. They show an error that was caught by accident, and passed on as a refusal. */
const RUNTIME_ERROR = /Cannot |is not a function|is not iterable|call stack/;

/** What `read` gives, or `undefined` if it refuses its input with a usage error. Any other error fails the test. */
export function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof OcarinaError) || error.failures[0].exit !== EXIT.usage) throw error;
    assert.doesNotMatch(error.message, RUNTIME_ERROR);
  }
}

/** A text made of a syntax's own pieces, with a few other characters among them. */
export function textOfPieces(pieces: string[], maxLength = 12) {
  const other = fc.string({ unit: "binary", maxLength: 2 });
  const piece = fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 8 }, other);
  return fc.array(piece, { maxLength, size: "max" }).map((parts) => parts.join(""));
}
