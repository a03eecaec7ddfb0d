/** `ocarina hum`: one call, through the same engine as a rondo. */
import { EXIT, exitOf, OcarinaError, usageError } from "../../base/errors.ts";
import { readSource } from "../../base/files.ts";
import type { Host } from "../../process/host.ts";
import { type Json, type JsonObject, textOf, tryParseJson } from "../../base/json.ts";
import type { CallResult } from "../../engine/run.ts";
import { callDirectly, namedTarget } from "../../engine/direct_call.ts";
import { Value } from "../../language/value.ts";
import { viewOf } from "../../schema/view.ts";
import { type Args, parseArgs } from "../flags/args.ts";
import type { Command } from "../command.ts";
import { openSessions, SERVER_FLAGS, serverFromArgs } from "../flags/server.ts";

/** The hints of these failures name fields of a step, and here there is none. */
const RONDO_HINT_CODES = ["check_failed", "unanswered_question"];

/** Texts take their type from the tool's schema; JSON is sent as it is. */
function readPairs(pairs: readonly string[]): Map<string, Json | Value> {
  const values = new Map<string, Json | Value>();
  for (const pair of pairs) {
    const [, key, colon, value] = /^([^=]+?)(:?)=([^]*)$/.exec(pair) ?? [];
    if (key === undefined) {
      throw usageError(`"${pair}" is not KEY=VALUE`, {
        hint: "KEY:=JSON gives a typed value, and KEY=@FILE a file's text",
      });
    }
    if (values.has(key)) {
      throw usageError(`the argument "${key}" is given twice`, { hint: `write a list as ${key}:='[…]'` });
    }
    const text = value.startsWith("@") ? readSource(value.slice(1)).text : value;
    const json = colon ? tryParseJson(text) : undefined;
    if (colon && json === undefined) {
      throw usageError(`the value of ${key}:= is not JSON`, { hint: `for text write ${key}=VALUE` });
    }
    values.set(key, json === undefined ? Value.fromText(text, "given") : json);
  }
  return values;
}

function toolLines(tools: readonly JsonObject[], host: Host): string {
  const short = (value: Json | undefined): string =>
    host.redactor.shorten(textOf(value ?? null), { maxLength: 110, oneLine: true });
  const lines = tools.map(({ name, description, inputSchema }) => {
    const { propertyNames, required } = viewOf(inputSchema);
    const pairs = propertyNames.map((key) => required.includes(key) ? ` ${short(key)}=` : ` [${short(key)}=]`);
    return `${short(name)}${pairs.join("")}\n${description ? `    ${short(description)}\n` : ""}`;
  });
  return lines.join("") || "the server has no tools\n";
}

function show({ output = "", exchange }: CallResult, listed: boolean, args: Args, host: Host): void {
  const { result, error } = exchange?.reply ?? {};
  const raw = result ?? (error && { error });
  if (args.has("json")) {
    if (raw) host.stdout.printJson(raw);
  } else if (result && listed) host.stdout.write(toolLines(result.tools as JsonObject[], host));
  else if (result && output === "") host.stderr.write("the tool returned no output\n");
  else if (result) host.stdout.print(output);
}

async function run(args: Args, host: Host): Promise<number> {
  // The server's own arguments may hold a `--`, and a tool's never do.
  const at = args.server.lastIndexOf("--");
  const call = parseArgs(at < 0 ? [] : args.server.slice(at + 1), { flags: command.flags });
  if (call.has("help")) {
    throw usageError("--help is no argument of a tool", { hint: "hum SERVER lists the tools and theirs" });
  }
  for (const [name, values] of call.values) args.values.set(name, [...args.all(name), ...values]);
  const spec = serverFromArgs(args, host, at < 0 ? args.server : args.server.slice(0, at));
  const [tool, ...pairs] = call.positionals;
  const target = tool === undefined
    ? { kind: "list", list: "tools" } as const
    : namedTarget("tool", tool, readPairs(pairs));
  const cache = openSessions(args, host);
  let result: CallResult;
  try {
    result = await callDirectly(target, { host, sessions: cache, spec });
    const listed = tool === undefined ? result.exchange?.reply?.result?.tools as JsonObject[] | undefined : undefined;
    const meant = args.server.slice(1).find((word) => listed?.some(({ name }) => name === word));
    if (meant) host.warn(`"${meant}" went to the server; to call that tool, put -- before it`);
    show(result, tool === undefined, args, host);
  } finally {
    await cache.close();
  }
  if (exitOf(result.failures) === EXIT.ok) return EXIT.ok;
  // A tool's own error is on stdout already.
  throw new OcarinaError(
    result.failures.map((each) =>
      each.code === "tool_error"
        ? { code: each.code, exit: each.exit, message: "the tool returned an error", notes: each.notes }
        : { ...each, hint: RONDO_HINT_CODES.includes(each.code) ? undefined : each.hint }
    ),
  );
}

/** The command. */
export const command: Command = {
  usage: "SERVER [-- TOOL [KEY=VALUE...]]",
  description: "Calls one tool and prints its output, or lists the server's tools.\n" +
    "A value takes its type from the tool's schema. KEY:=JSON forces one, and KEY=@FILE reads a file.",
  examples: [
    "ocarina hum uvx mcp-server-time",
    "ocarina hum uvx mcp-server-time -- get_current_time timezone=Asia/Tokyo",
  ],
  flags: [{ name: "json", help: "Print the raw result" }, ...SERVER_FLAGS],
  serverAt: 0,
  run,
};
