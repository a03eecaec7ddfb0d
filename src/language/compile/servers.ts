/** A rondo's servers: compiling their blocks, and expanding one into what the client connects to. */
import { resolve } from "node:path";
import { parseDuration } from "../../base/duration.ts";
import { failuresOf, OcarinaError, usageError } from "../../base/errors.ts";
import type { Span } from "../../base/source.ts";
import { didYouMean } from "../../base/suggest.ts";
import { constantOf, parseTemplate, type Variables } from "../expr/template.ts";
import { expandValue, type ValueTemplate } from "../expr/template_value.ts";
import { authFrom, isUrl, namedServer } from "../../mcp/client/named_servers.ts";
import { FREE_PORT, type Revision, REVISIONS, type ServerSpec } from "../../mcp/protocol/types.ts";
import type { Program } from "../../process/child.ts";
import { entriesOf, type Entry, isDamaged, type Node, scalarText } from "../yaml/nodes.ts";
import type { Compiler } from "./compiler.ts";
import type { Server } from "../plan.ts";

interface ProgramFields {
  command: string;
  args?: string[];
  env?: Record<string, string>;
  cwd?: string;
}

interface ServerFields extends ProgramFields {
  named?: string;
  url?: string;
  headers?: Record<string, string>;
  transport?: string;
  auth?: Record<string, string | undefined>;
  start?: ProgramFields;
  protocol?: string;
  startup_timeout?: string;
}

/** Reads a revision's name. */
function parseRevision(text: string): Revision {
  if ((REVISIONS as readonly string[]).includes(text)) return text as Revision;
  throw usageError(`unknown protocol revision "${text}"`, { hint: `the revisions are ${REVISIONS.join(", ")}` });
}

function parseTransport(text: string, hasUrl: boolean): ServerSpec["transport"] {
  const known = hasUrl ? ["http", "sse", "streamable-http"] : ["stdio"];
  if (known.includes(text)) return text === "streamable-http" ? "http" : text as ServerSpec["transport"];
  const hint = didYouMean(text, known, "transports");
  throw usageError(`a server with a ${hasUrl ? "url" : "command"} cannot have the transport "${text}"`, { hint });
}

function parseUrl(text: string): string {
  if (isUrl(text) && URL.canParse(text.replaceAll(FREE_PORT, "1"))) return text;
  throw usageError(`"${text.replaceAll(FREE_PORT, "{{free_port}}")}" is not an http:// or https:// URL`);
}

function checkBlock(at: Span, node: Node, compiler: Compiler): void {
  const fields = entriesOf(node);
  const hasUrl = fields.has("url");
  if (hasUrl === fields.has("command")) {
    const hint = hasUrl ? "to start an HTTP server, put its command under start" : undefined;
    if (!isDamaged(node)) compiler.build.refuse(at, "a server takes exactly one of command and url", hint);
    return;
  }
  for (const name of hasUrl ? ["args", "env", "cwd"] : ["headers", "auth", "start"]) {
    const entry = fields.get(name);
    if (entry) compiler.build.refuse(entry, `a server with a ${hasUrl ? "url" : "command"} cannot use ${name}`);
  }
  const readers: Record<string, (text: string) => unknown> = {
    url: parseUrl,
    protocol: parseRevision,
    startup_timeout: parseDuration,
    transport: (text) => parseTransport(text, hasUrl),
  };
  for (const [name, read] of Object.entries(readers)) {
    const value = fields.get(name)?.value;
    if (value && !scalarText(value).includes("{{")) compiler.build.attempt(value, () => read(scalarText(value)));
  }
}

function named(name: ValueTemplate): ValueTemplate {
  return name.kind === "literal"
    ? { kind: "literal", value: { named: name.value } }
    : { kind: "map", entries: [["named", name]] };
}

/** Compiles `server` and `servers`. A lone `server` is named `default`, and comes after the named ones. */
export function compileServers(fields: ReadonlyMap<string, Entry>, compiler: Compiler): Map<string, Server> {
  const blocks = new Map(entriesOf(fields.get("servers")?.value));
  const lone = fields.get("server");
  const isBlank = lone?.value.kind === "map" && lone.value.entries.size === 0 && !isDamaged(lone.value);
  if (lone && !isBlank && !blocks.has("default")) blocks.set("default", lone);
  return new Map([...blocks].map(([name, entry]) => {
    const value = compiler.value(entry.value, "text");
    if (entry.value.kind === "map") checkBlock(entry, entry.value, compiler);
    return [name, {
      name,
      span: entry,
      fields: entry.value.kind === "map" ? value : named(value),
    }];
  }));
}

/** A server from the words of `--server`, which may use the rondo's variables. */
export function serverFromWords(name: string, words: string[]): Server {
  const text = words.join(" ");
  const span = { source: { path: "--server", text }, start: 0, end: text.length };
  const [first, ...rest] = words.map((word): ValueTemplate => {
    const template = parseTemplate(word, span);
    return constantOf(template) === undefined ? { kind: "text", template } : { kind: "literal", value: word };
  });
  if (isUrl(words[0]) && rest.length > 0) throw usageError("--server: a URL takes no arguments");
  const key = isUrl(words[0]) ? "url" : "command";
  const entries: [string, ValueTemplate][] = [[key, first], ["args", { kind: "list", items: rest }]];
  return { name, span, fields: { kind: "map", entries: rest.length === 0 ? [...entries, ["named", first]] : entries } };
}

function program({ command, args = [], env, cwd }: ProgramFields, folder: string): Program {
  if (command === "") throw usageError("the server's command is empty");
  return { command, args, env, cwd: cwd && resolve(folder, cwd) };
}

function specFrom(name: string, fields: ServerFields, folder: string, variables: Variables): ServerSpec {
  const { url, auth, named } = fields;
  if (named !== undefined && url === undefined) {
    const found = isUrl(named)
      ? { transport: "http" as const, url: parseUrl(named) }
      : namedServer(named, variables.env, fields.command === undefined);
    if (found) return { ...found, name };
  }
  const transport = parseTransport(fields.transport || (url === undefined ? "stdio" : "http"), url !== undefined);
  const common = {
    name,
    protocol: fields.protocol ? parseRevision(fields.protocol) : undefined,
    startupTimeoutMs: fields.startup_timeout ? parseDuration(fields.startup_timeout) || undefined : undefined,
  };
  if (transport === "stdio") return { ...common, transport, ...program(fields, folder) };
  return {
    ...common,
    transport,
    url: parseUrl(url!),
    headers: fields.headers,
    start: fields.start && program(fields.start, folder),
    auth: auth && authFrom(auth),
  };
}

/** Expands a server's block. `folder` is the rondo's, and `protocol` goes over the block's own. */
export function expandServer(server: Server, folder: string, variables: Variables, protocol?: Revision): ServerSpec {
  const withPort: Variables = {
    env: variables.env,
    get: (name) => variables.get(name) ?? (name === "free_port" ? FREE_PORT : undefined),
    undefinedError: (name, span) => variables.undefinedError(name, span),
  };
  try {
    const spec = specFrom(
      server.name,
      expandValue(server.fields, withPort) as unknown as ServerFields,
      folder,
      variables,
    );
    return protocol ? { ...spec, protocol } : spec;
  } catch (error) {
    throw new OcarinaError(failuresOf(error, server.span));
  }
}
