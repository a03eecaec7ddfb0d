/** What may come next on a command line, from the command definitions and the parser that will read it. */
import type { Command, CommandTable } from "./command.ts";
import { findLongFlag, type Flag, flagsOf, readArgs } from "./flags/args.ts";

/** Words of ours, or something that the shell can list itself. */
export type Candidates = { word: string; help?: string }[] | "files" | "programs";

function flagValues(flag: Flag, typed: string, prefix = ""): Candidates {
  if (flag.choices) return flag.choices.map((choice) => ({ word: prefix + choice }));
  // In FORMAT=PATH, the path starts after the sign.
  const placeholder = flag.value?.split("=").at(typed.includes("=") ? -1 : 0) ?? "";
  return /^(FILE|DIR|PATH)$/.test(placeholder) ? "files" : [];
}

function completeArgument(command: Command, before: string[], typed: string): Candidates {
  const flags = flagsOf(command);
  const previous = before.at(-1);
  const pending = flags.filter((flag) => flag.value)
    .find(({ name, short }) => previous === `--${name}` || (short && previous === `-${short}`));
  const args = readArgs(pending ? before.slice(0, -1) : before, command);
  const server = args.server[0];
  if (server !== undefined && !/^https?:\/\//i.test(server)) return "files";
  if (pending) return flagValues(pending, typed);
  if (typed.startsWith("-") && !before.includes("--")) {
    const started = typed.includes("=") ? findLongFlag(typed, flags) : undefined;
    if (started) return flagValues(started, typed.slice(typed.indexOf("=") + 1), `--${started.name}=`);
    const unused = flags.filter((flag) => flag.repeat || !args.has(flag.name));
    return unused.map((flag) => ({ word: `--${flag.name}`, help: flag.help }));
  }
  if (server !== undefined) return [];
  if (args.positionals.length === command.serverAt) return typed.includes("/") ? "files" : "programs";
  if (/^[a-z|]+$/.test(command.usage)) {
    return args.positionals.length > 0 ? [] : command.usage.split("|").map((word) => ({ word }));
  }
  return /^(URL)?$/.test(command.usage) ? [] : "files";
}

async function allCandidates(commands: CommandTable, [name, ...before]: string[], typed: string): Promise<Candidates> {
  if (name === undefined && typed.startsWith("-")) {
    return [{ word: "--help", help: "Show the commands" }, { word: "--version", help: "Show the version" }];
  }
  if (name === undefined || (name === "help" && before.length === 0)) {
    return [...commands].map(([word, { summary }]) => ({ word, help: summary }));
  }
  const entry = commands.get(name);
  return entry ? completeArgument((await entry.load()).command, before, typed) : [];
}

/** Completes the last of the words that follow `ocarina`, which may be empty or half typed. */
export async function complete(commands: CommandTable, words: string[]): Promise<Candidates> {
  const typed = words.at(-1) ?? "";
  const candidates = await allCandidates(commands, words.slice(0, -1), typed);
  return typeof candidates === "string" ? candidates : candidates.filter(({ word }) => word.startsWith(typed));
}
