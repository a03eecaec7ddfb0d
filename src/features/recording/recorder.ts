/** Writes a recording as it happens: the rondo, and the wire file beside it. */
import { lstatSync, renameSync, rmSync, statSync } from "node:fs";
import { assertWritable, writeAtomically } from "../../base/atomic_write.ts";
import { type Failure, failuresOf, messageOf, usageError } from "../../base/errors.ts";
import { describeFileError, MIB, readBytes } from "../../base/files.ts";
import type { Host } from "../../process/host.ts";
import type { ServerSpec } from "../../mcp/protocol/types.ts";
import { SecretTemplates } from "../../language/yaml/secret_templates.ts";
import { CALLS, type Exchange, subjectOf } from "./exchange.ts";
import { GrowingFile } from "./growing_file.ts";
import { headText, stepText, stepTextWithBaseline } from "./rondo_text.ts";
import { rootsScript, stepOf } from "./step.ts";
import { Traffic } from "./traffic.ts";
import { MAX_WIRE_BYTES, WIRE_HEADER, wireLine } from "./wire_file.ts";

/** A larger rondo cannot be played. */
const MAX_RONDO_BYTES = 64 * MIB;

export interface RecorderOptions {
  out: string;
  spec: ServerSpec;
  /** The name under which the server is configured, where it was given so. */
  configured?: string;
  withResults: boolean;
  host: Host;
}

function backUp(path: string, backup: string, how: "move" | "copy"): void {
  try {
    const stat = statSync(path, { throwIfNoEntry: false });
    if (!stat) rmSync(backup, { force: true });
    else if (how === "move" && lstatSync(path).isFile()) renameSync(path, backup);
    else writeAtomically(backup, readBytes(path, MAX_WIRE_BYTES), { mode: stat.mode & 0o7777 });
  } catch (error) {
    throw usageError(`cannot keep ${path} as ${backup}: ${describeFileError(error)}`);
  }
}

/** Nothing is replaced until the first call ends: clients often start a server only to look at it. */
export class Recorder {
  readonly traffic: Traffic;
  /** Where the file that was at `out` is now. */
  backup?: string;
  /** Why recording stopped. The traffic goes on all the same. */
  failures: Failure[] = [];
  readonly #secrets: SecretTemplates;
  #files?: { rondo: GrowingFile; wire: GrowingFile; roots: string };
  /** The wire file's lines from before the first call, such as the handshake. */
  #earlyLines = "";
  /** The steps in the file, in order. A call that ends late is inserted before those that were sent after it. */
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
    this.traffic = new Traffic((exchange) => this.#record(exchange), host.warn);
  }

  get stepCount(): number {
    return this.#written.length;
  }

  /** Ends the recording, and warns of the calls that are still open. */
  close(): void {
    this.traffic.dropAll();
    this.#files?.rondo.close();
    this.#files?.wire.close();
  }

  #record(exchange: Exchange): void {
    const { host } = this.options;
    if (this.failures.length > 0) return;
    const step = CALLS.has(exchange.method) && this.#renderOrWarn(exchange, () => this.#stepText(exchange));
    const outcome = exchange.result ?? exchange.error;
    const line = outcome && this.#renderOrWarn(exchange, () => wireLine(exchange, host.redactor));
    try {
      if (line && this.#files) this.#insert(this.#files.wire, MAX_WIRE_BYTES, line);
      else if (line) this.#earlyLines += line;
      if (step) this.#addStep(exchange.n, step);
    } catch (error) {
      this.failures = failuresOf(error);
      host.warn(`recording has stopped, and the traffic goes on: ${messageOf(error)}`);
    }
  }

  #renderOrWarn({ method, params }: Exchange, render: () => string): string | undefined {
    const { host, out } = this.options;
    try {
      return render();
    } catch (error) {
      const subject = host.redactor.shorten(subjectOf(method, params), {
        maxLength: 200,
        oneLine: true,
        forExport: true,
      });
      host.warn(`${method} ${subject} is left out of ${out}: ${messageOf(error)}`);
    }
  }

  #stepText(exchange: Exchange): string {
    const { host, withResults } = this.options;
    const roots = rootsScript(this.traffic.roots);
    const rootsChanged = this.#files !== undefined && JSON.stringify(roots) !== this.#files.roots;
    const step = stepOf(exchange, rootsChanged ? roots : undefined);
    return withResults ? stepTextWithBaseline(step, this.#secrets, host) : stepText(step, this.#secrets);
  }

  #insert(file: GrowingFile, limit: number, text: string, at?: number): void {
    if (file.size + Buffer.byteLength(text) <= limit) return file.insert(text, at);
    throw usageError(`${file.path} has reached the limit of ${limit / MIB} MiB`);
  }

  #addStep(n: number, text: string): void {
    const written = this.#written;
    const index = written.findLastIndex((step) => step.n < n) + 1;
    const laterBytes = written.slice(index).reduce((sum, step) => sum + step.bytes, 0);
    const rondo = this.#files?.rondo;
    if (rondo) this.#insert(rondo, MAX_RONDO_BYTES, text, rondo.size - laterBytes);
    else this.#createFiles(text);
    written.splice(index, 0, { n, bytes: Buffer.byteLength(text) });
  }

  #createFiles(firstStep: string): void {
    const { out, spec, configured } = this.options;
    const roots = rootsScript(this.traffic.roots);
    const text = headText(configured ?? spec, this.traffic.revision, roots, this.#secrets) + firstStep;
    if (Buffer.byteLength(text) > MAX_RONDO_BYTES) {
      throw usageError(`${out} would pass the limit of ${MAX_RONDO_BYTES / MIB} MiB`);
    }
    if (statSync(out, { throwIfNoEntry: false })) {
      // In this order, wherever a kill comes, the earlier rondo has its own wire file beside it.
      backUp(`${out}.wire`, `${out}.bak.wire`, "copy");
      backUp(out, `${out}.bak`, "move");
      this.backup = `${out}.bak`;
    }
    const wire = new GrowingFile(`${out}.wire`, WIRE_HEADER + this.#earlyLines);
    this.#files = { wire, rondo: new GrowingFile(out, text), roots: JSON.stringify(roots) };
  }
}
