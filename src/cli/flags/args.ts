/** Reads a command line against a command's flags. `node:util` splits it into tokens, and this finds SERVER in them. */
import type { ParseArgsOptionsConfig } from "node:util";
import { parseDuration } from "../../base/duration.ts";
import { messageOf, usageError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { isUrl } from "../../base/text.ts";

export interface Flag {
  /** The long name, without its dashes. */
  name: string;
  short?: string;
  /** The placeholder of its value in the help. A flag without one is a switch. */
  value?: string;
  repeat?: boolean;
  choices?: readonly string[];
  /** Without it a run may pass that should fail, so among a server's words it is an error, not just a warning. */
  gate?: boolean;
  /** Many servers have a flag of this name too, so it gets no warning among a server's words. */
  isCommon?: boolean;
  help: string;
}

/** `serverAt` is how many arguments come before SERVER, if there is one. The words from there on are the server's. */
export type Syntax = { flags: Flag[]; serverAt?: number };

/** A command line that was read. The methods that convert a value throw a usage error where it is wrong. */
export class Args {
  /** The arguments that are not flags, up to SERVER. */
  readonly positionals: string[] = [];
  /** SERVER and every word after it, untouched. */
  readonly server: string[] = [];
  /** Our own flags that stand among the server's words, and were probably meant for us. */
  readonly lateFlags: Flag[] = [];
  /** The first thing that is wrong with the command line. */
  error?: unknown;
  readonly values = new Map<string, string[]>();

  has(name: string): boolean {
    return this.values.has(name);
  }

  get(name: string): string | undefined {
    return this.values.get(name)?.at(-1);
  }

  all(name: string): string[] {
    return this.values.get(name) ?? [];
  }

  integer(name: string, min = 1): number | undefined {
    const text = this.get(name);
    if (text === undefined) return undefined;
    if (/^\d{1,15}$/.test(text) && Number(text) >= min) return Number(text);
    throw usageError(`--${name} takes a whole number of at least ${min}, not "${text}"`);
  }

  /** A number from 0 to 100, with or without `%`. */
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

  /** A duration above 0, in milliseconds. */
  timeout(name: string): number | undefined {
    if (this.duration(name) === 0) throw usageError(`--${name} must be above 0`);
    return this.duration(name);
  }

  /** In milliseconds. */
  duration(name: string): number | undefined {
    const text = this.get(name);
    try {
      return text === undefined ? undefined : parseDuration(text);
    } catch (error) {
      throw usageError(`--${name}: ${messageOf(error)}`, { hint: "write it like 250ms, 1.5s or 1m30s" });
    }
  }
}

const HELP_FLAG: Flag = { name: "help", short: "h", help: "Show this help" };

/** A command's flags, with the one that every command has. */
export const flagsOf = (syntax: Syntax): Flag[] => [...syntax.flags, HELP_FLAG];

/** The flag that a word such as `--name` or `--name=value` gives. */
export function findLongFlag(word: string | undefined, flags: Flag[]): Flag | undefined {
  return flags.find(({ name }) => word?.split("=")[0] === `--${name}`);
}

/** Stores a flag's value, or says what is wrong with it. */
function store(args: Args, flag: Flag, value: string | undefined): Error | undefined {
  const { name, choices } = flag;
  if (!flag.value) {
    if (value === "false") args.values.delete(name);
    else if (value === undefined || value === "true") args.values.set(name, []);
    else return usageError(`--${name} takes no value`);
    return;
  }
  if (value === undefined) return usageError(`--${name} needs a value: --${name} ${flag.value}`);
  if (value === "" && /^(FILE|DIR)$/.test(flag.value)) return usageError(`--${name} is empty, and needs a path`);
  const hint = choices && `it takes ${choices.join(", ")}`;
  if (choices && !choices.includes(value)) return usageError(`--${name} cannot be "${value}"`, { hint });
  const isConflict = !flag.repeat && args.has(name) && args.get(name) !== value;
  if (isConflict) return usageError(`--${name} is given twice, and takes one value`);
  args.values.set(name, [...args.all(name), value]);
}

function unknownFlag(word: string, flags: Flag[]): Error {
  const [typed] = word.split("=");
  const hint = didYouMean(typed, flags.map(({ name }) => `--${name}`), "flags");
  return usageError(`unknown flag ${typed}`, { hint });
}

/** Stores the words of a server's command. A last `--out FILE` is still ours. */
function storeServerCommand(args: Args, words: string[], flags: Flag[]): void {
  const out = findLongFlag("--out", flags);
  if (out && words.length > 2 && words.at(-2) === "--out") args.error = store(args, out, words.splice(-2)[1]);
  else if (out && words.length > 1 && words.at(-1)!.startsWith("--out=")) {
    args.error = store(args, out, words.pop()!.slice("--out=".length));
  }
  args.server.push(...words);
}

function findLateFlags(server: string[], flags: Flag[]): Flag[] {
  const words = server.includes("--") ? server.slice(0, server.indexOf("--")) : server;
  return words.flatMap((word, index) => {
    const flag = findLongFlag(word, flags);
    const value = word.split("=")[1] ?? words[index + 1];
    // With a value that ours cannot take, as in `--protocol http`, it can only be the server's.
    return flag && !flag.isCommon && (flag.choices?.includes(value) ?? true) ? [flag] : [];
  });
}

function tokenize(words: readonly string[], flags: Flag[]) {
  // Loading `node:util` is a noticeable part of a short run, and words without a dash need no splitting.
  if (!words.some((word) => word.startsWith("-"))) {
    return words.map((_, index) => ({ kind: "positional" as const, index }));
  }
  const options: ParseArgsOptionsConfig = {};
  for (const { name, short, value } of flags) {
    options[name] = { type: value ? "string" : "boolean" };
    if (short) options[name].short = short;
  }
  const util = process.getBuiltinModule("node:util");
  return util.parseArgs({ args: [...words], options, strict: false, tokens: true }).tokens;
}

/** Reads the words after a command's name. It goes on after an error, because later flags say where reports go. */
export function readArgs(words: readonly string[], syntax: Syntax, args = new Args()): Args {
  const flags = flagsOf(syntax);
  let isAfterDashes = false;
  for (const token of tokenize(words, flags)) {
    const word = words[token.index];
    if (word === "--" && args.server.length > 0) {
      args.server.push(...words.slice(token.index));
      break;
    } else if (token.kind === "option-terminator") {
      isAfterDashes = true;
    } else if (token.kind === "option") {
      let value = token.value;
      // An empty shell variable leaves `--skip-tags $TAGS --snapshot`, and the second flag must not become a value.
      if (!token.inlineValue && findLongFlag(value, flags)) value = undefined;
      // The library reads `-e=x` as the value "=x", and `-q=false` as a group of flags.
      if (/^-[^-]./s.test(word)) value = word.replace(/^-.(?:=(?=.))?/s, "");
      const flag = flags.find(({ name }) => name === token.name);
      const error = flag ? store(args, flag, value) : unknownFlag(word, flags);
      args.error ??= error;
      // In both cases the later tokens may be wrong too, so the words after this one are read again.
      if (value !== token.value) return readArgs(words.slice(token.index + 1), syntax, args);
    } else if (args.positionals.length !== syntax.serverAt || args.error) {
      // After an error this word may be an unknown flag's value, so it is not taken for SERVER.
      args.positionals.push(word);
    } else if (args.server.length > 0 || isUrl(word)) {
      // A URL has no flags of its own, so ours may follow it.
      args.server.push(word);
    } else {
      storeServerCommand(args, words.slice(token.index), flags);
      if (!isAfterDashes) args.lateFlags.push(...findLateFlags(args.server, flags));
      break;
    }
  }
  return args;
}

/** As {@link readArgs}, but throws the error. */
export function parseArgs(words: readonly string[], syntax: Syntax): Args {
  const args = readArgs(words, syntax);
  if (args.error) throw args.error;
  return args;
}
