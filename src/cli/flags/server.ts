/** SERVER on a command line, and the flags that go with any server. */
import { existsSync } from "node:fs";
import { usageError } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import { secretsIn } from "../../secrets/names.ts";
import { printable } from "../../base/text.ts";
import { isUrl, namedServer } from "../../mcp/client/named_servers.ts";
import { type ConnectOptions, type Revision, REVISIONS, type ServerSpec } from "../../mcp/protocol/types.ts";
import { SessionCache } from "../../mcp/client/session_cache.ts";
import { statusLine } from "../../report/status_line.ts";
import type { Args } from "./args.ts";
import type { Flag } from "../command.ts";

/** `--trace`. */
export const TRACE_FLAG: Flag = { name: "trace", help: "Write every frame to stderr" };

/** `--protocol`. */
export const PROTOCOL_FLAG: Flag = {
  name: "protocol",
  value: "REV",
  choices: REVISIONS,
  help: "Pin a protocol revision",
};

/** The flags of a command that takes SERVER. */
export const SERVER_FLAGS: Flag[] = [
  { name: "header", short: "H", value: "'NAME: VALUE'", repeat: true, help: "A header for a server at a URL" },
  PROTOCOL_FLAG,
  TRACE_FLAG,
];

const LONGEST_FRAME = 1024 * 1024;

function headersOf(args: Args): Record<string, string> {
  return Object.fromEntries(
    args.all("header").map((header) => {
      const [, name, value] = /^\s*([^\s:]+)\s*:\s*([^]*?)\s*$/.exec(header) ?? [];
      // What was typed is not shown: it is likely a token.
      if (name === undefined) {
        throw usageError("--header takes a name, a colon and a value", {
          hint: "like -H 'Authorization: Bearer TOKEN'",
        });
      }
      return [name, value];
    }),
  );
}

/** Tells the redactor of the secrets in a server's words: `--api-key X`, `--token=X`, `TOKEN=X` and `?key=X`. */
function learnSecrets(words: readonly string[], host: Host): void {
  words.forEach((word, index) => {
    const flag = /^--?[\w-]+$/.exec(words[index - 1] ?? "");
    const pairs = [...word.matchAll(/(?:^|[?&])([\w-]+)(?:=|: )([^&]+)/g)].map(([, name, value]) => [name, value]);
    for (const [name, value] of flag && !word.startsWith("-") ? [...pairs, [flag[0], word]] : pairs) {
      for (const secret of secretsIn(name, value)) host.redactor.add(secret, `the value of ${name}`);
    }
    host.redactor.addUrlPasswords(word);
  });
}

function specOfWords([first, ...rest]: readonly string[], host: Host): ServerSpec {
  if (!isUrl(first)) {
    const named = rest.length === 0 ? namedServer(first, host.env) : undefined;
    if (
      !named && /^(localhost|[\w.-]+(?=:)|\d+(\.\d+){3}|\[[\da-f:]+\])(:\d+)?(\/|$)/i.test(first) && !existsSync(first)
    ) {
      throw usageError(`"${first}" is no program, and no URL`, { hint: `write http://${first}` });
    }
    return named ?? { name: "default", transport: "stdio", command: first, args: rest };
  }
  if (rest.length > 0) throw usageError(`a URL takes no arguments, and "${rest[0]}" follows it`);
  if (!URL.canParse(first)) throw usageError(`"${first}" is not a valid URL`);
  return { name: "default", transport: "http", url: first };
}

/** The server that a command line names: a URL, a configured name, or a command with its arguments. */
export function serverFromArgs(args: Args, host: Host, words: readonly string[] = args.server): ServerSpec {
  if (!words[0]) {
    throw usageError("no server is given", { hint: "name a command with its arguments, a configured server or a URL" });
  }
  learnSecrets(words, host);
  const spec = { ...specOfWords(words, host), protocol: args.get("protocol") as Revision | undefined };
  if (!args.has("header")) return spec;
  const headers = headersOf(args);
  host.redactor.addNamed(headers);
  if (spec.transport === "stdio") throw usageError("--header is for a server at a URL");
  return { ...spec, headers: { ...spec.headers, ...headers } };
}

/** The configured name to write into a rondo, where SERVER is one and no flag adds to it. */
export function configuredName(spec: ServerSpec, args: Args): string | undefined {
  return spec.name === args.server[0] && !args.has("header") && !args.has("protocol") ? spec.name : undefined;
}

/** What `--trace` asks for. */
export function traceOf(args: Args, host: Host): ConnectOptions["trace"] {
  if (!args.has("trace")) return undefined;
  return (server, direction, frame) => {
    const text = host.redactor.shorten(frame, { maxLength: LONGEST_FRAME }).trim();
    const arrow = direction === "sent" ? "-->" : "<--";
    host.stderr.print(`${server} ${arrow} ${printable(text).replaceAll("\n", " ")}`);
  };
}

/** Connections with `--trace`, and a spinner while a server starts. The caller closes them. */
export function openSessions(args: Args, host: Host, trace = traceOf(args, host)): SessionCache {
  const line = statusLine(host);
  const onConnect = (spec: ServerSpec): () => void => {
    line.spin(
      spec.transport === "stdio" ? `starting ${[spec.command, ...spec.args].join(" ")}` : `connecting to ${spec.url}`,
    );
    return () => line.clear();
  };
  return new SessionCache({ host, trace, onConnect });
}
