/** `ocarina completion`. */
import { EXIT, mistake } from "../base/errors.ts";
import type { Host } from "../base/host.ts";
import { didYouMean } from "../base/suggest.ts";
import type { Args } from "./args.ts";
import type { Command } from "./command.ts";
import { type Offer, offerFor } from "./completion_offer.ts";
import { SCRIPTS } from "./completion_scripts.ts";

/** Bash hands over `--output=json` and `http://host:80` in pieces. */
function rejoined(pieces: string[]): string[] {
  const isBreak = (piece = ""): boolean => /^[=:]+$/.test(piece);
  return pieces.reduce<string[]>((words, piece, index) => {
    const joins = piece !== "" && index > 0 && (isBreak(piece) || isBreak(pieces[index - 1]));
    return joins ? words.with(-1, words.at(-1) + piece) : [...words, piece];
  }, []);
}

/** What a script reads: the kind of offer, then a line for each word. */
function answer(shell: string, offer: Offer): string[] {
  if (typeof offer === "string") return [offer];
  const lines = offer.map(({ word, help }) => {
    if (shell === "bash") return word.replace(/^.*=/, "");
    return help ? `${word}${shell === "zsh" ? ":" : "\t"}${help}` : word;
  });
  return ["words", ...lines];
}

async function run(args: Args, host: Host): Promise<number> {
  const [shell, ...words] = args.positionals;
  const script = SCRIPTS.get(shell);
  if (shell === undefined) throw mistake(`completion needs a shell: ${[...SCRIPTS.keys()].join(", ")}`);
  if (!script) throw mistake(`no completion for "${shell}"`, { hint: didYouMean(shell, SCRIPTS.keys(), "shells") });
  if (!args.has("words")) {
    if (words.length > 0) throw mistake(`completion takes one shell, and "${words[0]}" follows it`);
    host.stdout.write(script);
  } else host.stdout.write(answer(shell, await offerFor(shell === "bash" ? rejoined(words) : words)).join("\n") + "\n");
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
  ],
  flags: [{ name: "words", help: "For the script's own use: complete the last of the words after --" }],
  run,
};
