/** A file that grows by whole pieces, at a cost that does not depend on its size. */
import { closeSync, ftruncateSync, openSync, readSync, writeSync } from "node:fs";
import { writeAtomically } from "../base/atomic_write.ts";
import { mistake } from "../base/errors.ts";
import { causeOf } from "../base/files.ts";

/** Each piece goes in with one write, so a kill between two leaves the file whole. */
export class GrowingFile {
  readonly #fd: number;
  size: number;

  /** Replaces the file with its first content. */
  constructor(readonly path: string, first: string) {
    writeAtomically(path, first);
    this.#fd = openSync(path, "r+");
    this.size = Buffer.byteLength(first);
  }

  /** Puts a text in at an offset, and moves what follows. On a full disk the file stays as it was. Gives its bytes. */
  insert(text: string, at = this.size): number {
    const piece = Buffer.from(text), rest = Buffer.allocUnsafe(this.size - at);
    try {
      if (rest.length > 0) {
        readSync(this.#fd, rest, 0, rest.length, at);
        // Blank lines claim the room first, so that a full disk shows before anything is written over.
        this.#write(Buffer.alloc(piece.length, "\n"), this.size);
      }
      this.#write(rest.length > 0 ? Buffer.concat([piece, rest]) : piece, at);
    } catch (error) {
      ftruncateSync(this.#fd, this.size);
      throw mistake(`cannot write ${this.path}: ${causeOf(error)}`);
    }
    this.size += piece.length;
    return piece.length;
  }

  close(): void {
    closeSync(this.#fd);
  }

  #write(bytes: Uint8Array, at: number): void {
    for (let done = 0; done < bytes.length;) done += writeSync(this.#fd, bytes, done, bytes.length - done, at + done);
  }
}
