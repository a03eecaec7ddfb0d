/** `ocarina completion`. */
import { EXIT, usageError } from "../../base/errors.ts";
import type { Host } from "../../process/host.ts";
import { didYouMean } from "../../base/suggest.ts";
import type { Args } from "../flags/args.ts";
import type { Command } from "../command.ts";
import { type Offer, offerFor } from "../completion_offer.ts";
import { SCRIPTS } from "../completion_scripts.ts";

/** Bash hands over `--output=json` and `http://host:80` in pieces. */
function rejoined(pieces: string[]): string[] {
  const isBreak = (piece = ""): boolean => /^[=:]+$/.test(piece);
  return pieces.reduce<string[]>((words, piece, index) => {
    const joins = piece !== "" && index > 0 && (isBreak(piece) || isBreak(pieces[index - 1]));
    return joins ? words.with(-1, words.at(-1) + piece) : [...words, piece];
  }, []);
}

/** How a script's words differ from the command line's. Windows PowerShell drops an empty one, so each has a mark. */
const WORDS_OF: Record<string, ((words: string[]) => string[]) | undefined> = {
  bash: rejoined,
  powershell: (words) => words.map((word) => word.slice(1)),
};

/** What a script reads: the kind of offer, then a line for each word. */
function answer(shell: string, offer: Offer, described: boolean): string[] {
  if (typeof offer === "string") return [offer];
  const lines = offer.map(({ word, help }) => {
    if (shell === "bash") return word.replace(/^.*=/, "");
    return help && described ? `${word}${shell === "zsh" ? ":" : "\t"}${help}` : word;
  });
  return ["words", ...lines];
}

async function run(args: Args, host: Host): Promise<number> {
  const [shell, ...words] = args.positionals;
  const script = SCRIPTS.get(shell);
  if (shell === undefined) throw usageError(`completion needs a shell: ${[...SCRIPTS.keys()].join(", ")}`);
  if (!script) throw usageError(`no completion for "${shell}"`, { hint: didYouMean(shell, SCRIPTS.keys(), "shells") });
  const described = !args.has("no-descriptions");
  if (!args.has("words")) {
    if (words.length > 0) throw usageError(`completion takes one shell, and "${words[0]}" follows it`);
    host.stdout.write(described ? script : script.replace(" --words ", " --no-descriptions --words "));
    return EXIT.ok;
  }
  const offer = await offerFor(WORDS_OF[shell]?.(words) ?? words);
  host.stdout.write(`${answer(shell, offer, described).join("\n")}\n`);
  return EXIT.ok;
}

/** The command. */
export const command: Command = {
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
  run,
};
