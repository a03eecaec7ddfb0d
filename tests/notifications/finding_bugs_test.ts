/** Plays the rondos of docs/guides/bugs-between-calls.md on the official SDK, with each bug and without it. */
import assert from "node:assert/strict";
import { rondoForBug } from "../support/manual.ts";
import { assertExit, fixture, folder, freePort, serverBlock, start } from "../support/ocarina.ts";

const [SESSIONS, STATELESS] = ["2025-11-25", "2026-07-28"];

async function play(rondo: string, revision: string) {
  using dir = folder({ "r.yaml": rondo });
  return await dir.ocarina(["play", "r.yaml", "--strict", "--protocol", revision]);
}

async function playOverHttp(rondo: string, revision: string, bug = "") {
  const port = freePort();
  const server = start(fixture("notifications/server.ts", `${port}`, bug));
  try {
    await server.seen(/Listening/);
    return await play(rondo.replaceAll("8080", `${port}`), revision);
  } finally {
    server.child.kill("SIGKILL");
    await server.done;
  }
}

/** Under 2026-07-28 the SDK keeps the subscriptions itself, so a server on it cannot have a bug in them. */
const BUGS = [
  ["An update that is never announced", { [SESSIONS]: "silent-update", [STATELESS]: "silent-update" }, /sent no not/],
  [
    "An update that goes to the wrong client",
    { [SESSIONS]: "tells-everyone", [STATELESS]: "announces-all" },
    /"bob" sent/,
  ],
  ["Updates that go on after unsubscribing", { [SESSIONS]: "keeps-subscription" }, /sent notifications\/resources/],
  ["A new tool that is never announced", { [SESSIONS]: "silent-tool", [STATELESS]: "silent-tool" }, /sent no not/],
] as const;

for (const [heading, bugs, message] of BUGS) {
  for (const revision of [SESSIONS, STATELESS]) {
    Deno.test(`${heading}, in ${revision}`, async () => {
      const rondo = rondoForBug(heading);
      assertExit(await playOverHttp(rondo, revision), 0);
      if (/^server:/m.test(rondo)) {
        const server = `server: ${serverBlock(fixture("notifications/server.ts", "stdio"))}`;
        assertExit(await play(rondo.replace(/^server:.*/m, server), revision), 0);
      }
      if (!bugs[revision]) return;
      const red = await playOverHttp(rondo, revision, bugs[revision]);
      assertExit(red, 1);
      assert.match(red.stdout, message);
    });
  }
}
