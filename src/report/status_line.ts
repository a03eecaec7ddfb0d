/** A spinner or a progress bar on the last line of a terminal. */
import type { Host, Output, Stream } from "../process/host.ts";
import { paint } from "./color.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
const BAR_WIDTH = 20;
const ERASE_LINE = "\r\x1b[K";
const WRAP_OFF = "\x1b[?7l";
const WRAP_ON = "\x1b[?7h";

/** Its calls are cheap: the line is drawn ten times a second, and not at all for work that ends sooner. */
interface StatusLine {
  spin(text: string): void;
  progress(done: number, total: number, text: string): void;
  clear(): void;
}

const NO_LINE: StatusLine = { spin() {}, progress() {}, clear() {} };
const statusLines = new WeakMap<Stream, StatusLine>();

function progressBar(done: number, total: number, output: Output): string {
  const full = total > 0 ? Math.max(0, Math.min(BAR_WIDTH, Math.floor(BAR_WIDTH * done / total))) : 0;
  return `${paint(output, "cyan", "━".repeat(full))}${paint(output, "dim", "─".repeat(BAR_WIDTH - full))} `;
}

function terminalLine({ stdout, stderr, redactor }: Host): StatusLine {
  const write = stderr.verbatim.write;
  let state: { text: string; done?: number; total?: number } | undefined;
  let timer: ReturnType<typeof setInterval> | undefined;
  let frame = 0;
  let drawn = "";
  let isMidLine = false;

  function draw(): void {
    if (!state || isMidLine) return;
    const { text, done = 0, total } = state;
    const spinner = paint(stderr, "cyan", FRAMES[frame++ % FRAMES.length]);
    const bar = total === undefined ? "" : progressBar(done, total, stderr);
    const maxLength = Math.max(1, stderr.verbatim.columns - 3 - (bar ? BAR_WIDTH + 1 : 0));
    const label = redactor.shorten(text, { maxLength, oneLine: true });
    // With wrapping off, wide characters cannot push a part of the line to where it would not be erased.
    drawn = `${ERASE_LINE}${WRAP_OFF}${spinner} ${bar}${label}${WRAP_ON}`;
    write(drawn);
  }

  function show(next: typeof state): void {
    state = next;
    timer ??= setInterval(draw, FRAME_MS).unref();
  }

  // Other code writes above the line, and need not know of it.
  for (const stream of [stdout.verbatim, stderr.verbatim].filter((each) => each.isTerminal)) {
    const writeAbove = stream.write;
    stream.write = (text) => {
      if (text === "") return;
      if (drawn) write(ERASE_LINE);
      writeAbove(text);
      isMidLine = !text.endsWith("\n");
      if (isMidLine) drawn = "";
      else if (drawn) write(drawn);
    };
  }

  return {
    spin: (text) => show({ text }),
    progress: (done, total, text) => show({ text, done, total }),
    clear(): void {
      clearInterval(timer);
      if (drawn) write(ERASE_LINE);
      state = undefined;
      timer = undefined;
      drawn = "";
    },
  };
}

/** The one status line on stderr. Where that is not a terminal, it shows nothing. */
export function statusLine(host: Host): StatusLine {
  const stream = host.stderr.verbatim;
  if (!stream.isTerminal) return NO_LINE;
  if (!statusLines.has(stream)) statusLines.set(stream, terminalLine(host));
  return statusLines.get(stream)!;
}
