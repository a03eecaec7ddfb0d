/**
 * The floor: a client that only writes and reads frames. It also drives `serve` and `record`.
 *
 *   floor USERS CALLS SERVER...
 */
import { spawn } from "node:child_process";
import process from "node:process";

type Send = (frame: string, answered: boolean) => Promise<string>;

const [users, calls, ...server] = process.argv.slice(2);
let left = Number(calls);

function overStdio(): { send: Send; close(): void } {
  const child = spawn(server[0], server.slice(1), { stdio: ["pipe", "pipe", "inherit"] });
  let held = "", wake = (_line: string): void => {};
  child.stdout.setEncoding("utf8").on("data", (text: string) => {
    const lines = (held + text).split("\n");
    held = lines.pop()!;
    for (const line of lines) if (line.includes('"id"')) wake(line);
  });
  child.on("exit", (code) => (code !== 0 || left > 0) && process.exit(1));
  const send: Send = (frame, answered) =>
    new Promise((resolve) => {
      child.stdin.write(`${frame}\n`);
      if (answered) wake = resolve;
      else resolve("");
    });
  return { send, close: () => child.stdin.end() };
}

function overHttp(): { send: Send; close(): void } {
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  return { send: async (body) => await (await fetch(server[0], { method: "POST", headers, body })).text(), close() {} };
}

async function user(): Promise<void> {
  const { send, close } = server[0].startsWith("http://") ? overHttp() : overStdio();
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "floor", version: "1" } };
  await send(JSON.stringify({ jsonrpc: "2.0", id: 0, method: "initialize", params }), true);
  await send('{"jsonrpc":"2.0","method":"notifications/initialized"}', false);
  while (left > 0) {
    const call = `"id":${left--},"method":"tools/call","params":{"name":"echo","arguments":{"text":"hello"}}`;
    const reply = await send(`{"jsonrpc":"2.0",${call}}`, true);
    if (!reply.includes('"hello"')) throw new Error(`a wrong reply: ${reply}`);
  }
  close();
}

await Promise.all(Array.from({ length: Number(users) }, user));
