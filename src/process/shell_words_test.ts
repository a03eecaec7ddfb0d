import assert from "node:assert/strict";
import { shellWords } from "./shell_words.ts";

Deno.test("quotes and escapes are read as a shell reads them, and a Windows path stays whole", () => {
  assert.deepEqual(shellWords(String.raw` node C:\tools\server.js `), ["node", String.raw`C:\tools\server.js`]);
  assert.deepEqual(shellWords(String.raw`a\ b "c\"d" e'f'"g" ''`), ["a b", 'c"d', "efg", ""]);
  assert.deepEqual(shellWords("http://h/?a=1&b=2 $HOME #x"), ["http://h/?a=1&b=2", "$HOME", "#x"]);
  assert.throws(() => shellWords("a 'b"), /not closed/);
});
