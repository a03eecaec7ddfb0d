/** What may come next on a command line, from the command definitions and the parser that will read it. */
import { HELP_FLAG, readArgs } from "./flags/args.ts";
import type { Command, Flag } from "./command.ts";
import { COMMANDS } from "./commands.ts";

/** One word to offer. */
export interface Choice {
  word: string;
  help?: string;
}

/** Words of ours, or what the shell itself can list. */
export type Offer = Choice[] | "files" | "programs";

const commandNames = (): Choice[] => [...COMMANDS].map(([word, { summary }]) => ({ word, help: summary }));

function valuesOf(flag: Flag, typed: string, prefix = ""): Offer {
  if (flag.choices) return flag.choices.map((choice) => ({ word: prefix + choice }));
  // In FORMAT=PATH, the path starts after the sign.
  const placeholder = flag.value?.split("=").at(typed.includes("=") ? -1 : 0) ?? "";
  return /^(FILE|DIR|PATH)$/.test(placeholder) ? "files" : [];
}

function withinCommand(command: Command, before: string[], typed: string): Offer {
  const flags = [...command.flags, HELP_FLAG];
  const named = (word = ""): Flag | undefined =>
    flags.find((flag) => word === `--${flag.name}` || (flag.short && word === `-${flag.short}`));
  const waiting = named(before.at(-1))?.value ? named(before.at(-1)) : undefined;
  const args = readArgs(waiting ? before.slice(0, -1) : before, command);
  const server = args.server[0];
  if (server !== undefined && !/^https?:\/\//i.test(server)) return "files";
  if (waiting) return valuesOf(waiting, typed);
  if (typed.startsWith("-") && !before.includes("--")) {
    const [, name, value] = /^(--[^=]+)=(.*)$/.exec(typed) ?? [];
    const attached = named(name);
    if (attached) return valuesOf(attached, value, `${name}=`);
    return flags.filter((flag) => flag.repeat || !args.has(flag.name))
      .map((flag) => ({ word: `--${flag.name}`, help: flag.help }));
  }
  if (server !== undefined) return [];
  if (args.positionals.length === command.serverAt) return typed.includes("/") ? "files" : "programs";
  if (/^[a-z|]+$/.test(command.usage)) {
    return args.positionals.length ? [] : command.usage.split("|").map((word) => ({ word }));
  }
  return /^(URL)?$/.test(command.usage) ? [] : "files";
}

async function unfiltered([name, ...before]: string[], typed: string): Promise<Offer> {
  if (name === undefined && typed.startsWith("-")) {
    return [{ word: "--help", help: "Show the commands" }, { word: "--version", help: "Show the version" }];
  }
  if (name === undefined || (name === "help" && before.length === 0)) return commandNames();
  const entry = COMMANDS.get(name);
  return entry ? withinCommand((await entry.load()).command, before, typed) : [];
}

/** The offer for the last of the words that follow `ocarina`, which may be empty or half typed. */
export async function offerFor(words: string[]): Promise<Offer> {
  const typed = words.at(-1) ?? "";
  const offer = await unfiltered(words.slice(0, -1), typed);
  return typeof offer === "string" ? offer : offer.filter(({ word }) => word.startsWith(typed));
}
