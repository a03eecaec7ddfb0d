/** Writes a recording as it happens: the rondo, and the wire file beside it. */
import { lstatSync, renameSync, rmSync, statSync } from "node:fs";
import { assertWritable, writeAtomically } from "../../base/atomic_write.ts";
import { type Failure, failuresOf, messageOf, usageError } from "../../base/errors.ts";
import { describeFileError, MIB, readBytes } from "../../base/files.ts";
import type { Host } from "../../process/host.ts";
import { oneLine } from "../../base/text.ts";
import type { ServerSpec } from "../../mcp/protocol/types.ts";
import { SecretTemplates } from "../../language/yaml/secret_templates.ts";
import { CALLS, type Exchange, subjectOf } from "./exchange.ts";
import { GrowingFile } from "./growing_file.ts";
import { rootsOf } from "./respond.ts";
import { headText, stepText } from "./rondo_text.ts";
import { stepOf } from "./step.ts";
import { Traffic } from "./traffic.ts";
import { WIRE_HEADER, WIRE_LIMIT, wireLine } from "./wire_file.ts";

/** A larger rondo cannot be played. */
const RONDO_LIMIT = 64 * MIB;

/** What to record. */
export interface RecorderOptions {
  out: string;
  spec: ServerSpec;
  /** The name under which the server is configured, where it was given so. */
  configured?: string;
  withResults: boolean;
  host: Host;
}

function keepAs(path: string, backup: string, how: "move" | "copy"): void {
  try {
    const stat = statSync(path, { throwIfNoEntry: false });
    if (!stat) rmSync(backup, { force: true });
    else if (how === "move" && lstatSync(path).isFile()) renameSync(path, backup);
    else writeAtomically(backup, readBytes(path, WIRE_LIMIT), { mode: stat.mode & 0o7777 });
  } catch (error) {
    throw usageError(`cannot keep ${path} as ${backup}: ${describeFileError(error)}`);
  }
}

/** Nothing is replaced until the first call ends: clients often start a server only to look at it. */
export class Recorder {
  readonly traffic: Traffic;
  /** How many steps were written. */
  steps = 0;
  /** Where the file that was at `out` is now. */
  backup?: string;
  /** Why recording stopped. The traffic goes on all the same. */
  failures: Failure[] = [];
  readonly #secrets: SecretTemplates;
  #files?: { rondo: GrowingFile; wire: GrowingFile; roots: string };
  #earlyLines = "";
  /** The place and size of each step in the file. A call that ends late goes in before those that were asked later. */
  readonly #written: { n: number; bytes: number }[] = [];

  /** Throws where the files could not be written. */
  constructor(private readonly options: RecorderOptions) {
    const { out, spec, host } = options;
    for (const path of [out, `${out}.wire`]) {
      assertWritable(path);
      if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) {
        throw usageError(`${path} is not a regular file`);
      }
    }
    this.#secrets = new SecretTemplates(host, host.env, spec.transport === "stdio" ? spec.env ?? {} : {});
    this.traffic = new Traffic({ ended: (exchange) => this.#keep(exchange), warn: host.warn });
  }

  /** Ends the recording, and tells of the calls that are still open. */
  close(): void {
    this.traffic.dropAll();
    this.#files?.rondo.close();
    this.#files?.wire.close();
  }

  #keep(exchange: Exchange): void {
    const { host } = this.options;
    if (this.failures.length > 0) return;
    const text = CALLS.has(exchange.method) ? this.#attempt(exchange, () => this.#stepText(exchange)) : undefined;
    const line = exchange.result || exchange.error
      ? this.#attempt(exchange, () => wireLine(exchange, host.redactor))
      : "";
    try {
      if (line && this.#files) this.#add(this.#files.wire, WIRE_LIMIT, line);
      else if (line) this.#earlyLines += line;
      if (text !== undefined) this.#addStep(exchange.n, text);
    } catch (error) {
      this.failures = failuresOf(error);
      host.warn(`recording has stopped, and the traffic goes on: ${messageOf(error)}`);
    }
  }

  #attempt(exchange: Exchange, write: () => string): string | undefined {
    const { host, out } = this.options, { method, params } = exchange;
    try {
      return write();
    } catch (error) {
      const subject = oneLine(host.redactor.mask(subjectOf(method, params), true));
      host.warn(`${method} ${subject} is left out of ${out}: ${messageOf(error)}`);
    }
  }

  #stepText(exchange: Exchange): string {
    const { host, withResults } = this.options, roots = rootsOf(this.traffic.roots);
    const changed = this.#files !== undefined && JSON.stringify(roots) !== this.#files.roots;
    const step = stepOf(exchange, changed ? roots : undefined);
    return stepText(step, withResults, this.#secrets, host);
  }

  #add(file: GrowingFile, limit: number, text: string, at?: number): number {
    if (file.size + Buffer.byteLength(text) <= limit) return file.insert(text, at);
    throw usageError(`${file.path} has reached the limit of ${limit / MIB} MiB`);
  }

  #addStep(n: number, text: string): void {
    const written = this.#written;
    if (this.#files) {
      let index = written.length, at = this.#files.rondo.size;
      while (index > 0 && written[index - 1].n > n) at -= written[--index].bytes;
      written.splice(index, 0, { n, bytes: this.#add(this.#files.rondo, RONDO_LIMIT, text, at) });
    } else {
      this.#begin(text);
      written.push({ n, bytes: Buffer.byteLength(text) });
    }
    this.steps++;
  }

  #begin(firstStep: string): void {
    const { out, spec, configured } = this.options, roots = rootsOf(this.traffic.roots);
    const text = headText(configured ?? spec, this.traffic.revision, roots, this.#secrets) + firstStep;
    if (Buffer.byteLength(text) > RONDO_LIMIT) {
      throw usageError(`${out} would pass the limit of ${RONDO_LIMIT / MIB} MiB`);
    }
    if (statSync(out, { throwIfNoEntry: false })) {
      // In this order, wherever a kill comes, the earlier rondo has its own wire file beside it.
      keepAs(`${out}.wire`, `${out}.bak.wire`, "copy");
      keepAs(out, `${out}.bak`, "move");
      this.backup = `${out}.bak`;
    }
    const wire = new GrowingFile(`${out}.wire`, WIRE_HEADER + this.#earlyLines);
    this.#files = { wire, rondo: new GrowingFile(out, text), roots: JSON.stringify(roots) };
  }
}
