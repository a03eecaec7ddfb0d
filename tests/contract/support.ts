/** A folder with a server whose lists a test can change. */
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { assertExit, fixture, folder, ROOT, serverBlock } from "../support/ocarina.ts";

export const SERVER = fixture("contract/server.ts", "catalog.json");

export const LIBRARY = readFileSync(join(ROOT, "fixtures/contract/library.json"), "utf8");

/** A rondo on that server. */
export const rondo = (steps: string, head = "") => `server: ${serverBlock(SERVER)}\n${head}rondo:\n${steps}\n`;

export function library(files: Record<string, string | Uint8Array> = {}) {
  const dir = folder({ "catalog.json": LIBRARY, "r.yaml": rondo("  - list: tools"), ...files });
  return {
    ...dir,
    /** Serves the library with some changes. */
    // deno-lint-ignore no-explicit-any
    change(edit: (catalog: any) => void) {
      const catalog = JSON.parse(LIBRARY);
      edit(catalog);
      dir.write("catalog.json", JSON.stringify(catalog).replace("9223372036854776000", "9223372036854775807"));
    },
    /** The tools that were called. */
    calls: () =>
      existsSync(join(dir.path, "catalog.json.calls")) ? dir.read("catalog.json.calls").trim().split("\n") : [],
    /** Runs Ocarina, and fails unless it ends with `code`. */
    async expect(code: number, args: string[], env?: Record<string, string | undefined>) {
      const result = await dir.ocarina(args, { env });
      assertExit(result, code);
      return result;
    },
  };
}

/** Takes a real server from `init` to `lock --check`, and gives the rondo that `init` wrote. */
export async function firstMinute(server: string[]) {
  using dir = folder();
  const pass = async (...args: string[]) => {
    const result = await dir.ocarina(args);
    assertExit(result, 0);
    return result.stdout;
  };
  await pass("init", ...server);
  assert.match(await pass("validate", "--strict", "rondo.yaml"), / 0 errors, 0 warnings/);
  const played = await pass("play", "--safe", "rondo.yaml");
  assert.match(played, /\d+ passed, 0 failed/);
  assert.doesNotMatch(played, /no check/);
  await pass("lock", "rondo.yaml");
  assert.match(await pass("lock", "--check", "rondo.yaml"), /^no drift: [1-9]\d* tools?\b[^;]*$/);
  await pass("lock", "rondo.yaml", "--out", "second.lock");
  assert.equal(dir.read("second.lock"), dir.read("rondo.yaml.lock"));
  const page = await pass("docs", ...server);
  for (const tool of Object.keys(JSON.parse(dir.read("second.lock")).servers.default)) {
    assert.ok(page.includes(`\n### ${tool}\n`), `the reference lacks ${tool}`);
  }
  return dir.read("rondo.yaml");
}

/** A config's entry for a server with the lists of that file. */
export function entry(catalog = "catalog.json", more = {}) {
  const [command, ...args] = SERVER.with(-1, catalog);
  return { command, args, ...more };
}

/** A config with each server on a line of its own, from line 2 on. */
export function configText(servers: Record<string, unknown>) {
  const lines = Object.entries(servers).map(([name, fields]) => `  "${name}": ${JSON.stringify(fields)}`);
  return `{"mcpServers": {\n${lines.join(",\n")}\n}}\n`;
}

export const NOTES = JSON.stringify({ tools: [{ name: "add_note", inputSchema: { type: "object" } }] });
