import assert from "node:assert/strict";
import { assertExit, fixture, folder } from "../support/ocarina.ts";
import { fuzz, only } from "./support.ts";

const PLAYLIST = fixture("fuzz/playlist.ts");

const PLANTED: Record<string, [finding: string, tool: string, ...otherTools: string[]]> = {
  "always-included": ["argument-ignored", "list_songs"],
  "never-included": ["argument-ignored", "list_songs", "archive_song"],
  "unsorted": ["argument-ignored", "list_songs"],
  "one-direction": ["argument-ignored", "list_songs"],
  "no-cursor": ["option-fails", "list_songs"],
  "any-cursor": ["invalid-accepted", "list_songs"],
  "needs-token": ["exception", "get_song"],
  "escaped": ["garbled", "add_song"],
  "zero-dropped": ["write-lost", "adjust_song"],
  "no-effect": ["write-lost", "star_song"],
  "silent-update": ["no-notification", "adjust_song"],
};

for (const [BUG, [id, tool, ...otherTools]] of Object.entries(PLANTED)) {
  Deno.test(`fuzz finds the bug "${BUG}" as ${id}, with a rondo that is red only with it`, async () => {
    using dir = folder();
    const tools = only(tool, ...otherTools, "list_songs", "get_song");
    const flags = ["--allow-writes", "--save", "found", "--calls", "500", ...tools];
    const { findings } = await fuzz(dir, flags, { BUG }, PLAYLIST);
    assert.deepEqual(findings.map((each) => [each.id, each.tool, each.reproduced]), [[id, tool, true]]);
    assertExit(await dir.ocarina(["play", findings[0].rondo], { env: { BUG } }), 1);
    assertExit(await dir.ocarina(["play", "--strict", findings[0].rondo]), 0);
  });
}

Deno.test("the playlist without a bug gets no finding", async () => {
  using dir = folder();
  const { findings, tools } = await fuzz(dir, ["--allow-writes", "--calls", "3000"], {}, PLAYLIST);
  assert.deepEqual(findings, []);
  assert.deepEqual(tools.filter(({ accepted }) => accepted === 0), []);
});
