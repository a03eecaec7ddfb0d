import { once } from "node:events";
import { type AddressInfo, createServer, type Server } from "node:net";
import { unreachableError } from "../base/errors.ts";

/** Starts a server listening and returns its port, or rejects with the system's error. */
export async function listen(server: Server, host: string | undefined, port: number): Promise<number> {
  // A later error, such as a failure to accept one connection, must not end the process.
  server.on("error", () => {});
  await once(server.listen({ host, port }), "listening");
  return (server.address() as AddressInfo).port;
}

async function unusedPort(): Promise<number> {
  const server = createServer();
  const port = await listen(server, "127.0.0.1", 0).catch((error) => {
    throw unreachableError(`cannot find a free port: ${error.message}`);
  });
  await once(server.close(), "close");
  return port;
}

/** A server that is still starting has not bound its port yet, so the system may offer that port again. */
const recentPorts: number[] = [];

/** A loopback port for a server that we start. */
export async function freePort(): Promise<number> {
  let port = await unusedPort();
  for (let tries = 0; tries < 100 && recentPorts.includes(port); tries++) port = await unusedPort();
  recentPorts.push(port);
  if (recentPorts.length > 1000) recentPorts.shift();
  return port;
}
