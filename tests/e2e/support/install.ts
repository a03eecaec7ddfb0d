/** Installs what the lanes need into the cache, once, through each registry's own client and its own settings. */
import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { CACHE, run, type RunOptions } from "../../support/ocarina.ts";
import { SETTINGS } from "./settings.ts";

const INSTALL_TIMEOUT_MS = 20 * 60_000;

/** Where a program is on PATH, if it is. */
export function which(program: string) {
  return (Deno.env.get("PATH") ?? "").split(delimiter).map((folder) => join(folder, program)).find(existsSync);
}

/** Runs a program and gives its stdout. Fails with its output unless it succeeds, and by name if it is missing. */
export async function must(argv: string[], options: RunOptions = {}) {
  const result = await run(argv, { timeoutMs: INSTALL_TIMEOUT_MS, ...options }).catch((error) => {
    throw error.code === "ENOENT" ? new Error(`${argv[0]} is needed, and is not installed or not on PATH`) : error;
  });
  if (result.code !== 0) throw new Error(`${argv.join(" ")} ended with ${result.code}:\n${result.text.slice(-4000)}`);
  return result.stdout;
}

/** Runs `work` with the cache's path, while no other process holds the lock of this name. */
async function locked<T>(name: string, work: (cache: string) => Promise<T>) {
  mkdirSync(CACHE, { recursive: true });
  const cache = realpathSync(CACHE);
  using lock = await Deno.open(join(cache, `${name}.lock`), { create: true, write: true });
  await lock.lock(true);
  return await work(cache);
}

/**
 * The cache's folder of this name, which `fill` makes unless the same `recipe` has made it before. A folder that
 * was left half made, or was moved (environments hold their own path), is made anew.
 */
export function cached(name: string, recipe: unknown, fill: (folder: string) => Promise<unknown>) {
  return locked(name, async (cache) => {
    const folder = join(cache, name);
    const marker = join(folder, ".installed");
    const wanted = JSON.stringify({ folder, recipe });
    if (existsSync(marker) && readFileSync(marker, "utf8") === wanted) return folder;
    console.error(`installing ${name}`);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    await fill(folder).catch((error) => {
      throw new Error(`could not install ${name}: ${error.message}`);
    });
    writeFileSync(marker, wanted);
    return folder;
  });
}

/** PyPI packages, in a virtual environment of their own. Gives its `bin` folder, which has `python` too. */
export async function pypi(name: string, ...packages: string[]) {
  const folder = await cached(name, packages, async (folder) => {
    await must(["python3", "-m", "venv", folder]);
    await must([join(folder, "bin/python"), "-m", "pip", "install", "--quiet", ...packages]);
  });
  return join(folder, "bin");
}

/** `uv` and `uvx`, with the environment that puts them on PATH and keeps their downloads in the cache. */
export async function uv() {
  const bin = await pypi("uv", "uv");
  const env = {
    // At the end: the folder also has a `python`, which should not hide the machine's.
    PATH: `${Deno.env.get("PATH")}${delimiter}${bin}`,
    UV_CACHE_DIR: join(realpathSync(CACHE), "uv-cache"),
    UV_PYTHON_DOWNLOADS: "never",
  };
  return { uv: join(bin, "uv"), uvx: join(bin, "uvx"), env };
}

/** conda-forge packages, in an environment of their own. Gives its `bin` folder. Needs `micromamba`. */
export async function conda(name: string, ...packages: string[]) {
  const folder = await cached(name, packages, (folder) => {
    const where = ["--prefix", join(folder, "env"), "--override-channels", "--channel", "conda-forge"];
    return must(["micromamba", "create", "--yes", "--quiet", ...where, ...packages]);
  });
  return join(folder, "env/bin");
}

/** The path of a Node 22, for programs that refuse an older one. */
export async function node22() {
  return join(await conda("node22", "nodejs=22"), "node");
}

/** npm packages that the project itself does not import. Gives their `node_modules`, with programs in `.bin`. */
export async function npm(name: string, ...packages: string[]) {
  const install = ["npm", "install", "--no-audit", "--no-fund", "--loglevel=error"];
  const folder = await cached(name, packages, (folder) => must([...install, "--prefix", folder, ...packages]));
  return join(folder, "node_modules");
}

/** Debian packages, on the machine itself. Only root can install those that are missing. */
export function apt(...packages: string[]) {
  return locked("apt", async () => {
    const missing = [];
    for (const name of packages) {
      const status = await must(["dpkg-query", "--show", "--showformat=${db:Status-Status}", name]).catch(() => "");
      if (status !== "installed") missing.push(name);
    }
    if (missing.length === 0) return;
    if (Deno.uid() !== 0 || !which("apt-get")) throw new Error(`install these Debian packages: ${missing.join(" ")}`);
    console.error(`installing ${missing.join(" ")}`);
    const aptGet = ["apt-get", "--quiet", "--yes", "-o", "DPkg::Lock::Timeout=600"];
    const env = { DEBIAN_FRONTEND: "noninteractive" };
    await must([...aptGet, "update"], { env });
    await must([...aptGet, "install", "--no-install-recommends", ...missing], { env });
  });
}

/** The path of MCP Toolbox's own binary. Its Python wrapper is left out, because a SIGTERM to it orphans the server. */
export async function toolbox() {
  const bin = await pypi("toolbox", `toolbox-server==${SETTINGS.TOOLBOX_VERSION}`);
  const packageFolder = "import toolbox_server; print(toolbox_server.__path__[0])";
  return join((await must([join(bin, "python"), "-c", packageFolder])).trim(), "bin/toolbox");
}
