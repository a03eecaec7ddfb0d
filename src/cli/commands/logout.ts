import { EXIT } from "../../base/errors.ts";
import { logOut } from "../../mcp/oauth/login.ts";
import type { Command } from "../command.ts";
import { CONFIG_FLAG } from "../flags/server.ts";
import { httpServerFromArgs } from "./login.ts";

export const command: Command = {
  usage: "URL",
  description: "Forgets the tokens that login kept for a server. Nothing is sent anywhere.",
  examples: ["ocarina logout https://mcp.example.com/mcp"],
  flags: [CONFIG_FLAG],
  async run(args, host): Promise<number> {
    const { url, removed, others } = await logOut(httpServerFromArgs(args, host), host);
    host.stdout.print(removed ? `Logged out of ${url}` : `There was no login to ${url}`);
    for (const server of others) host.stdout.print(`Still logged in to ${server}`);
    return EXIT.ok;
  },
};
