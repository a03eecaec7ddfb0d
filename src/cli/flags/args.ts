/** Reads a command line against a command's flags. A library for this would double our share of start-up time. */
import { parseDuration } from "../../base/duration.ts";
import { messageOf, usageError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import type { Command, Flag } from "../command.ts";

/** A command line that was read. */
export class Args {
  /** The arguments that are no flags, up to SERVER. */
  readonly positionals: string[] = [];
  /** SERVER and every word after it, untouched. */
  server: string[] = [];
  /** Our own flags that stand among the server's words, and were probably meant for us. */
  readonly lateFlags: Flag[] = [];
  /** The first thing that is wrong with the command line. */
  mistake?: unknown;
  readonly values = new Map<string, string[]>();

  /** Whether a flag was given. */
  has(name: string): boolean {
    return this.values.has(name);
  }

  /** A flag's value. */
  get(name: string): string | undefined {
    return this.values.get(name)?.at(-1);
  }

  /** The values of a flag that repeats. */
  all(name: string): string[] {
    return this.values.get(name) ?? [];
  }

  /** A flag's value as a whole number of at least `least`. */
  integer(name: string, least = 1): number | undefined {
    const text = this.get(name);
    if (text === undefined) return undefined;
    if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
    throw usageError(`--${name} takes a whole number of at least ${least}, not "${text}"`);
  }

  /** A flag's value as a percentage, with or without its sign. */
  percent(name: string): number | undefined {
    const text = this.get(name);
    if (text === undefined) return undefined;
    if (/^0\.\d*[1-9]\d*$/.test(text)) {
      const hint = `write ${Number((Number(text) * 100).toPrecision(12))}, or ${text}% if that is meant`;
      throw usageError(`--${name} takes a percentage, and ${text} looks like a fraction`, { hint });
    }
    if (/^\d+(\.\d+)?%?$/.test(text) && parseFloat(text) <= 100) return parseFloat(text);
    throw usageError(`--${name} takes a percentage from 0 to 100, not "${text}"`);
  }

  /** A flag's value in milliseconds, where 0 would leave no time at all. */
  timeout(name: string): number | undefined {
    if (this.duration(name) === 0) throw usageError(`--${name} must be above 0`);
    return this.duration(name);
  }

  /** A flag's value in milliseconds. */
  duration(name: string): number | undefined {
    const text = this.get(name);
    try {
      return text === undefined ? undefined : parseDuration(text);
    } catch (error) {
      throw usageError(`--${name}: ${messageOf(error)}`, { hint: "write it like 250ms, 1.5s or 1m30s" });
    }
  }
}

/** The flag that every command has. */
export const HELP_FLAG: Flag = { name: "help", short: "h", help: "Show this help" };

function findFlag(word: string, flags: Flag[]): { flag: Flag; attached?: string } {
  const long = word.startsWith("--");
  const [, name, attached] = (long ? /^--([^=]*)(?:=([^]*))?$/ : /^-([^])(?:=?([^]+))?$/).exec(word)!;
  const flag = flags.find((each) => (long ? each.name : each.short) === name);
  if (flag) return { flag, attached };
  const spelt = word.split("=")[0];
  throw usageError(`unknown flag ${spelt}`, {
    hint: didYouMean(spelt, flags.map((each) => `--${each.name}`), "flags"),
  });
}

/** An empty shell variable leaves `--skip-tags $TAGS --snapshot`, and the second flag must not become a value. */
function isFlagOf(word: string | undefined, flags: Flag[]): boolean {
  return word?.startsWith("--") === true && flags.some(({ name }) => word.split("=")[0] === `--${name}`);
}

function store(args: Args, flag: Flag, value: string | undefined): void {
  if (!flag.value) {
    if (value === "false") args.values.delete(flag.name);
    else if (value === undefined || value === "true") args.values.set(flag.name, []);
    else throw usageError(`--${flag.name} takes no value`);
    return;
  }
  if (value === undefined) throw usageError(`--${flag.name} needs a value: --${flag.name} ${flag.value}`);
  if (value === "" && /^(FILE|DIR)$/.test(flag.value)) throw usageError(`--${flag.name} is empty, and needs a path`);
  if (flag.choices && !flag.choices.includes(value)) {
    throw usageError(`--${flag.name} cannot be "${value}"`, { hint: `it takes ${flag.choices.join(", ")}` });
  }
  if (!flag.repeat && args.has(flag.name) && args.get(flag.name) !== value) {
    throw usageError(`--${flag.name} is given twice, and takes one value`);
  }
  (args.values.get(flag.name) ?? args.values.set(flag.name, []).get(flag.name)!).push(value);
}

/** Takes the words of a server's command. A last `--out FILE` is still ours. */
function storeCommand(args: Args, words: string[], flags: Flag[], fenced: boolean): void {
  const out = flags.find((each) => each.name === "out");
  if (out && words.length > 2 && words.at(-2) === "--out") store(args, out, words.splice(-2)[1]);
  else if (out && words.length > 1 && words.at(-1)!.startsWith("--out=")) store(args, out, words.pop()!.slice(6));
  args.server = words;
  for (const [index, word] of fenced ? [] : words.entries()) {
    if (word === "--") break;
    const [name, value = words[index + 1]] = word.split("=");
    const flag = flags.find((each) => name === `--${each.name}`);
    // With a value that ours cannot take, as in `--protocol http`, it can only be the server's.
    if (flag && (flag.choices?.includes(value) ?? true)) args.lateFlags.push(flag);
  }
}

/** Reads the words after a command's name, and keeps the first mistake. Our flags may follow a URL. */
export function readArgs(words: readonly string[], command: Pick<Command, "flags" | "serverAt">): Args {
  const args = new Args();
  const flags = [...command.flags, HELP_FLAG];
  let onlyPositionals = false;
  for (let index = 0; index < words.length; index++) {
    const word = words[index];
    try {
      if (word === "--" && args.server.length > 0) {
        args.server = [...args.server, ...words.slice(index)];
        break;
      } else if (word === "--" && !onlyPositionals) onlyPositionals = true;
      else if (word.length > 1 && word.startsWith("-") && !onlyPositionals) {
        const { flag, attached } = findFlag(word, flags);
        const next = attached === undefined && flag.value && !isFlagOf(words[index + 1], flags);
        store(args, flag, next ? words[++index] : attached);
      } // After a mistake this may be an unknown flag's value, and the flags behind it still say where reports go.
      else if (args.positionals.length !== command.serverAt || args.mistake) args.positionals.push(word);
      else if (args.server.length > 0 || /^https?:\/\//i.test(word)) args.server.push(word);
      else {
        const rest = words.slice(index);
        index = words.length;
        storeCommand(args, rest, flags, onlyPositionals);
      }
    } catch (error) {
      args.mistake ??= error;
    }
  }
  return args;
}

/** As {@link readArgs}, and throws the mistake. */
export function parseArgs(words: readonly string[], command: Pick<Command, "flags" | "serverAt">): Args {
  const args = readArgs(words, command);
  if (args.mistake) throw args.mistake;
  return args;
}
