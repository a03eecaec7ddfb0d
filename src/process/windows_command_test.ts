import assert from "node:assert/strict";
import { windowsCommand } from "./windows_command.ts";

const FILES = [
  "C:\\Program Files\\node\\npx",
  "C:\\Program Files\\node\\npx.CMD",
  "C:\\uv\\uvx.EXE",
  "D:\\app\\bin\\go.bat",
];
const ENV = { Path: 'C:\\uv;"C:\\Program Files\\node"', PATHEXT: ".EXE;.BAT;.CMD" };
const command = (...argv: string[]) => windowsCommand(argv, ENV, "D:\\app", (path) => FILES.includes(path));

Deno.test("a program is found through PATH and PATHEXT, and started without a shell", () => {
  assert.deepEqual(command("uvx", "a & b"), { argv: ["C:\\uv\\uvx.EXE", "a & b"], verbatim: false });
  assert.deepEqual(command("missing").argv, ["missing"]);
});

Deno.test("a batch file goes through cmd.exe, with nothing left for it to interpret", () => {
  const line = String.raw`"C:\Program^ Files\node\npx.CMD ^^^"a^^^&^^^%B^^^%^^^" ^^^"\^^^"c\\^^^""`;
  assert.deepEqual(command("npx", "a&%B%", '"c\\'), { argv: ["cmd.exe", "/d", "/s", "/c", line], verbatim: true });
  assert.equal(command("bin/go.bat").argv[4], '"D:\\app\\bin\\go.bat"');
  assert.throws(() => command("npx", "a\nb"), /line break/);
});
