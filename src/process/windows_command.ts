/** Windows starts `npx` only as `npx.cmd`, and a `.cmd` file only through `cmd.exe`. */
import { statSync } from "node:fs";
import { win32 } from "node:path";

const SPECIAL = /[()[\]%!^"`<>&|;, *?]/g;
const caret = (text: string): string => text.replace(SPECIAL, "^$&");
const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() === true;

function quoted(argument: string): string {
  if (/[\r\n]/.test(argument)) throw new Error("cmd.exe cannot pass on an argument with a line break");
  // A batch file's line is read twice, so it is escaped twice.
  return caret(
    caret(`"${argument.replace(/(\\*)("|$)/g, (_, slashes, quote) => slashes + slashes + (quote && '\\"'))}"`),
  );
}

/** The command line that runs `argv`. Where it is `verbatim`, it is quoted already. */
export function windowsCommand(
  [command, ...args]: string[],
  env: Record<string, string>,
  cwd = ".",
  exists = isFile,
): { argv: string[]; verbatim: boolean } {
  const variable = (name: string): string | undefined =>
    Object.entries(env).findLast(([key]) => key.toUpperCase() === name)?.[1];
  const endings = (variable("PATHEXT") ?? ".COM;.EXE;.BAT;.CMD").split(";").filter(Boolean);
  const names = endings.some((ending) => command.toUpperCase().endsWith(ending.toUpperCase()))
    ? [command]
    : endings.map((ending) => command + ending);
  const folders = /[\\/]/.test(command)
    ? [cwd]
    : (variable("PATH") ?? "").replaceAll('"', "").split(";").filter(Boolean);
  const path = folders.flatMap((folder) => names.map((name) => win32.resolve(folder, name))).find((each) =>
    exists(each)
  );
  if (!path || !/\.(cmd|bat)$/i.test(path)) return { argv: [path ?? command, ...args], verbatim: false };
  const line = [caret(path), ...args.map(quoted)].join(" ");
  return { argv: [variable("COMSPEC") ?? "cmd.exe", "/d", "/s", "/c", `"${line}"`], verbatim: true };
}
