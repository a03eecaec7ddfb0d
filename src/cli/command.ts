/** What a command is: its flags, which also give its help and its completion, and a function to run. */
import type { Host } from "../process/host.ts";
import type { Args } from "./flags/args.ts";

/** One flag. */
export interface Flag {
  /** The long name, without its dashes. */
  name: string;
  short?: string;
  /** The placeholder of its value in the help. A flag without one is a switch. */
  value?: string;
  /** Whether it may be given more than once. */
  repeat?: boolean;
  choices?: readonly string[];
  /** Without it a run may pass that should fail, so among a server's words it is a mistake, not just a warning. */
  gate?: boolean;
  help: string;
}

/** One command. Its file exports it as `command`. */
export interface Command {
  /** What follows the command's name and flags, such as `RONDO...`. */
  usage: string;
  description: string;
  examples: string[];
  flags: Flag[];
  /** How many arguments come before SERVER, where the command takes one. The words from there on are the server's. */
  serverAt?: number;
  /** Gives the exit status. A thrown `OcarinaError` is shown, and gives its own. */
  run(args: Args, host: Host): Promise<number>;
}
