/**
 * The floor: the fastest client that we can write on Bun. It only writes and reads frames. It also drives `serve` and
 * `record`.
 *
 *   floor USERS CALLS SERVER...
 */
import { ReplyPoll } from "../../src/mcp/transport/reply_poll.ts";

declare const Bun: {
  spawn(argv: string[], options: object): {
    stdin: { write(text: string): void; end(): void };
    stdout: ReadableStream<Uint8Array>;
    exited: Promise<number>;
  };
};

const INITIALIZE = '{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18",' +
  '"capabilities":{},"clientInfo":{"name":"floor","version":"1"}}}';
const INITIALIZED = '{"jsonrpc":"2.0","method":"notifications/initialized"}';

const [users, calls, ...server] = process.argv.slice(2);
let left = Number(calls);

const nextCall = (): string =>
  `{"jsonrpc":"2.0","id":${left--},"method":"tools/call","params":{"name":"echo","arguments":{"text":"hello"}}}`;

function check(reply: string): void {
  if (!reply.includes('"hello"')) throw new Error(`a wrong reply: ${reply}`);
}

async function overStdio(): Promise<void> {
  const { stdin, stdout, exited } = Bun.spawn(server, { stdio: ["pipe", "pipe", "inherit"] });
  const reader = stdout.getReader();
  const decoder = new TextDecoder();
  const poll = users === "1" ? new ReplyPoll() : undefined;
  async function request(frames: string): Promise<string> {
    stdin.write(`${frames}\n`);
    poll?.onRequest();
    let text = "";
    // A notification may come before the reply.
    while (!text.endsWith("\n") || !text.includes('"id"')) {
      const { value } = await reader.read();
      if (!value) throw new Error("the server has ended");
      text += decoder.decode(value);
    }
    poll?.onReply();
    return text;
  }
  await request(INITIALIZE);
  stdin.write(`${INITIALIZED}\n`);
  while (left > 0) check(await request(nextCall()));
  stdin.end();
  if (await exited !== 0) throw new Error("the server has failed");
}

async function overHttp(): Promise<void> {
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const post = async (body: string): Promise<string> =>
    await (await fetch(server[0], { method: "POST", headers, body })).text();
  await post(INITIALIZE);
  await post(INITIALIZED);
  while (left > 0) check(await post(nextCall()));
}

await Promise.all(Array.from({ length: Number(users) }, server[0].startsWith("http://") ? overHttp : overStdio));
process.exit(0);
