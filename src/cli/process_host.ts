/** The real process as a `Host`: its streams, environment and signals. */
import { fstatSync, writeSync } from "node:fs";
import { systemClock } from "../base/clock.ts";
import { createFailure, EXIT, OcarinaError } from "../base/errors.ts";
import type { Host, Output } from "../process/host.ts";
import { Redactor } from "../secrets/redactor.ts";
import { printable, truncate } from "../base/text.ts";

const [BATCH_MS, BATCH_LENGTH] = [20, 32_768];

/** A host whose output can be lost, as on a full disk. A closed pipe is the reader's choice, and no loss. */
export interface ProcessHost extends Host {
  lostOutput(): unknown;
}

function writeFully(fd: number, text: string): void {
  const bytes = Buffer.from(text);
  for (let offset = 0; offset < bytes.length;) {
    try {
      offset += writeSync(fd, bytes, offset);
    } catch (error) {
      if ((error as { code?: string }).code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

function output(fd: 1 | 2, onLoss: (error: unknown) => void): Output {
  // The runtime's own stream objects take milliseconds to load, so only a terminal pays for them.
  const terminal = fstatSync(fd).isCharacterDevice() ? (fd === 1 ? process.stdout : process.stderr) : undefined;
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const isTerminal = terminal?.isTTY === true && TERM !== "dumb";
  let open = true;
  return {
    isTerminal,
    color: FORCE_COLOR ? !/^(0|false)$/.test(FORCE_COLOR) : isTerminal && !NO_COLOR,
    get columns(): number {
      return terminal?.columns || 120;
    },
    write(text: string): void {
      try {
        if (isTerminal && process.platform === "win32") terminal.write(text);
        else if (open) writeFully(fd, text);
      } catch (error) {
        open = false;
        if (!/^(EPIPE|ECONNRESET|EIO)$/.test((error as { code?: string }).code ?? "")) onLoss(error);
      }
    },
  };
}

/** Lets lines for a file or pipe share one system call. Any other write, and the end of the process, sends them first. */
function batch(stdout: Output, stderr: Output): () => void {
  const write = stdout.write;
  let waiting = "";
  const flush = (): void => {
    const text = waiting;
    waiting = "";
    if (text) write(text);
  };
  for (const stream of [stdout, stderr]) {
    const writeNow = stream.write;
    stream.write = (text) => (flush(), writeNow(text));
  }
  if (stdout.isTerminal) return flush;
  stdout.writeSoon = (text) => {
    if (waiting === "") setTimeout(flush, BATCH_MS);
    waiting += text;
    if (waiting.length > BATCH_LENGTH) flush();
  };
  process.on("exit", flush);
  return flush;
}

/** The first signal aborts, so that clean-up can run. The second ends the process, whose exit hooks end its servers. */
function interruption(): AbortSignal {
  const controller = new AbortController();
  let first = 0;
  const stops = [["SIGINT", EXIT.interrupted], ["SIGTERM", EXIT.terminated], ["SIGHUP", EXIT.terminated]] as const;
  for (const [name, exit] of stops) {
    process.on(name, () => {
      // Launchers such as npx pass on the Ctrl-C that we got from the terminal too: that is still one.
      if (controller.signal.aborted && Date.now() - first > 50) process.exit(exit);
      first ||= Date.now();
      controller.abort(new OcarinaError([createFailure(exit, `interrupted by ${name}`, { code: "interrupted" })]));
    });
  }
  return controller.signal;
}

/** Makes the host of this process. */
export function processHost(): ProcessHost {
  let lost: unknown;
  const env = { ...process.env };
  const redactor = new Redactor();
  redactor.addNamed(env);
  const [stdout, stderr] = [output(1, (error) => lost = error), output(2, () => {})];
  const flush = batch(stdout, stderr);
  const warned = new Set<string>();
  return {
    stdout,
    stderr,
    env,
    clock: systemClock,
    redactor,
    signal: interruption(),
    lostOutput: () => (flush(), lost),
    warn(message: string): void {
      if (warned.has(message)) return;
      if (warned.size >= 1000) warned.clear();
      warned.add(message);
      const label = stderr.color ? "\x1b[33mwarning:\x1b[39m" : "warning:";
      stderr.write(
        `${stderr.isTerminal ? "\r\x1b[K" : ""}${label} ${printable(truncate(redactor.mask(message), 2000))}\n`,
      );
    },
  };
}
