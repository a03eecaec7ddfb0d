/**
 * A file that grows by whole pieces, at a cost that does not depend on its size, and that no kill can cut short.
 *
 * A system stops a killed process's write only between two pages, so a piece that fits the last page is appended. Any
 * other goes into a hidden twin, which first gets what it lacks, and then changes places with the file.
 */
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { writeAtomically } from "../../base/atomic_write.ts";
import { usageError } from "../../base/errors.ts";
import { describeFileError } from "../../base/files.ts";

const PAGE = 4096;

function writeAt(fd: number, bytes: Uint8Array, at: number): void {
  for (let done = 0; done < bytes.length;) done += fs.writeSync(fd, bytes, done, bytes.length - done, at + done);
}

/** One such file. */
export class GrowingFile {
  size: number;
  #fd: number;
  readonly #target: string;
  /** The twin's name, and the one that keeps the file while the twin takes its place. A later run clears both. */
  readonly #names: string[];
  /** `same` is how many of its first bytes are the file's. It is `false` once a twin has proved impossible. */
  #twin?: { fd: number; same: number } | false;

  /** Replaces the file with its first content. */
  constructor(readonly path: string, first: string) {
    writeAtomically(path, first);
    const target = this.#target = fs.realpathSync(path);
    this.#fd = fs.openSync(target, "r+");
    this.size = Buffer.byteLength(first);
    this.#names = ["a", "b"].map((side) => join(dirname(target), `.${basename(target)}.${side}.tmp`));
    this.#dropTwin();
  }

  /** Puts a text in at an offset, and moves what follows. On a full disk the file stays as it was. Gives its bytes. */
  insert(text: string, at = this.size): number {
    const piece = Buffer.from(text), fitsPage = at === this.size && at % PAGE + piece.length <= PAGE;
    try {
      if (fitsPage || !this.#throughTwin(piece, at)) this.#inPlace(piece, at);
    } catch (error) {
      throw usageError(`cannot write ${this.path}: ${describeFileError(error)}`);
    }
    this.size += piece.length;
    return piece.length;
  }

  close(): void {
    fs.closeSync(this.#fd);
    this.#dropTwin();
  }

  #read(from: number, to: number): Uint8Array {
    const bytes = Buffer.allocUnsafe(to - from);
    return bytes.subarray(0, bytes.length && fs.readSync(this.#fd, bytes, 0, bytes.length, from));
  }

  #inPlace(piece: Uint8Array, at: number): void {
    const rest = this.#read(at, this.size);
    try {
      // Blank lines claim the room first, so that a full disk shows before anything is written over.
      if (rest.length > 0) writeAt(this.#fd, Buffer.alloc(piece.length, "\n"), this.size);
      writeAt(this.#fd, rest.length > 0 ? Buffer.concat([piece, rest]) : piece, at);
    } catch (error) {
      fs.ftruncateSync(this.#fd, this.size);
      throw error;
    }
  }

  /** False where there are no hard links or no room for two, or where another recording has taken the file's name. */
  #throughTwin(piece: Uint8Array, at: number): boolean {
    if (this.#twin === false) return false;
    try {
      const { ino, mode } = fs.fstatSync(this.#fd), [twinName, keptName] = this.#names;
      if (fs.statSync(this.#target).ino !== ino) throw new Error("it was moved");
      const { fd, same } = this.#twin ||= { fd: fs.openSync(twinName, "wx+", mode), same: 0 };
      if (same === 0) fs.fchmodSync(fd, mode);
      const from = Math.min(same, at);
      writeAt(fd, Buffer.concat([this.#read(from, at), piece, this.#read(at, this.size)]), from);
      fs.linkSync(this.#target, keptName);
      fs.renameSync(twinName, this.#target);
      [this.#twin, this.#fd] = [{ fd: this.#fd, same: at }, fd];
      this.#names.reverse();
      return true;
    } catch {
      this.#dropTwin();
      return this.#twin = false;
    }
  }

  #dropTwin(): void {
    if (this.#twin) fs.closeSync(this.#twin.fd);
    if (this.#twin !== false) { for (const name of this.#names) if (fs.existsSync(name)) fs.unlinkSync(name); }
  }
}
