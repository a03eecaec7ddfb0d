/** The page of commands, from the descriptions that `--help` prints. */
import type { Command, Flag } from "../../src/cli/command.ts";
import { COMMANDS } from "../../src/cli/commands.ts";
import { code, list, page, plain } from "./markdown.ts";

/** A flag that so many commands have alike is explained once. */
const SHARED_FROM = 4;

function describe({ name, short, value, help, choices, repeat }: Flag): string {
  const spelling = `${short ? `-${short}, ` : ""}--${name}${value ? ` ${value}` : ""}`;
  return `${code(spelling)}: ${plain(help)}${choices ? ` (${choices.join(", ")})` : ""}.${
    repeat ? " Repeatable." : ""
  }`;
}

function sharedFlags(commands: Command[]): string[] {
  const uses = Map.groupBy(commands.flatMap(({ flags }) => flags), describe);
  return [...uses].filter(([, flags]) => flags.length >= SHARED_FROM).map(([description]) => description);
}

function section(name: string, { usage, flags }: Command, shared: string[]): string[] {
  const own = flags.map(describe).filter((line) => !shared.includes(line));
  const others = flags.filter((flag) => shared.includes(describe(flag))).map((flag) => code(`--${flag.name}`));
  return [
    `## ${name}`,
    `${COMMANDS.get(name)!.summary}: ${code(`ocarina ${name} ${usage}`.trimEnd())}`,
    list(own),
    others.length > 0 ? `Shared: ${others.join(", ")}.` : "",
  ];
}

export async function commandsPage(): Promise<string> {
  const commands = new Map<string, Command>();
  for (const [name, { load }] of COMMANDS) commands.set(name, (await load()).command);
  const shared = sharedFlags([...commands.values()]);
  return page("Commands", [
    "Defaults are in parentheses. [The command line](command-line.md) has the rules that all commands share.",
    "## Shared flags",
    list(shared),
    ...[...commands].flatMap(([name, command]) => section(name, command, shared)),
  ]);
}
