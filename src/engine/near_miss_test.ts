import assert from "node:assert/strict";
import { nearMissOf } from "./near_miss.ts";

Deno.test("a slip of the hand is a near miss, and another verb is none", () => {
  const listed = new Map(["get_issue_comments", "update_issue", "ls"].map((name) => [name, {}]));
  const meant = (name: string) =>
    nearMissOf("tool", name, {}, listed, () => ({ propertyNames: [], required: [] }))?.meant;
  for (const name of ["get_issue_comment", "getIssueComments", "gte_issue_comments", "get_isue_comments"]) {
    assert.equal(meant(name), "get_issue_comments");
  }
  for (const name of ["add_issue_comments", "create_issue", "rm", "ls"]) assert.equal(meant(name), undefined);
});
