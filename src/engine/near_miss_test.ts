import assert from "node:assert/strict";
import { misspeltArgument, nearMissOf } from "./near_miss.ts";

Deno.test("a slip of the hand is a near miss, and another verb is none", () => {
  const listed = new Map(
    ["get_issue_comments", "update_issue", "ls", "lock", "cacheGet", "find_v2"].map((name) => [name, {}]),
  );
  const meant = (name: string) =>
    nearMissOf("tool", name, {}, listed, () => ({ propertyNames: [], required: [] }))?.meant;
  for (const name of ["get_issue_comment", "getIssueComments", "gte_issue_comments", "get_isue_comments"]) {
    assert.equal(meant(name), "get_issue_comments");
  }
  assert.equal(meant("cache_get"), "cacheGet");
  const others = [
    "add_issue_comments",
    "set_issue_comments",
    "create_issue",
    "rm",
    "get_issue_comrades",
    "unlock",
    "cacheSet",
    "find_v1",
  ];
  for (const name of [...others, "ls"]) assert.equal(meant(name), undefined, name);
});

Deno.test("a name is no near miss of a tool that takes none of its arguments", () => {
  const meant = (args) =>
    nearMissOf("tool", "sya", args, new Map([["say", {}]]), () => ({ propertyNames: ["text"], required: [] }))?.meant;
  assert.deepEqual([meant({ text: 1 }), meant({ sum: 1 })], ["say", undefined]);
});

Deno.test("only an unknown argument misspells a required one, and only one that is missing", () => {
  const signature = { propertyNames: ["text", "next"], required: ["text"] };
  assert.deepEqual(misspeltArgument(signature, { txet: 1 }), { meant: "text", given: "txet" });
  assert.equal(misspeltArgument(signature, { next: 1 }), undefined);
  assert.equal(misspeltArgument(signature, { text: 1, txet: 1 }), undefined);
});
