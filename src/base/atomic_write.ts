/** Replaces files so that a kill or a full disk leaves the old one whole. */
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { usageError } from "./errors.ts";
import { describeFileError } from "./files.ts";

/** `mode` defaults to the permissions of the file that is replaced. With `exclusive`, an existing file is an error. */
type WriteOptions = { mode?: number; exclusive?: boolean };

function withTemporaryFile(path: string, use: (temporary: string, target: string, old?: fs.Stats) => void): void {
  let temporary: string | undefined;
  try {
    const old = fs.statSync(path, { throwIfNoEntry: false });
    if (old?.isDirectory()) throw new Error("it is a folder");
    const target = old?.isFile() ? fs.realpathSync(path) : path;
    if (!old) fs.mkdirSync(dirname(target), { recursive: true });
    const name = `.${basename(target).slice(0, 64)}.${Math.random().toString(36).slice(2)}.tmp`;
    temporary = join(dirname(target), name);
    use(temporary, target, old);
  } catch (error) {
    throw usageError(`cannot write ${path}: ${describeFileError(error)}`);
  } finally {
    if (temporary && fs.existsSync(temporary)) fs.unlinkSync(temporary);
  }
}

/** Whole, or in pieces that are written as they come. */
export type Content = string | Uint8Array | Iterable<string>;

function writeAndClose(fd: number, data: Content): void {
  try {
    if (typeof data === "string" || data instanceof Uint8Array) fs.writeFileSync(fd, data);
    else for (const piece of data) fs.writeFileSync(fd, piece);
    if (fs.fstatSync(fd).isFile()) fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Writes a file atomically, making its folder and following a symbolic link. A device or pipe is written to. */
export function writeAtomically(path: string, data: Content, options: WriteOptions = {}): void {
  withTemporaryFile(path, (temporary, target, old) => {
    if (old && options.exclusive) throw new Error("it exists already");
    if (old && !old.isFile()) return writeAndClose(fs.openSync(target, "a"), data);
    const mode = options.mode ?? (old && old.mode & 0o7777);
    writeAndClose(fs.openSync(temporary, "wx", mode), data);
    if (mode !== undefined) fs.chmodSync(temporary, mode);
    fs.renameSync(temporary, target);
  });
}

/** Throws if the file cannot be written, so that a run fails before it starts and not at its end. */
export function assertWritable(path: string): void {
  withTemporaryFile(path, (temporary, _target, old) => {
    if (!old || old.isFile()) fs.writeFileSync(temporary, "", { flag: "wx" });
  });
}
