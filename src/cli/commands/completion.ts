import { EXIT, usageError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import type { Host } from "../../process/host.ts";
import type { Command, CommandTable } from "../command.ts";
import { type Candidates, complete } from "../completion_candidates.ts";
import { SCRIPTS } from "../completion_scripts.ts";
import type { Args } from "../flags/args.ts";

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

async function run(commands: CommandTable, args: Args, host: Host): Promise<number> {
  const [shell, ...words] = args.positionals;
  const script = SCRIPTS.get(shell);
  if (shell === undefined) throw usageError(`completion needs a shell: ${[...SCRIPTS.keys()].join(", ")}`);
  if (!script) throw usageError(`no completion for "${shell}"`, { hint: didYouMean(shell, SCRIPTS.keys(), "shells") });
  if (args.has("words")) {
    host.stdout.verbatim.write(formatCandidates(await complete(commands, decodeWords(shell, words)), shell, args));
    return EXIT.ok;
  }
  if (words.length > 0) throw usageError(`completion takes one shell, and "${words[0]}" follows it`);
  const scriptFlags = args.has("no-descriptions") ? " --no-descriptions --words " : " --words ";
  host.stdout.verbatim.write(script.replace(" --words ", scriptFlags));
  return EXIT.ok;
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
  run: (args, host) => run(commands, args, host),
});
