import assert from "node:assert/strict";
import { skeletonOf } from "./names.ts";

Deno.test("names look alike by case, separators and the shapes of letters, and not by one letter more or less", () => {
  for (const name of ["readFile", "read-file", "READ_FILE", "re\u0430d_file", "read_fi1e", "read_fiIe", "réad_file"]) {
    assert.equal(skeletonOf(name), skeletonOf("read_file"), name);
  }
  assert.equal(skeletonOf("send_rnail"), skeletonOf("send_mail"));
  for (const name of ["read_files", "read_fill", "reed_file"]) {
    assert.notEqual(skeletonOf(name), skeletonOf("read_file"));
  }
});
