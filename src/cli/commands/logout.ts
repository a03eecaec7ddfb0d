/** `ocarina logout`. */
import { EXIT } from "../../base/errors.ts";
import { printable } from "../../base/text.ts";
import { Endpoint } from "../../mcp/transport/http/endpoint.ts";
import { TokenFile } from "../../mcp/oauth/token_file.ts";
import type { Command } from "../command.ts";
import { protectedServer } from "./login.ts";

/** The command. */
export const command: Command = {
  usage: "URL",
  description: "Forgets the tokens that login kept for a server. Nothing is sent anywhere.",
  examples: ["ocarina logout https://mcp.example.com/mcp"],
  flags: [],
  async run(args, host): Promise<number> {
    const { givenUrl } = new Endpoint(protectedServer(args, host), host);
    const file = new TokenFile(givenUrl, host), { login, fault } = file.read();
    const hasTokens = login || fault || file.leftovers().length > 0;
    if (hasTokens) await file.locked(() => file.remove());
    const lines = hasTokens
      ? [`Logged out of ${givenUrl}`]
      : [`There was no login to ${givenUrl}`, ...file.neighbours().map((server) => `Still logged in to ${server}`)];
    for (const line of lines) host.stdout.write(`${printable(host.redactor.mask(line))}\n`);
    return EXIT.ok;
  },
};
