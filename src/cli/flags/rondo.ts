/** The flags of every command that takes a rondo. */
import {
  createFailure,
  EXIT,
  type Failure,
  failuresOf,
  OcarinaError,
  usageError,
  warningText,
} from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import { shellWords } from "../../process/shell_words.ts";
import { closest } from "../../base/suggest.ts";
import type { Revision } from "../../mcp/protocol/types.ts";
import type { LoadOptions } from "../../language/load.ts";
import type { RootPlan } from "../../language/plan.ts";
import { inputsOf, namesRead } from "../../language/analyze/references.ts";
import type { DataRows } from "../../language/data/rows.ts";
import type { Args } from "./args.ts";
import type { Flag } from "../command.ts";
import { readEnvFile } from "./env_file.ts";
import { PROTOCOL_FLAG, TRACE_FLAG } from "./server.ts";

/** `-e`, `--env-file`, `--server`, `--protocol` and `--trace`. */
export const RONDO_FLAGS: Flag[] = [
  { name: "extra-vars", short: "e", value: "KEY=VALUE", repeat: true, help: "Set a variable" },
  { name: "env-file", value: "FILE", repeat: true, help: "Read environment variables that are not set yet" },
  { name: "server", value: "[NAME=]SERVER", repeat: true, help: "Replace a server's whole block" },
  PROTOCOL_FLAG,
  TRACE_FLAG,
];

/** `--data`. */
export const DATA_FLAG: Flag = { name: "data", value: "FILE", help: "Rows of variables: CSV, TSV, JSON or JSON Lines" };

/** `--safe`. */
export const SAFE_FLAG: Flag = { name: "safe", help: "Refuse run steps, and tools that are not marked read-only" };

/** What those flags say. */
export interface RondoInputs {
  variables: ReadonlyMap<string, string>;
  /** For `loadPlan` and `loadRondos`. */
  load: LoadOptions;
  protocol?: Revision;
}

function variablesOf(args: Args, host: Host): Map<string, string> {
  return new Map(
    args.all("extra-vars").map((pair) => {
      host.redactor.addUrlPasswords(pair);
      const at = pair.indexOf("=");
      if (at < 1) throw usageError(`-e takes KEY=VALUE, not "${pair}"`);
      return [pair.slice(0, at), pair.slice(at + 1)];
    }),
  );
}

function serversOf(args: Args, host: Host): LoadOptions["servers"] {
  const servers = args.all("server").map((text) => {
    host.redactor.addUrlPasswords(text);
    const [, name, line] = /^(?:([\w.-]+)=)?([^]*)$/.exec(text)!;
    const words = shellWords(line);
    if (!words[0]) throw usageError("--server needs a command, a configured name or a URL");
    return { name, words };
  });
  const twice = servers.find(({ name }, index) => servers.findIndex((other) => other.name === name) < index);
  if (twice) throw usageError(`--server is given twice for ${twice.name ?? "the default server"}`);
  return servers;
}

/** Reads the flags. The variables of `--env-file` join the host's environment, and its secrets the redactor. */
export function rondoInputs(args: Args, host: Host): RondoInputs {
  const fromFiles = Object.fromEntries(args.all("env-file").flatMap((path) => [...readEnvFile(path)]));
  host.redactor.addNamed(fromFiles);
  Object.assign(host.env, { ...fromFiles, ...host.env });
  return {
    variables: variablesOf(args, host),
    load: { servers: serversOf(args, host) },
    protocol: args.get("protocol") as Revision | undefined,
  };
}

const namesReadBy = (plans: readonly RootPlan[]): Set<string> => new Set(plans.flatMap((plan) => [...namesRead(plan)]));

/** The plans' own warnings, and one for each `-e` name that nothing reads. */
export function inputWarnings(plans: readonly RootPlan[], { variables }: RondoInputs): Failure[] {
  const read = variables.size > 0 ? namesReadBy(plans) : new Set<string>();
  const unread = [...variables.keys()].filter((name) => !read.has(name)).map((name) => {
    const near = closest(name, read);
    return createFailure(
      EXIT.failed,
      `-e ${name}: nothing reads this variable${near ? `; did you mean "${near}"?` : ""}`,
    );
  });
  return [...plans.flatMap((plan) => plan.warnings), ...unread];
}

export function warnOfInputs(plans: readonly RootPlan[], inputs: RondoInputs, host: Host): void {
  for (const warning of inputWarnings(plans, inputs)) host.warn(warningText(warning));
}

/** The rows of `--data`, where it is given. A column that seems to misspell a variable gets a warning. */
export async function dataRows(args: Args, plans: readonly RootPlan[], host: Host): Promise<DataRows | undefined> {
  const path = args.get("data");
  if (path === undefined) return undefined;
  const read = namesReadBy(plans);
  const rows = await (await import("../../language/data/rows.ts")).readRows(path, read).catch((error) => {
    if (plans.every(({ secrets }) => secrets.length === 0)) throw error;
    // A row that cannot be read may hold a secret that nothing has told the redactor of.
    throw new OcarinaError(
      failuresOf(error).map(({ code, exit, message, at, hint }) => ({
        code,
        exit,
        message,
        hint,
        at: at && { ...at, sourceLine: "" },
      })),
    );
  });
  const { columnWarnings } = await import("../../language/data/columns.ts");
  const given = new Set([...rows.columns, ...variablesOf(args, host).keys()]);
  const unfilled = [...new Set(plans.flatMap(inputsOf))].filter((name) => !given.has(name));
  const unread = rows.columns.filter((name) => !read.has(name));
  for (const warning of [...rows.warnings ?? [], ...columnWarnings(unread, unfilled)]) host.warn(`${path}: ${warning}`);
  return rows;
}

/** A run's variables: `-e` goes over the row. */
export function rowVariables(
  row: ReadonlyMap<string, string> | undefined,
  { variables }: RondoInputs,
): ReadonlyMap<string, string> {
  return !row ? variables : variables.size === 0 ? row : new Map([...row, ...variables]);
}
