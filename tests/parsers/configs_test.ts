/** Whatever an editor's config holds, it is read, audited and locked, or refused with a usage error. */
import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { stringify as tomlText } from "smol-toml";
import { inspectEntries } from "../../src/features/audit/config/entries.ts";
import { unpinnedPackages } from "../../src/features/audit/config/packages.ts";
import { ChosenConfig } from "../../src/mcp/config/chosen_config.ts";
import { entryDigest } from "../../src/mcp/config/entry_digest.ts";
import { createKeyLocator } from "../../src/mcp/config/key_places.ts";
import { shellWords } from "../../src/process/shell_words.ts";
import { damaged, damages } from "../support/damage.ts";
import { fuzz } from "../support/fuzz.ts";
import { folder } from "../support/ocarina.ts";
import { memoryHost } from "../support/results.ts";
import { textOfPieces, unlessRefused } from "./support.ts";

const PROGRAM = { command: "npx", args: ["-y", "shop", "--token", "${input:key}"], env: { API_KEY: "${A:-b}" } };
const REMOTE = { url: "http://127.0.0.1:1/", headers: { A: "b" }, auth: { client_id: "c", scope: "d" } };
const CODEX = { url: "http://127.0.0.1:1/", env_http_headers: { A: "HOME" }, startup_timeout_sec: 5 };

const CONFIGS: [file: string, content: object][] = [
  [".vscode/mcp.json", { inputs: [{ id: "key", password: true, default: "k" }], servers: { a: PROGRAM, b: REMOTE } }],
  [".cursor/mcp.json", { mcpServers: { a: { command: "npx -y 'a shop'", envFile: "none.env", disabled: false } } }],
  [".gemini/settings.json", { mcp: { allowed: ["a"], excluded: ["b"] }, mcpServers: { a: { httpUrl: "$HOME" } } }],
  ["opencode.json", { mcp: { a: { type: "local", command: ["uvx", "shop"], environment: { A: "{env:HOME}" } } } }],
  ["codex.json", { mcp_servers: { a: { ...CODEX, bearer_token_env_var: "HOME", startup_timeout_ms: 5 } } }],
  ["zed.json", { context_servers: { a: { command: { path: "sh", args: ["-c", "npx shop"] } } } }],
  ["cline.json", { mcpServers: { a: { transport: { type: "sse", ...REMOTE } } } }],
  ["manifest.json", { name: "a", server: { mcp_config: PROGRAM }, user_config: { key: { default: "${HOME}" } } }],
  [".claude-plugin/plugin.json", { mcpServers: ["./none.json"], userConfig: { key: { sensitive: true } } }],
];

/** Does all that `audit --config` and `lock --config` do before they start a server. */
function useConfig(path: string): void {
  const { host } = memoryHost({ env: { HOME: "/home/me" } });
  const config = unlessRefused(() => new ChosenConfig(path, host));
  if (!config) return;
  unlessRefused(() => config.assertUsableAsWhole());
  for (const server of config.servers) {
    unlessRefused(() => server.spec());
    assert.match(entryDigest(server.fields), /^sha256:[\da-f]{64}$/);
  }
  for (const { at } of inspectEntries(config.servers)) assert.ok(at!.line >= 1);
}

Deno.test("a damaged config of any editor", async () => {
  using dir = folder();
  await fc.assert(
    fc.property(fc.constantFrom(...CONFIGS), damages, ([file, content], changes) => {
      dir.write(file, damaged(content, changes));
      useConfig(join(dir.path, file));
    }),
    fuzz(400),
  );
});

Deno.test("an object with the key toString may stand where a text or a number belongs", () => {
  const odd = { toString: 1 };
  const servers = { a: { command: "a", args: [odd, "b"], startup_timeout_sec: odd } };
  using dir = folder({ "c.json": JSON.stringify({ inputs: [{ id: odd }], servers }) });
  useConfig(join(dir.path, "c.json"));
});

Deno.test("a config that nests beyond the limit is refused", () => {
  using dir = folder({ "c.json": `{"mcpServers": {"a": {"args": ${"[".repeat(20_000)}${"]".repeat(20_000)}}}}` });
  const read = () => new ChosenConfig(join(dir.path, "c.json"), memoryHost().host);
  assert.throws(read, /c\.json nests deeper than the limit of 1000 levels/);
});

