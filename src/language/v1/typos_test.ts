import assert from "node:assert/strict";
import { findMistypedArgument, findTypo } from "./typos.ts";

Deno.test("two swapped or missing letters are a typo, and another verb is none", () => {
  const listed = ["get_issue_comments", "update_issue", "ls", "lock", "cacheGet", "find_v2"];
  const intended = (name: string) =>
    findTypo({ kind: "tool", name, args: [] }, listed, () => ({ propertyNames: [], required: [] }))?.intended;
  for (const name of ["get_issue_comment", "getIssueComments", "gte_issue_comments", "get_isue_comments"]) {
    assert.equal(intended(name), "get_issue_comments");
  }
  assert.equal(intended("cache_get"), "cacheGet");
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
  for (const name of [...others, "ls"]) assert.equal(intended(name), undefined, name);
});

Deno.test("a name is no typo for a tool that takes none of its arguments", () => {
  const intended = (args) =>
    findTypo({ kind: "tool", name: "sya", args }, ["say"], () => ({ propertyNames: ["text"], required: [] }))?.intended;
  assert.deepEqual([intended(["text"]), intended(["sum"])], ["say", undefined]);
});

Deno.test("only an unknown argument is a typo for a required one, and only for one that is missing", () => {
  const signature = { propertyNames: ["text", "next"], required: ["text"] };
  assert.deepEqual(findMistypedArgument(signature, ["txet"]), { intended: "text", given: "txet" });
  assert.equal(findMistypedArgument(signature, ["next"]), undefined);
  assert.equal(findMistypedArgument(signature, ["text", "txet"]), undefined);
});
