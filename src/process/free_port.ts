/** Finds a loopback port for a server that we start. */
import { type AddressInfo, createServer } from "node:net";
import { unreachableError } from "../base/errors.ts";

const recent: number[] = [];

function unusedPort(): Promise<number> {
  return new Promise((resolve, reject) => {
    const server = createServer();
    server.on("error", (error) => reject(unreachableError(`cannot find a free port: ${error.message}`)));
    server.listen(0, "127.0.0.1", () => {
      const { port } = server.address() as AddressInfo;
      server.close(() => resolve(port));
    });
  });
}

/** A loopback port that is free now, and that no server of ours that is still starting was given. */
export async function freePort(): Promise<number> {
  let port = await unusedPort();
  for (let tries = 0; tries < 100 && recent.includes(port); tries++) port = await unusedPort();
  if (recent.push(port) > 1000) recent.shift();
  return port;
}