Deno.test("an entry with thousands of variables that are never closed is audited", () => {
  const fields = { command: "a", args: ["${a:-".repeat(8000)] };
  assert.deepEqual(inspectEntries([{ name: "a", fields }]), []);
});

Deno.test("any text where a config may have variables", async () => {
  using dir = folder();
  const pieces = ["${", "}", "{", "$", ":-", "env:", "input:", "user_config.", "key", "HOME", "__proto__", "toString"];
  const files = fc.constantFrom(...CONFIGS.map(([file]) => file));
  await fc.assert(
    fc.property(files, textOfPieces([...pieces, "~", " ", "'", "--token=", "/"]), (file, text) => {
      const program = { command: text, args: [text], env: { API_KEY: text }, cwd: text };
      const mcpServers = { program, remote: { url: text, headers: { Authorization: text } } };
      dir.write(file, JSON.stringify({ inputs: [{ id: "key", default: text }], mcpServers }));
      useConfig(join(dir.path, file));
    }),
    fuzz(200),
  );
});

Deno.test("any text as a config in TOML", async () => {
  using dir = folder();
  const lines = ["[mcp_servers.a]\n", "[[mcp_servers.b]]\n", "command = ", "args = ", "env.API_KEY = ", "url = "];
  const values = ['"npx"\n', "['a', 1]\n", "{toString = 1}\n", "1979-05-27\n", "nan\n", "99999999999999999999\n"];
  const line = fc.tuple(fc.constantFrom(...lines), fc.constantFrom(...values)).map(([start, value]) =>
    start.startsWith("[") ? start : start + value
  );
  await fc.assert(
    fc.property(fc.array(line, { maxLength: 4 }), textOfPieces([..."[]\"'.=#\n"], 1), (parts, end) => {
      dir.write("config.toml", lines[0] + parts.join("") + end);
      useConfig(join(dir.path, "config.toml"));
    }),
    fuzz(200),
  );
});

Deno.test("a server of any name is found on its own line, in JSON and in TOML", async () => {
  const names = fc.uniqueArray(textOfPieces([..."ab.-_ \"'\\[]{},:#=/é"], 4), { minLength: 1, maxLength: 4 });
  const writers = { "c.json": (value) => JSON.stringify(value, null, 1), "c.toml": tomlText };
  await fc.assert(
    fc.property(names, fc.constantFrom(...Object.entries(writers)), (names, [path, write]) => {
      const text = write({ servers: Object.fromEntries(names.map((name, index) => [name, { command: `c${index}` }])) });
      const locate = createKeyLocator({ path, text });
      for (const [index, name] of names.entries()) {
        const { line } = locate(["servers", name, "command"]);
        assert.match(text.split("\n")[line - 1], new RegExp(`"c${index}"`));
      }
    }),
    fuzz(200),
  );
});

Deno.test("words in either kind of quotes come back, and any other line is split or refused", async () => {
  const word = textOfPieces([..."a '\"\\$`\n\t"], 5);
  const inSingle = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;
  const inDouble = (text: string) => `"${text.replace(/["\\$`]/g, "\\$&")}"`;
  await fc.assert(
    fc.property(fc.array(word, { maxLength: 4 }), fc.constantFrom(inSingle, inDouble), (words, quote) => {
      assert.deepEqual(shellWords(words.map(quote).join(" ")), words);
      unlessRefused(() => shellWords(words.join(" ")));
    }),
    fuzz(300),
  );
});

Deno.test("a package that is called unpinned stands in the command line", async () => {
  const launchers = ["npx", "uvx", "docker run", "go run", "deno run", "npm exec", "cmd /c npx.cmd"];
  const word = textOfPieces(["-", "--", "-p", "--from", "=", "@", "shop", "1.2.3", "npm:", ":", "/"], 3);
  await fc.assert(
    fc.property(fc.constantFrom(...launchers), fc.array(word, { maxLength: 5 }), (launcher, words) => {
      for (const name of unpinnedPackages([...launcher.split(" "), ...words])) {
        assert.ok(name !== "" && words.some((each) => each.endsWith(name)));
      }
    }),
    fuzz(300),
  );
});
