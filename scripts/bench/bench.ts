/** A row's folder and servers, and one measured turn in it. */
import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Programs } from "./programs.ts";
import { type Contender, FLOOR, GO, OURS, type Sample, SDK } from "./row.ts";

const TURN_TIMEOUT_MS = 300_000;

/** Where one row works. Its files stay, so that a command can be run again under a profiler. */
export class Bench {
  readonly #counter: string;
  readonly #servers: ChildProcess[] = [];

  constructor(readonly folder: string, readonly programs: Programs) {
    rmSync(folder, { recursive: true, force: true });
    this.#counter = join(folder, this.write("calls.bin", "\0".repeat(8)));
  }

  /** Writes a file, and gives its name back. */
  write(name: string, text: string): string {
    mkdirSync(dirname(join(this.folder, name)), { recursive: true });
    writeFileSync(join(this.folder, name), text);
    return name;
  }

  /** A file's text. */
  read(name: string): string {
    return readFileSync(join(this.folder, name), "utf8");
  }

  /** The command line of the echo server. */
  echo(...args: string[]): string[] {
    return [this.programs.echo, "--count", this.#counter, ...args];
  }

  /** Starts the echo server on loopback, and gives the URL of one kind of reply. */
  async echoOverHttp(replies: "json" | "sse"): Promise<string[]> {
    const [command, ...args] = this.echo("--http");
    const server = spawn(command, args, { stdio: ["ignore", "pipe", "inherit"] });
    this.#servers.push(server);
    const [port] = await once(server.stdout, "data", { signal: AbortSignal.timeout(TURN_TIMEOUT_MS) });
    return [`http://127.0.0.1:${Number(port)}/${replies}`];
  }

  /** Writes a rondo: a server, then the rest of its text. */
  rondo(name: string, text: string, [command, ...args] = this.echo()): string {
    const server = command.startsWith("http://") ? { url: command } : { command, args };
    return this.write(name, `server: ${JSON.stringify(server)}\n${text}`);
  }

  /** Ocarina with these arguments. */
  ours(args: string[], more: Partial<Contender> = {}): Contender {
    return { name: OURS, argv: [this.programs.ocarina, ...args], ...more };
  }

  /** Ocarina, and Go Ocarina where it is at hand, with the same arguments. */
  both(args: string[], more: Partial<Contender> = {}): Contender[] {
    const { go } = this.programs;
    return [this.ours(args, more), ...go ? [{ ...more, name: GO, argv: [go, ...args] }] : []];
  }

  /** The client that only writes and reads frames. */
  floor(users: number, calls: number, server = this.echo()): Contender {
    return { name: FLOOR, argv: [this.programs.floor, `${users}`, `${calls}`, ...server], calls };
  }

  /** The two clients that read no file: the official SDK's and the floor. */
  loops(users: number, calls: number, server = this.echo()): Contender[] {
    const floor = this.floor(users, calls, server);
    return [{ ...floor, name: SDK, argv: floor.argv.with(0, this.programs.sdk) }, floor];
  }

  #calls(): number {
    return Number(readFileSync(this.#counter).readBigUInt64LE());
  }

  /** Runs a contender once. Throws unless it succeeded and did the work. */
  turn({ name, argv, driver = [], ...work }: Contender): Sample {
    work.before?.();
    const before = this.#calls();
    const log = openSync(join(this.folder, "output.txt"), "w");
    const [command, ...args] = [...driver, this.programs.measure, "sample.json", ...argv];
    const { status } = spawnSync(command, args, {
      ...{ cwd: this.folder, stdio: ["ignore", log, log], timeout: TURN_TIMEOUT_MS },
      env: { PATH: Deno.env.get("PATH"), HOME: this.folder, NO_COLOR: "1" },
    });
    closeSync(log);
    const [output, calls] = [this.read("output.txt"), this.#calls() - before];
    const problem = status !== (work.status ?? 0)
      ? `ended with ${status}`
      : calls !== (work.calls ?? calls)
      ? `made ${calls} calls, not ${work.calls}`
      : work.did?.(output, calls) === false && "did not do the work";
    if (problem) throw new Error(`${name} ${problem}: ${argv.join(" ")}\n${output.slice(-1500)}`);
    return { ...JSON.parse(this.read("sample.json")), calls };
  }

  [Symbol.dispose](): void {
    for (const server of this.#servers) server.kill();
  }
}
