import assert from "node:assert/strict";
import { nearMissOf } from "./near_miss.ts";

Deno.test("a slip of the hand is a near miss, and another verb is none", () => {
  const listed = new Map(
    ["get_issue_comments", "update_issue", "ls", "lock", "cacheGet", "find_v2"].map((name) => [name, {}]),
  );
  const meant = (name: string) =>
    nearMissOf("tool", name, {}, listed, () => ({ propertyNames: [], required: [] }))?.meant;
  for (const name of ["get_issue_comment", "getIssueComments", "gte_issue_comments", "get_isue_comments"]) {
    assert.equal(meant(name), "get_issue_comments");
  }
  const others = ["add_issue_comments", "set_issue_comments", "create_issue", "rm", "unlock", "cacheSet", "find_v1"];
  for (const name of [...others, "ls"]) assert.equal(meant(name), undefined, name);
});
