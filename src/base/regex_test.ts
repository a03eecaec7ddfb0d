import assert from "node:assert/strict";
import { loadRegex } from "./regex.ts";

const regex = await loadRegex();

Deno.test("patterns are RE2's, and are found anywhere", () => {
  assert.equal(regex("(?is)A.b").test("xa\nBx"), true);
  assert.equal(regex("^b$").test("a\nb"), false);
  assert.equal(regex("^(a+)+$").test("a".repeat(100) + "!"), false);
  assert.throws(() => regex("a(?=b)"), /bad regular expression "a\(\?=b\)"/);
});

Deno.test("firstGroup distinguishes an empty group from one that did not match", () => {
  assert.equal(regex("(?:x)(?P<id>\\d+)(y)").groups, 2);
  assert.equal(regex("#(?P<id>\\d+)").firstGroup("😀 #12 #13"), "12");
  assert.equal(regex("a(b*)").firstGroup("a"), "");
  assert.equal(regex("a(b)?").firstGroup("a"), undefined);
  assert.equal(regex("(b)").firstGroup("a"), undefined);
});

Deno.test("replaceAll writes its text as it is", () => {
  assert.equal(regex("(\\d+)").replaceAll("a1 😀22", "$1\\"), "a$1\\ 😀$1\\");
});
