/** The official MCP conformance runner, installed into the cache and run by Deno, since it wants a newer Node. */
import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { folder, run, type RunOptions } from "../../support/ocarina.ts";
import { npm } from "./install.ts";

const PACKAGE = "@modelcontextprotocol/conformance";
const VERSION = "0.2.0-alpha.12";

/** One of the runner's checks, as its `checks.json` has it, and the scenario that made it. */
export interface OfficialCheck {
  scenario: string;
  id: string;
  status: "SUCCESS" | "FAILURE" | "WARNING" | "SKIPPED" | "INFO";
  errorMessage?: string;
  details?: Record<string, unknown>;
}

/**
 * Runs `conformance server ...` or `conformance client ...` to its end. Gives its exit status, its output and every
 * check that it made. A run that made none fails: the runner exits 0 where it skips a scenario.
 */
export async function officialRunner(args: string[], options: RunOptions = {}) {
  const entry = join(await npm("conformance", `${PACKAGE}@${VERSION}`), PACKAGE, "dist/index.js");
  const deno = [Deno.execPath(), "run", "-A", "--quiet", "--no-lock", "--no-config", "--node-modules-dir=manual"];
  using results = folder();
  const result = await run([...deno, entry, ...args, "--output-dir", results.path], {
    cwd: results.path,
    timeoutMs: 600_000,
    ...options,
  });
  const files = readdirSync(results.path, { recursive: true, encoding: "utf8" })
    .filter((path) => basename(path) === "checks.json").sort();
  const checks: OfficialCheck[] = files.flatMap((path) => {
    const scenario = dirname(path).replace(/-\d{4}-\d\d-\d\dT[^/]*$/, "")
      .replace(args[0] === "server" ? /^server-/ : /^$/, "");
    return JSON.parse(results.read(path)).map((check: OfficialCheck) => ({ ...check, scenario }));
  });
  if (checks.length === 0) throw new Error(`the official runner made no check:\n${result.text.slice(-4000)}`);
  return { ...result, checks };
}
