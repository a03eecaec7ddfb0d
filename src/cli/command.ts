import type { Host } from "../process/host.ts";
import type { Args, Syntax } from "./flags/args.ts";

export type { Flag } from "./flags/args.ts";

/** A command's file is loaded when it is named. Its flags drive the parser, the help and the shell's completion. */
export interface Command extends Syntax {
  /** What follows the command's name and flags, such as `RONDO...`. */
  usage: string;
  description: string;
  examples: string[];
  /** Gives the exit status. A thrown `OcarinaError` is shown, and gives its own. */
  run(args: Args, host: Host): Promise<number>;
}

export type CommandEntry = { summary: string; load(): Promise<{ command: Command }> };

/** Commands by name, in the order of the help. */
export type CommandTable = ReadonlyMap<string, CommandEntry>;
