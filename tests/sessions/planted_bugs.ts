/** Plays the rondos of docs/guides/bugs-between-calls.md on a server of notes, with each bug and without it. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { rondoForBug } from "../support/manual.ts";
import { assertExit, folder, ROOT } from "../support/ocarina.ts";

const BUGS = [
  { title: "One user's data shown to another", bug: "shared_notes", says: /FAIL .*list_notes[^]*my diary/ },
  { title: "A server that asks for no token", bug: "no_auth", says: /expected HTTP 401, but the call succeeded/ },
  { title: "Data that is lost at a restart", bug: "unsaved", says: /FAIL .*list_notes[^]*buy milk/ },
  { title: "An API's error that passes for a result", bug: "hides_outage", says: /expected isError/ },
];

/** `server` gives the command line that takes the place of `node server.js`. */
export function testPlantedBugs(label: string, server: () => Promise<string[]>) {
  for (const { title, bug, says } of BUGS) {
    Deno.test(`${title}, ${label}`, async () => {
      const [command, ...args] = await server();
      const rondo = rondoForBug(title)
        .replace("command: node, args: [server.js]", JSON.stringify({ command, args }).slice(1, -1))
        .replace("stub.js", JSON.stringify(join(ROOT, "fixtures/sessions/api.mjs")));
      using dir = folder({ "r.yaml": rondo });
      const words = ["play", "r.yaml", "--protocol", "2025-11-25", "--protocol", "2026-07-28"];
      assertExit(await dir.ocarina(words), 0);
      const red = await dir.ocarina(words, { env: { BUG: bug } });
      assertExit(red, 1);
      assert.match(red.stdout, says);
      assert.match(red.stdout, /, 2 failed/);
    });
  }
}
