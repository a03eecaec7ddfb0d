/** `ocarina completion`: a shell's script, and its candidates, which come from the commands and our own parser. */
import { EXIT, usageError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { isUrl } from "../../base/text.ts";
import type { Command, CommandTable } from "../command.ts";
import { SCRIPTS } from "../completion_scripts.ts";
import { type Args, findLongFlag, type Flag, flagsOf, readArgs } from "../flags/args.ts";

/** Words of ours, or something that the shell can list itself. */
type Candidates = { word: string; help?: string }[] | "files" | "programs";

function flagValues(flag: Flag, typed: string, prefix = ""): Candidates {
  if (flag.choices) return flag.choices.map((choice) => ({ word: prefix + choice }));
  // In FORMAT=PATH, the path starts after the sign.
  const placeholder = flag.value?.split("=").at(typed.includes("=") ? -1 : 0) ?? "";
  return /(^|\|)(FILE|DIR|PATH)$/.test(placeholder) ? "files" : [];
}

function completeArgument(command: Command, before: string[], typed: string): Candidates {
  const flags = flagsOf(command);
  const previous = before.at(-1);
  const pending = flags.filter((flag) => flag.value)
    .find(({ name, short }) => previous === `--${name}` || (short && previous === `-${short}`));
  const args = readArgs(pending ? before.slice(0, -1) : before, command);
  const server = args.server[0];
  if (server !== undefined && !isUrl(server)) return "files";
  if (pending) return flagValues(pending, typed);
  if (typed.startsWith("-") && !before.includes("--")) {
    const started = typed.includes("=") ? findLongFlag(typed, flags) : undefined;
    if (started) return flagValues(started, typed.slice(typed.indexOf("=") + 1), `--${started.name}=`);
    const unused = flags.filter((flag) => flag.repeat || !args.has(flag.name));
    return unused.map((flag) => ({ word: `--${flag.name}`, help: flag.help }));
  }
  if (server !== undefined) return [];
  if (args.positionals.length === command.serverAt) return typed.includes("/") ? "files" : "programs";
  const choices = /^[a-z|]+$/.test(command.usage) ? command.usage.split("|") : undefined;
  if (choices) return args.positionals.length > 0 ? [] : choices.map((word) => ({ word }));
  return /^(URL)?$/.test(command.usage) ? [] : "files";
}

async function allCandidates(commands: CommandTable, [name, ...before]: string[], typed: string): Promise<Candidates> {
  const globalFlags = [{ word: "--help", help: "Show the commands" }, { word: "--version", help: "Show the version" }];
  if (name === undefined && typed.startsWith("-")) return globalFlags;
  const wantsCommand = name === undefined || (name === "help" && before.length === 0);
  if (wantsCommand) return [...commands].map(([word, { summary }]) => ({ word, help: summary }));
  const entry = commands.get(name);
  return entry ? completeArgument((await entry.load()).command, before, typed) : [];
}

/** Completes the last of the words that follow `ocarina`, which may be empty or half typed. */
export async function complete(commands: CommandTable, words: string[]): Promise<Candidates> {
  const typed = words.at(-1) ?? "";
  const candidates = await allCandidates(commands, words.slice(0, -1), typed);
  return typeof candidates === "string" ? candidates : candidates.filter(({ word }) => word.startsWith(typed));
}

/** The words of the command line, from what a shell's script sends. */
function decodeWords(shell: string, pieces: string[]): string[] {
  // Windows PowerShell drops an empty argument, so its script puts a colon before each.
  if (shell === "powershell") return pieces.map((piece) => piece.slice(1));
  if (shell !== "bash") return pieces;
  // Bash splits `--output=json` and `http://host:80` at each `=` and `:`.
  const isSeparator = (piece: string): boolean => /^[=:]+$/.test(piece);
  const words = pieces.slice(0, 1);
  for (const [previous, piece] of pieces.slice(1).entries()) {
    if (piece !== "" && (isSeparator(piece) || isSeparator(pieces[previous]))) words[words.length - 1] += piece;
    else words.push(piece);
  }
  return words;
}

/** What a script reads: the kind of candidates, then a line for each word. */
function formatCandidates(candidates: Candidates, shell: string, args: Args): string {
  if (typeof candidates === "string") return `${candidates}\n`;
  const separator = shell === "zsh" ? ":" : "\t";
  const lines = candidates.map(({ word, help }) => {
    if (shell === "bash") return word.replace(/^.*=/, "");
    return help && !args.has("no-descriptions") ? word + separator + help : word;
  });
  return `${["words", ...lines].join("\n")}\n`;
}

export const createCommand = (commands: CommandTable): Command => ({
  usage: [...SCRIPTS.keys()].join("|"),
  description: "Prints a script that completes Ocarina's commands, flags and values in a shell.",
  examples: [
    `eval "$(ocarina completion bash)"    # in ~/.bashrc`,
    `eval "$(ocarina completion zsh)"     # in ~/.zshrc, after compinit`,
    "ocarina completion fish > ~/.config/fish/completions/ocarina.fish",
    "ocarina completion powershell | Out-String | Invoke-Expression    # in $PROFILE",
  ],
  flags: [
    { name: "no-descriptions", help: "Offer words without their help" },
    { name: "words", help: "For the script's own use: complete the last of the words after --" },
  ],
  async run(args, host): Promise<number> {
    const [shell, ...words] = args.positionals;
    const script = SCRIPTS.get(shell);
    if (shell === undefined) throw usageError(`completion needs a shell: ${[...SCRIPTS.keys()].join(", ")}`);
    if (!script) {
      throw usageError(`no completion for "${shell}"`, { hint: didYouMean(shell, SCRIPTS.keys(), "shells") });
    }
    if (args.has("words")) {
      host.stdout.verbatim.write(formatCandidates(await complete(commands, decodeWords(shell, words)), shell, args));
      return EXIT.ok;
    }
    if (words.length > 0) throw usageError(`completion takes one shell, and "${words[0]}" follows it`);
    const scriptFlags = args.has("no-descriptions") ? " --no-descriptions --words " : " --words ";
    host.stdout.verbatim.write(script.replace(" --words ", scriptFlags));
    return EXIT.ok;
  },
});
