/** Finds the package that a command line downloads and runs, and says whether its version is fixed. */

/** A program that fetches what it runs. */
interface Launcher {
  /** Matches the program's name with the words of its subcommand. */
  command: RegExp;
  /** The flags whose value is the package. With one of them, the first other word is a program in that package. */
  packageFlags?: string[];
  /** The other flags that take the next word as their value. */
  takesValue(flag: string): boolean;
  isPinned(name: string): boolean;
}

const among = (flags: string) => (flag: string): boolean => flags.split(" ").includes(flag);

const LOCAL_PATH = /^(?:[.~/\\]|[A-Za-z]:[\\/]|file:)/;
const COMMIT = /[@#][\da-f]{7,40}(?![\w.-])/;
/** The user has chosen the version somewhere else. */
const VARIABLE = /\$\{|\{env:|\$[A-Za-z_]/;
const NPM_VERSION = /.@[v=]?\d+\.\d+\.\d+(?:[-+][\w.+-]+)?(?:\/|$)/;
const DOCKER_SWITCH =
  /^-[ditPq]+$|^--(?:rm|interactive|tty|detach|init|privileged|read-only|publish-all|quiet|no-healthcheck)$/;

const LAUNCHERS: Launcher[] = [
  {
    command: /^(?:npx|pnpx|bunx|bun x|npm (?:exec|x)|pnpm dlx|yarn dlx)$/,
    packageFlags: ["-p", "--package"],
    takesValue: among("--registry --cache --prefix --userconfig --loglevel --node-options -w --workspace -c --call"),
    isPinned: (name) => NPM_VERSION.test(name) || name.endsWith(".tgz"),
  },
  {
    command: /^(?:uvx|uv tool run|pipx run)$/,
    packageFlags: ["--from", "--spec"],
    takesValue: among(
      "-p --python -w --with --with-editable --with-requirements -i --index --index-url --default-index --extra-index-url " +
        "--index-strategy -f --find-links -c --constraints --env-file --directory --project --cache-dir --config-file " +
        "--prerelease --exclude-newer --refresh-package --python-preference --link-mode --pip-args",
    ),
    isPinned: (name) => /(?:===?|@)v?\d[\w.!+-]*$|\.whl$/.test(name),
  },
  {
    command: /^(?:docker|podman)(?: container)? run$/,
    takesValue: (flag) => !DOCKER_SWITCH.test(flag) && !/^-\w./.test(flag),
    // A tag can be moved too, but one with a version in it seldom is.
    isPinned: (name) => /@sha256:|:[^/]*(?:\d+\.\d+|[\da-f]{7})[^/]*$/.test(name),
  },
  {
    command: /^go run$/,
    takesValue: among("-C -tags -ldflags -mod"),
    // Without an @, the version is the one in the project's go.mod.
    isPinned: (name) => !name.includes("@") || /@v\d+\.\d+\.\d+/.test(name),
  },
  {
    command: /^deno (?:run|x)$/,
    takesValue: among("-c --config --import-map --lock"),
    isPinned: (name) => !/^(?:npm|jsr):/.test(name) || NPM_VERSION.test(name),
  },
  {
    command: /^dnx$/,
    takesValue: among("--source --add-source --configfile"),
    isPinned: (name) => /@\d+\.\d+/.test(name),
  },
];

/** These make npx run only what is installed already. */
const NO_DOWNLOAD = among("--no --no-install --offline");

function packagesIn(words: string[], launcher: Launcher): string[] {
  const named: string[] = [];
  for (let index = 0; index < words.length; index++) {
    const word = words[index];
    if (!word.startsWith("-")) return named.length > 0 ? named : [word];
    if (NO_DOWNLOAD(word)) return [];
    const [, flag, attached] = /^([^=]*)(?:=([^]*))?$/.exec(word)!;
    if (launcher.packageFlags?.includes(flag)) named.push(attached ?? words[++index] ?? "");
    else if (attached === undefined && word !== "--" && launcher.takesValue(flag)) index++;
  }
  return named;
}

const programOf = (word: string): string => word.split(/[\\/]/).at(-1)!.replace(/\.(?:exe|cmd|bat)$/i, "");

/** The launcher may come after a wrapper such as `cmd /c`, `wsl` or `env`. */
export function unpinnedPackages(words: string[]): string[] {
  for (const [start, word] of words.entries()) {
    for (let length = 1; length <= 3; length++) {
      const command = [programOf(word), ...words.slice(start + 1, start + length)].join(" ");
      const launcher = LAUNCHERS.find((each) => each.command.test(command));
      if (!launcher) continue;
      const isFixed = (name: string): boolean =>
        launcher.isPinned(name) || [LOCAL_PATH, COMMIT, VARIABLE].some((pattern) => pattern.test(name));
      return packagesIn(words.slice(start + length), launcher).filter((name) => name !== "" && !isFixed(name));
    }
  }
  return [];
}
