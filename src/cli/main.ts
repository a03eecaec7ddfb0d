/** From a command line to an exit status. */
import { EXIT, exitOf, failuresOf, mistake } from "../base/errors.ts";
import { causeOf } from "../base/files.ts";
import type { Host } from "../base/host.ts";
import { didYouMean } from "../base/suggest.ts";
import { VERSION } from "../base/version.ts";
import { parseArgs } from "./args.ts";
import { COMMANDS } from "./commands.ts";
import { processHost } from "./process_host.ts";

async function dispatch(words: string[], host: Host): Promise<number> {
  const [name, ...rest] = words[0] === "help" && words.length > 1 ? [words[1], "--help"] : words;
  if (["--version", "-v", "version"].includes(name)) {
    host.stdout.write(`ocarina ${VERSION}\n`);
    return EXIT.ok;
  }
  if (name === undefined || ["--help", "-h", "help"].includes(name)) {
    (name ? host.stdout : host.stderr).write((await import("./help.ts")).overview());
    return name ? EXIT.ok : EXIT.mistake;
  }
  if (name === "--trace" && rest.length > 0) return dispatch([rest[0], name, ...rest.slice(1)], host);
  const entry = COMMANDS.get(name);
  if (!entry) {
    const hint = /\.ya?ml$/.test(name) ? `run: ocarina play ${name}` : didYouMean(name, COMMANDS.keys(), "commands");
    throw mistake(`unknown command "${name}"`, { hint });
  }
  const { command } = await entry.load();
  const args = parseArgs(rest, command);
  for (const flag of args.lateFlags) {
    host.warn(
      `${flag} follows the server's command, so it goes to the server; put Ocarina's flags first, or -- before the command`,
    );
  }
  if (!args.has("help")) return await command.run(args, host);
  host.stdout.write((await import("./help.ts")).commandHelp(name, command));
  return EXIT.ok;
}

async function showError(error: unknown, host: Host): Promise<number> {
  const failures = failuresOf(error);
  (await import("../report/failure_text.ts")).writeErrors(failures, host);
  return exitOf(failures);
}

/** Runs the program and ends the process. */
export async function main(words: string[]): Promise<never> {
  const host = processHost();
  const crash = (error: unknown): Promise<never> => showError(error, host).then((exit) => process.exit(exit));
  process.on("uncaughtException", crash);
  process.on("unhandledRejection", crash);
  // Should the event loop run dry before the command ends, that must not look like success.
  process.exitCode = EXIT.failed;
  const exit = await dispatch(words, host).catch((error) => showError(error, host));
  const lost = host.lostOutput();
  return lost ? crash(mistake(`cannot write to stdout: ${causeOf(lost)}`)) : process.exit(exit);
}
