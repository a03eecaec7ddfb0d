/** A spinner or a progress bar on the last line of a terminal. */
import type { Host, Output } from "../process/host.ts";
import { oneLine } from "../base/text.ts";
import { paint } from "./color.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;
const BAR = 20;
const ERASE = "\r\x1b[K";

/** The line. Its calls are cheap: it is drawn ten times a second, and not at all for what ends sooner. */
export interface StatusLine {
  spin(text: string): void;
  progress(done: number, total: number, text: string): void;
  clear(): void;
}

const NO_LINE: StatusLine = { spin() {}, progress() {}, clear() {} };
const lines = new WeakMap<Host, StatusLine>();

function bar(done: number, total: number, output: Output): string {
  const full = total > 0 ? Math.max(0, Math.min(BAR, Math.floor(BAR * done / total))) : 0;
  return `${paint(output, "cyan", "━".repeat(full))}${paint(output, "dim", "─".repeat(BAR - full))} `;
}

function terminalLine(host: Host): StatusLine {
  const { stderr } = host;
  const write = stderr.write.bind(stderr);
  let state: { text: string; done?: number; total?: number } | undefined;
  let timer: ReturnType<typeof setInterval> | undefined;
  let [frame, drawn, midLine] = [0, "", false];

  function draw(): void {
    if (!state || midLine) return;
    const { text, done = 0, total } = state;
    const spinner = paint(stderr, "cyan", FRAMES[frame++ % FRAMES.length]);
    const meter = total === undefined ? "" : bar(done, total, stderr);
    const label = oneLine(host.redactor.mask(text), Math.max(1, stderr.columns - 3 - (meter ? BAR + 1 : 0)));
    // With wrapping off, wide characters cannot push a part of the line to where it would not be erased.
    write(drawn = `${ERASE}\x1b[?7l${spinner} ${meter}${label}\x1b[?7h`);
  }

  function show(next: typeof state): void {
    state = next;
    timer ??= setInterval(draw, FRAME_MS);
    (timer as { unref?(): void }).unref?.();
  }

  // Whoever writes to the terminal writes above the line, and need not know of it.
  for (const output of [host.stdout, stderr].filter((each) => each.isTerminal)) {
    const writeAbove = output.write.bind(output);
    output.write = (text) => {
      if (text === "") return;
      if (drawn) write(ERASE);
      writeAbove(text);
      midLine = !text.endsWith("\n");
      if (midLine) drawn = "";
      else if (drawn) write(drawn);
    };
  }

  return {
    spin: (text) => show({ text }),
    progress: (done, total, text) => show({ text, done, total }),
    clear(): void {
      clearInterval(timer);
      if (drawn) write(ERASE);
      [state, timer, drawn] = [undefined, undefined, ""];
    },
  };
}

/** The host's one status line, on stderr. Where that is no terminal it shows nothing. */
export function statusLine(host: Host): StatusLine {
  if (!host.stderr.isTerminal) return NO_LINE;
  if (!lines.has(host)) lines.set(host, terminalLine(host));
  return lines.get(host)!;
}
