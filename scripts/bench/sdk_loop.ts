/**
 * The same calls as the floor's, through the official SDK's client.
 *
 *   sdk_loop USERS CALLS SERVER...
 */
import process from "node:process";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [users, calls, command, ...args] = process.argv.slice(2);
let left = Number(calls);

async function user(): Promise<void> {
  const client = new Client({ name: "sdk-loop", version: "1" });
  await client.connect(
    command.startsWith("http://")
      ? new StreamableHTTPClientTransport(new URL(command))
      : new StdioClientTransport({ command, args }),
  );
  while (left-- > 0) {
    const { content: [block] } = await client.callTool({ name: "echo", arguments: { text: "hello" } });
    if (block.type !== "text" || block.text !== "hello") throw new Error(`a wrong reply: ${JSON.stringify(block)}`);
  }
  await client.close();
}

await Promise.all(Array.from({ length: Number(users) }, user));
