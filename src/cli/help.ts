/** The texts of `--help`. */
import type { Command } from "./command.ts";
import { COMMANDS, JOBS } from "./commands.ts";
import { flagsOf } from "./flags/args.ts";

function formatColumns(rows: [string, string][], width = Math.max(...rows.map(([left]) => left.length))): string {
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}\n`).join("");
}

export function overview(): string {
  const width = Math.max(...Array.from(COMMANDS.keys(), (name) => name.length));
  const groups = Object.entries(JOBS).map(([job, commands]) => {
    const rows = Object.entries(commands).map(([name, { summary }]): [string, string] => [name, summary]);
    return `${job}:\n${formatColumns(rows, width)}`;
  });
  return `Ocarina tests and automates MCP servers from YAML files called rondos.

Usage: ocarina COMMAND [FLAGS] [ARGUMENTS]

${groups.join("\n")}
Example:
  ocarina init --out smoke.yaml npx -y @modelcontextprotocol/server-everything
  ocarina play smoke.yaml

Exit status: 0 all passed, 1 a check failed, 2 a wrong command line or file, 3 no server or model.
Run "ocarina COMMAND --help" for a command's flags, and "ocarina --version" for the version.
`;
}

export function commandHelp(name: string, command: Command): string {
  const flags = flagsOf(command).map((flag): [string, string] => [
    `${flag.short ? `-${flag.short},` : "   "} --${flag.name}${flag.value ? ` ${flag.value}` : ""}`,
    flag.help + (flag.choices ? `: ${flag.choices.join(", ")}` : "") + (flag.repeat ? "; may be repeated" : ""),
  ]);
  return `${command.description}

${`Usage: ocarina ${name} [FLAGS] ${command.usage}`.trimEnd()}

Flags:
${formatColumns(flags)}
${command.examples.length === 1 ? "Example" : "Examples"}:
${command.examples.map((example) => `  ${example}\n`).join("")}`;
}
