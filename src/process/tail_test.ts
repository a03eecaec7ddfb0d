import assert from "node:assert/strict";
import { Redactor } from "../secrets/redactor.ts";
import { Tail } from "./tail.ts";

Deno.test("no part of a secret is shown, wherever chunks and cuts fall", () => {
  const redactor = new Redactor();
  redactor.add("QRSTUVWXYZ", "the token");
  for (let size = 1000; size < 1011; size++) {
    const tail = new Tail(), bytes = Buffer.from("QRSTUVWXYZ.".repeat(30_000));
    for (let at = 0; at < bytes.length; at += size) tail.push(bytes.subarray(at, at + size));
    assert.match(tail.text(redactor), /^[….*]+$/);
  }
});
