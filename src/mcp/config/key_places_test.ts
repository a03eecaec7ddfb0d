import assert from "node:assert/strict";
import { createKeyLocator } from "./key_places.ts";

function linesIn(path: string, lines: string[], ...places: string[]) {
  const locate = createKeyLocator({ path, text: lines.join("\r\n") });
  return places.map((place) => locate(place.split("/")).line);
}

Deno.test("a key of JSON is found by its path, past comments and equal keys elsewhere", () => {
  const lines = [
    '{ // "a": {',
    '  "other": {"a": [], "b": {}},',
    '  "servers": {',
    '    "b": {"args": ["a", {"a": 1},',
    '      "x",],},',
    '    "\\u0061": {',
    '      "env": {"K": "}"}}}}',
  ];
  const places = ["servers/a", "servers/a/env/K", "servers/b/args/2", "servers/b/none", "none"];
  assert.deepEqual(linesIn("c.json", lines, ...places), [6, 7, 5, 4, 1]);
});

Deno.test("a key of TOML is found in a table's name, a dotted key, or as the start of an inline table", () => {
  const lines = [
    "# [mcp_servers.a]",
    "[mcp_servers.a]",
    'env.K = "v"',
    '[ mcp_servers . "b.c" ]',
    "[mcp_servers]",
    'd = { command = "x" }',
  ];
  const places = ["mcp_servers/a", "mcp_servers/a/env/K", "mcp_servers/b.c", "mcp_servers/d/command"];
  assert.deepEqual(linesIn("c.toml", lines, ...places), [2, 3, 4, 6]);
});
