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
  "no-effect": ["write-lost", "star_song", "add_song"],
  "no-undo": ["write-lost", "unstar_song", "star_song", "add_song"],
  "silent-update": ["no-notification", "adjust_song"],
  "first-value": ["wrong-filter", "list_songs"],
  "one-filter": ["wrong-filter", "list_songs"],
  "no-wildcard": ["wrong-filter", "search_songs", "add_song"],
  "listed-twice": ["duplicate", "list_songs"],
  "list-differs": ["reads-differ", "list_songs"],
  "listed-unknown": ["id-refused", "get_song"],
  "endless": ["paging", "list_songs"],
  "drops-out": ["write-lost", "update_song"],
  "unindexed": ["write-lost", "update_song", "add_song", "search_songs"],
  "unlisted": ["write-lost", "add_wish", "list_wishes"],
  "needs-option": ["wrong-default", "adjust_song"],
  "asks-again": ["valid-refused", "adjust_song"],
  "miscounted": ["wrong-total", "get_playlist", "add_wish", "list_wishes"],
  "described-value": ["option-fails", "set_repeat"],
  "empty-criterion": ["invalid-accepted", "mute_songs"],
  "phantom": ["valid-refused", "mute_songs"],
  "first-page-only": ["id-refused", "add_wish"],
  "cut-short": ["cut-short", "list_wishes", "add_wish"],
  "own-title": ["round-trip", "update_song"],
  "wrong-hint": ["wrong-hint", "delete_song"],
  "error-output": ["error-output", "get_song"],
};

for (const [BUG, [id, tool, ...otherTools]] of Object.entries(PLANTED)) {
  Deno.test(`fuzz finds the bug "${BUG}" as ${id}, with a rondo that is red only with it`, async () => {
    using dir = folder();
    const tools = only(tool, ...otherTools, "list_songs", "get_song");
    const flags = ["--allow-writes", "--save", "found", "--calls", "700", ...tools];
    const { findings } = await fuzz(dir, flags, { BUG }, PLAYLIST);
    const finding = findings.find((each) => each.id === id && each.tool === tool && each.reproduced);
    assert.ok(finding, JSON.stringify(findings));
    assertExit(await dir.ocarina(["play", finding.rondo], { env: { BUG } }), 1);
    assertExit(await dir.ocarina(["play", "--strict", finding.rondo]), 0);
  });
}

Deno.test("the playlist without a bug gets no finding", async () => {
  using dir = folder();
  const { findings, tools } = await fuzz(dir, ["--allow-writes", "--calls", "3000"], {}, PLAYLIST);
  assert.deepEqual(findings, []);
  assert.deepEqual(tools.filter(({ accepted }) => accepted === 0), []);
});
