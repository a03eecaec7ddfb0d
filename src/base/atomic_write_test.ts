import assert from "node:assert/strict";
import { readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { failureOf } from "../../tests/support/failure_of.ts";
import { folder } from "../../tests/support/ocarina.ts";
import { writeAtomically } from "./atomic_write.ts";

Deno.test("a file is replaced whole, through its link and with its mode, or not at all", () => {
  using dir = folder();
  const [file, link] = [join(dir.path, "new/file"), join(dir.path, "link")];
  writeAtomically(file, "old", { mode: 0o600 });
  symlinkSync(file, link);
  writeAtomically(link, ["a", "é"]);
  function* broken() {
    yield "half";
    throw Object.assign(new Error(), { code: "ENOSPC" });
  }
  assert.match(failureOf(() => writeAtomically(file, broken())), /^2 cannot write .*the disk is full/);
  assert.match(failureOf(() => writeAtomically(file, "x", { exclusive: true })), /exists already/);
  assert.match(failureOf(() => writeAtomically(dir.path, "x")), /it is a folder/);
  assert.deepEqual([dir.read("new/file"), statSync(file).mode & 0o777], ["aé", 0o600]);
  assert.deepEqual(readdirSync(join(dir.path, "new")), ["file"]);
});
