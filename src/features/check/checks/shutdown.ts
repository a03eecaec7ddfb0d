/** How a server over stdio ends. */
import { formatDuration } from "../../../base/duration.ts";
import { exitText, startChild } from "../../../process/child.ts";
import { LineReader } from "../../../mcp/transport/lines.ts";
import type { StdioSpec } from "../../../mcp/protocol/types.ts";
import { unlessAborted, within } from "../../../base/waiting.ts";
import { type Check, seen, WITHOUT_SESSIONS } from "../check.ts";
import { harmlessMethod } from "../listings.ts";

const LONGEST_WAIT_MS = 10_000;

/** The check. It has a process of its own, since closing a connection signals a server that is only slow to end. */
export const SHUTDOWN: Check = {
  id: "stdio-shutdown",
  level: "SHOULD",
  ...WITHOUT_SESSIONS,
  over: ["stdio"],
  rule: "Exit promptly when stdin ends: it is the only portable way to stop a server.",
  source: "basic/transports/stdio#shutdown",
  without: "the server did not answer when it was started again",
  async run(probe) {
    const { connection, options: { host, trace, timeoutMs, startupMs } } = probe, spec = probe.spec as StdioSpec;
    if (connection.givenUp) throw connection.givenUp;
    await connection.close();
    const request = JSON.stringify(probe.request(harmlessMethod(probe))), reply = Promise.withResolvers<string>();
    const lines = new LineReader((line) => {
      trace?.(spec.name, "received", line);
      if (line.includes('"jsonrpc"')) reply.resolve(line);
    });
    const child = await startChild(spec, { host, stdin: true, onStdout: (bytes) => lines.push(bytes) });
    try {
      trace?.(spec.name, "sent", request);
      child.write(`${request}\n`);
      const first = Promise.race([reply.promise, child.exited]);
      if (!await unlessAborted(within(first, startupMs), host.signal) || typeof await first !== "string") return [];
      child.endInput();
      const waitMs = Math.min(timeoutMs, LONGEST_WAIT_MS),
        frames = [`> ${request}`, `< ${await first}`, "> (end of input)"];
      if (await unlessAborted(within(child.exited, waitMs), host.signal)) {
        return [seen({ frames: [...frames, `< (${exitText(await child.exited)})`] })];
      }
      return [seen({ frames }, `the server still ran ${formatDuration(waitMs)} after its stdin ended`)];
    } finally {
      await child.stop();
    }
  },
};
