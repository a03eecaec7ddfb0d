/** Starts a process in a group of its own. The one place that uses Bun's API: it starts 6 ms sooner than Node's. */

/** How a process ended: with a status, or by a signal. */
export interface Exit {
  code: number | null;
  signal: string | null;
}

/** What to start, and who gets its output. A stream without a listener goes to the null device. */
export interface SpawnOptions {
  argv: string[];
  env: Record<string, string>;
  cwd?: string;
  stdin: boolean;
  onStdout?(bytes: Uint8Array): void;
  onStderr?(bytes: Uint8Array): void;
}

/** A running process. Writing to one that has gone does nothing. */
export interface Spawned {
  pid: number;
  write(data: string | Uint8Array): void;
  endInput(): void;
  /** Lets our own process end without waiting for this one. */
  unref(): void;
  exited: Promise<Exit>;
  stdoutEnded: Promise<void>;
  stderrEnded: Promise<void>;
}

interface BunProcess {
  pid: number;
  stdin?: { write(data: string | Uint8Array): unknown; flush(): unknown; end(): unknown };
  stdout?: ReadableStream<Uint8Array>;
  stderr?: ReadableStream<Uint8Array>;
  exited: Promise<number>;
  exitCode: number | null;
  signalCode: string | null;
  unref(): void;
}

type BunSpawn = (argv: string[], options: object) => BunProcess;

const ignore = (): void => {};
const stdio = (options: SpawnOptions): ("pipe" | "ignore")[] =>
  [options.stdin, options.onStdout, options.onStderr].map((wanted) => wanted ? "pipe" : "ignore");

async function pump(stream?: ReadableStream<Uint8Array>, listener?: (bytes: Uint8Array) => void): Promise<void> {
  if (!stream || !listener) return;
  const reader = stream.getReader();
  // Output may be there already, and whoever started the process is not ready for it before this turn has ended.
  await new Promise((resolve) => setImmediate(resolve));
  while (true) {
    let bytes: Uint8Array | undefined;
    try {
      bytes = (await reader.read()).value;
    } catch { /* A pipe that was reset has ended. */ }
    if (!bytes) return;
    listener(bytes);
  }
}

function settle(outcome: unknown): void {
  if (outcome instanceof Promise) outcome.catch(ignore);
}

function withBun(bunSpawn: BunSpawn, options: SpawnOptions): Spawned {
  const child = bunSpawn(options.argv, { env: options.env, cwd: options.cwd, detached: true, stdio: stdio(options) });
  const { stdin } = child;
  return {
    pid: child.pid,
    write(data): void {
      try {
        settle(stdin?.write(data));
        settle(stdin?.flush());
      } catch { /* Its exit tells why. */ }
    },
    endInput(): void {
      try {
        settle(stdin?.end());
      } catch { /* It is closed already. */ }
    },
    unref: () => child.unref(),
    exited: child.exited.then(() => ({ code: child.exitCode, signal: child.signalCode })),
    stdoutEnded: pump(child.stdout, options.onStdout),
    stderrEnded: pump(child.stderr, options.onStderr),
  };
}

async function withNode(options: SpawnOptions): Promise<Spawned> {
  const { spawn } = await import("node:child_process");
  const windows = process.platform === "win32";
  const { argv: [command, ...args], verbatim } = windows
    ? (await import("./windows_command.ts")).windowsCommand(options.argv, options.env, options.cwd)
    : { argv: options.argv, verbatim: false };
  const child = spawn(command, args, {
    env: options.env,
    cwd: options.cwd,
    stdio: stdio(options),
    detached: !windows,
    windowsHide: true,
    windowsVerbatimArguments: verbatim,
  });
  const drain = (stream: typeof child.stdout, listener?: (bytes: Uint8Array) => void): Promise<void> =>
    new Promise((resolve) =>
      stream && listener ? stream.on("data", listener).on("error", ignore).on("close", resolve) : resolve()
    );
  child.stdin?.on("error", ignore);
  const spawned: Spawned = {
    pid: child.pid!,
    write: (data) => void (child.stdin?.writable && child.stdin.write(data)),
    endInput: () => void child.stdin?.end(),
    unref: () => child.unref(),
    exited: new Promise((resolve) => child.on("exit", (code, signal) => resolve({ code, signal }))),
    stdoutEnded: drain(child.stdout, options.onStdout),
    stderrEnded: drain(child.stderr, options.onStderr),
  };
  if (child.pid === undefined) await new Promise((_, reject) => child.on("error", reject));
  return spawned;
}

/** Starts a process, or rejects with the system's error. */
export async function spawn(options: SpawnOptions): Promise<Spawned> {
  const bun = (globalThis as { Bun?: { spawn: BunSpawn } }).Bun;
  return bun && process.platform !== "win32" ? withBun(bun.spawn, options) : await withNode(options);
}
