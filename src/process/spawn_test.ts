import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { findOnWindows } from "./spawn.ts";

Deno.test("on Windows a command comes from PATH and PATHEXT, and from the working folder only by a path", () => {
  const root = mkdtempSync(join(tmpdir(), "ocarina-"));
  const at = (path: string) => join(root, path);
  try {
    for (const file of ["node js/npx", "node js/npx.CMD", "uv/uvx.EXE", "app/npx.CMD", "app/local.BAT"]) {
      mkdirSync(dirname(at(file)), { recursive: true });
      writeFileSync(at(file), "");
    }
    const env = { Path: `${at("uv")};;"${at("node js")}"`, PATHEXT: ".EXE;.BAT;.CMD" };
    const find = (command: string) => findOnWindows(command, env, at("app"));
    assert.equal(find("uvx"), at("uv/uvx.EXE"));
    assert.equal(find("npx"), at("node js/npx.CMD"));
    assert.equal(find("npx.CMD"), at("node js/npx.CMD"));
    assert.equal(find("./local"), at("app/local.BAT"));
    assert.equal(find("local"), undefined);
    assert.equal(find("missing"), undefined);
  } finally {
    rmSync(root, { recursive: true });
  }
});
