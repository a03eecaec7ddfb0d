import assert from "node:assert/strict";
import { createFailure, EXIT } from "../../base/errors.ts";
import { explainOpenFileLimit } from "./open_files.ts";

Deno.test("the system's error code says that descriptors ran out, and a message does not", () => {
  const explained = (message: string, systemCode: string) =>
    explainOpenFileLimit(createFailure(EXIT.unreachable, message, { code: "not_started", systemCode })).code;
  assert.equal(explained("cannot start a", "EMFILE"), "out_of_file_descriptors");
  assert.equal(explained("cannot start EMFILE: no such command", "ENOENT"), "not_started");
});
