/** Clients that we did not write, and a bare one for frames that they would not send. */
import { Client as Client2, StreamableHTTPClientTransport as Http2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as Stdio2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Stdio1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as Http1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { setTimeout as sleep } from "node:timers/promises";
import { OCARINA, type RunOptions, start } from "./ocarina.ts";

// deno-lint-ignore no-explicit-any
export type Loose = any;

/** The official TypeScript SDKs: 1.x, and 2.x in each era. */
export const SDKS = ["1.x", "2.x", "2.x stateless"] as const;

export interface ClientOptions extends Pick<RunOptions, "cwd" | "env"> {
  token?: string;
  /** What it answers the server with. Each answer declares its capability. */
  answers?: { elicitation?: Loose; sampling?: Loose; roots?: Loose };
}

const QUESTIONS = {
  elicitation: [ElicitRequestSchema, "elicitation/create"],
  sampling: [CreateMessageRequestSchema, "sampling/createMessage"],
  roots: [ListRootsRequestSchema, "roots/list"],
};

/** An SDK's client, connected to a URL or to a command line, for `await using`. */
export async function sdkClient(sdk: typeof SDKS[number], server: string | string[], options: ClientOptions = {}) {
  const old = sdk === "1.x", answers = Object.entries(options.answers ?? {});
  const client: Loose = new (old ? Client1 : Client2)({ name: "test", version: "1" }, {
    capabilities: Object.fromEntries(answers.map(([name]) => [name, {}])),
    ...sdk === "2.x stateless" && { versionNegotiation: { mode: { pin: "2026-07-28" } } },
  });
  for (const [name, answer] of answers) {
    client.setRequestHandler(QUESTIONS[name as keyof typeof QUESTIONS][old ? 0 : 1], () => answer);
  }
  const headers: Record<string, string> = options.token ? { authorization: `Bearer ${options.token}` } : {};
  const env = { ...Deno.env.toObject(), ...options.env } as Record<string, string>;
  await client.connect(
    typeof server === "string"
      ? new (old ? Http1 : Http2)(new URL(server), { requestInit: { headers } })
      : new (old ? Stdio1 : Stdio2)({
        command: server[0],
        args: server.slice(1),
        cwd: options.cwd,
        env,
        stderr: "ignore",
      }),
  );
  return {
    client,
    call: (name: string, args: Loose = {}, more: Loose = {}): Promise<Loose> =>
      client.callTool(
        { name, arguments: args },
        ...old ? [undefined, { timeout: 170_000, ...more }] : [{ timeout: 170_000, ...more }],
      ),
    [Symbol.asyncDispose]: () => client.close(),
  };
}

/** `serve` or `mock` on a free loopback port, for `await using`. */
export async function hosted(args: string[], options: RunOptions = {}) {
  const process = start([...OCARINA, ...args, "--http", "127.0.0.1:0"], { timeoutMs: 900_000, ...options });
  const [, url] = await process.seen(/ at (https?:\S+)\n/);
  const stop = (signal: "SIGTERM" | "SIGINT" = "SIGTERM") => (process.child.kill(signal), process.done);
  return { ...process, url, stop, [Symbol.asyncDispose]: async () => void await stop() };
}

/** The params of an `initialize` request. */
export const hello = (protocolVersion = "2025-11-25", capabilities = {}) => ({
  protocolVersion,
  capabilities,
  clientInfo: { name: "test", version: "1" },
});

/** Ocarina on stdio, spoken to in bare frames, for `await using`. */
export function bareClient(args: string[], options: RunOptions = {}) {
  const process = start([...OCARINA, ...args], options);
  let last = 0;
  const write = (text: string | Uint8Array) => process.child.stdin.write(text);
  const send = (message: object) => write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const replyTo = async (id: number | null): Promise<Loose> =>
    JSON.parse((await process.seen(new RegExp(`^\\{"jsonrpc":"2.0","id":${id},"(result|error)".*(?=\n)`, "m")))[0]);
  const request = (method: string, params?: object) => (send({ id: ++last, method, params }), replyTo(last));
  const end = () => (process.child.stdin.end(), process.done);
  return {
    ...process,
    ...{ write, send, replyTo, request, end },
    open: (...terms: Parameters<typeof hello>) => request("initialize", hello(...terms)),
    call: async (name: string, args: object = {}) => {
      const { result, error } = await request("tools/call", { name, arguments: args });
      return result ?? error;
    },
    [Symbol.asyncDispose]: async () => void await end(),
  };
}

/** A result's first text. */
export const textIn = (result: Loose): string => result.content[0].text;

/** Waits for something to come true. */
export async function until(holds: () => unknown, what: string) {
  for (const deadline = Date.now() + 120_000; !holds(); await sleep(10)) {
    if (Date.now() > deadline) throw new Error(`never happened: ${what}`);
  }
}

/** Whether a process is there. */
export function lives(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
