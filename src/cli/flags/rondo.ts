/** The flags of every command that takes a rondo. */
import { readEnvFile } from "../../base/env_file.ts";
import { usageError } from "../../base/errors.ts";
import type { RondoInputs } from "../../language/inputs.ts";
import type { LoadOptions } from "../../language/load.ts";
import type { Revision } from "../../mcp/protocol/types.ts";
import type { Host } from "../../process/host.ts";
import { shellWords } from "../../process/shell_words.ts";
import type { Args, Flag } from "./args.ts";
import { CONFIG_FLAG, PROTOCOL_FLAG, TRACE_FLAG, useConfigFlag } from "./server.ts";

export const RONDO_FLAGS: Flag[] = [
  { name: "extra-vars", short: "e", value: "KEY=VALUE", repeat: true, help: "Set a variable" },
  { name: "env-file", value: "FILE", repeat: true, help: "Read environment variables that are not set yet" },
  { name: "server", value: "[NAME=]SERVER", repeat: true, help: "Replace a server's whole block" },
  CONFIG_FLAG,
  PROTOCOL_FLAG,
  TRACE_FLAG,
];

export const DATA_FLAG: Flag = { name: "data", value: "FILE", help: "Rows of variables: CSV, TSV, JSON or JSON Lines" };
export const SAFE_FLAG: Flag = {
  name: "safe",
  help: "Refuse run steps, services, and tools that are not marked read-only",
};

function parseVariable(pair: string): [string, string] {
  const at = pair.indexOf("=");
  if (at < 1) throw usageError(`-e takes KEY=VALUE, not "${pair}"`);
  return [pair.slice(0, at), pair.slice(at + 1)];
}

function parseServers(values: readonly string[]): LoadOptions["servers"] {
  const servers = values.map((text) => {
    const [, name, line] = /^(?:([\w.-]+)=)?([^]*)$/.exec(text)!;
    const words = shellWords(line);
    if (!words[0]) throw usageError("--server needs a command, a configured name or a URL");
    return { name, words };
  });
  const repeated = servers.find(({ name }, index) => servers.findIndex((other) => other.name === name) < index);
  if (repeated) throw usageError(`--server is given twice for ${repeated.name ?? "the default server"}`);
  return servers;
}

/** Reads the flags. The variables of `--env-file` join the host's environment, and their secrets join the redactor. */
export function rondoInputs(args: Args, host: Host): RondoInputs {
  const fromFiles = Object.fromEntries(args.all("env-file").flatMap((path) => [...readEnvFile(path)]));
  host.redactor.addNamed(fromFiles);
  Object.assign(host.env, { ...fromFiles, ...host.env });
  useConfigFlag(args, host);
  for (const value of [...args.all("extra-vars"), ...args.all("server")]) host.redactor.addUrlPasswords(value);
  return {
    variables: new Map(args.all("extra-vars").map(parseVariable)),
    dataPath: args.get("data"),
    load: { servers: parseServers(args.all("server")) },
    protocol: args.get("protocol") as Revision | undefined,
  };
}
