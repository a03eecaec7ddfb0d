/** Plays the rondos of docs/guides/bugs-between-calls.md on the tasks server, with each bug and without it. */
import assert from "node:assert/strict";
import { rondoForBug } from "../support/manual.ts";
import { assertExit, folder } from "../support/ocarina.ts";
import { overHttp, REVISIONS } from "./support.ts";

async function play(heading: string, revision: string, ...bugs: string[]) {
  const rondo = rondoForBug(heading);
  const fields = Object.entries(overHttp(revision, ...bugs)).map(([key, value]) =>
    `  ${key}: ${JSON.stringify(value)}`
  );
  using dir = folder({ "r.yaml": rondo.replace(/^server:\s+\{?url.*/m, ["server:", ...fields].join("\n")) });
  return await dir.ocarina(["play", "r.yaml", "--strict"]);
}

const BUGS = [
  ["A task that never ends", "swallows-errors", /status was still working/],
  ["A long call that never becomes a task", "never-a-task", /answered without a task/],
  ["Work that goes on after it was cancelled", "ignores-cancel", /until was still false/],
  ["A login that is not remembered", "forgets-login", /waiting for the login/],
  ["An app that no host is offered", "misreads-extension", /a table/],
] as const;

for (const [heading, bug, message] of BUGS) {
  for (const revision of REVISIONS) {
    Deno.test(`${heading}, in ${revision}`, async () => {
      const [green, red] = await Promise.all([play(heading, revision), play(heading, revision, bug)]);
      assertExit(green, 0);
      assertExit(red, 1);
      assert.match(red.stdout, message);
    });
  }
}
