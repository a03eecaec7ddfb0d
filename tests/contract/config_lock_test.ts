import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { jsonFolder, serverOf, tool } from "../audit/support.ts";
import { assertExit, npmServer, OCARINA, start, until } from "../support/ocarina.ts";
import { configText, entry, library, NOTES } from "./support.ts";

const LOCK = ["lock", "--config", "c.json"];
const CHECK = [...LOCK, "--check"];
const EXACT = [...CHECK, "--exact"];
const SERVERS = { books: entry(), notes: entry("notes.json"), off: { command: "no-such-program", disabled: true } };

function configured(servers: Record<string, unknown> = SERVERS) {
  const dir = library({ "c.json": configText(servers), "notes.json": NOTES });
  return {
    ...dir,
    edit: (changed: Record<string, unknown>) => dir.write("c.json", configText({ ...SERVERS, ...changed })),
  };
}

Deno.test("a config's enabled servers are locked beside it, each with a section in every report", async () => {
  using dir = configured();
  assert.equal(
    (await dir.expect(0, LOCK)).stdout,
    "books: 2 tools, 1 prompt, 1 resource template\nnotes: 1 tool\noff: disabled\n\n" +
      "wrote c.json.lock: 3 tools, 1 prompt, 1 resource template of 2 servers\n",
  );
  assert.deepEqual(Object.keys(JSON.parse(dir.read("c.json.lock")).servers), ["books", "notes"]);
  assert.match((await dir.expect(0, EXACT)).stdout, /^no drift: 3 tools.* of 2 servers match c.json.lock$/m);
  dir.change(({ tools }) => tools.pop());
  const reports = ["json", "junit", "markdown", "html"].flatMap((format) => ["--report", `${format}=out.${format}`]);
  const { stdout } = await dir.expect(1, [...CHECK, ...reports]);
  assert.match(stdout, /^books: 1 breaking.*\n {2}tool lend_book\n {4}breaking +is gone\nnotes: no drift: 1 tool\n/);
  const { steps, changes } = JSON.parse(dir.read("out.json"));
  assert.deepEqual(steps.map(({ suite, status }) => `${suite} ${status}`), ["books failed", "notes ok", "off skipped"]);
  assert.deepEqual(changes.map(({ server, name }) => [server, name]), [["books", "lend_book"]]);
  assert.deepEqual(dir.read("out.junit").match(/(?<=<testsuite name=")\w+/g), ["books", "notes", "off"]);
  assert.match(dir.read("out.markdown"), /❌ books[^]*✅ notes/);
  assert.match(dir.read("out.html"), /books[^]*notes/);
  assert.deepEqual(dir.calls(), []);
});

Deno.test("a server that is removed or disabled breaks the lock, and one that is added or edited fails --exact", async () => {
  using dir = configured();
  await dir.expect(0, LOCK);
  dir.write("c.json", configText({ books: entry() }));
  assert.match((await dir.expect(1, [...CHECK, "--breaking"])).stdout, /breaking +is gone from the config/);
  dir.edit({ notes: entry("notes.json", { enabled: false }) });
  assert.match((await dir.expect(1, [...CHECK, "--breaking"])).stdout, /breaking +is disabled in the config/);
  dir.edit({ notes: entry() });
  assert.match((await dir.expect(1, CHECK)).stdout, /tool add_note\n +breaking/);
  for (
    const [changed, why] of [
      [{ more: entry() }, /is not in the lock, so nothing of it was checked/],
      [{ off: entry() }, /is not in the lock, so nothing of it was checked/],
      [{ more: entry("catalog.json", { disabled: true }) }, /entry: is not in the lock, and is disabled/],
      [{ notes: entry("notes.json", { env: { NODE_OPTIONS: "" } }) }, /entry: was edited in the config/],
    ]
  ) {
    dir.edit(changed);
    assert.match((await dir.expect(1, EXACT)).stdout, why);
  }
  const { stdout } = await dir.expect(0, CHECK);
  assert.match(stdout, /\n0 breaking changes, 0 compatible, 1 new, against .*\nwhat is new fails only with --exact\n$/);
});

Deno.test("a server that cannot start or list hides no other, and no lock is written without it", async () => {
  using dir = configured();
  await dir.expect(0, LOCK);
  const lock = dir.read("c.json.lock");
  dir.write("notes.json", NOTES.replace("add_note", "put_note"));
  dir.change((catalog) => Object.assign(catalog, { pageSize: 1, failAt: ["tools/list", 2] }));
  for (
    const [books, exit, why] of [
      [entry(), 1, /cannot be listed/],
      [{ command: "no-such-program" }, 3, /cannot start no-such-program/],
      [{ command: "${NO_SUCH_VARIABLE}" }, 2, /needs \$\{NO_SUCH_VARIABLE\}/],
    ]
  ) {
    dir.edit({ books });
    const { stdout, stderr } = await dir.expect(exit, CHECK);
    assert.match(stderr, why);
    assert.match(stderr, /--> c.json:2:3/);
    assert.match(stdout, /^books: could not be read\nnotes: 1 breaking[^]*^1 server could not be read; the others/m);
    assert.match((await dir.expect(exit, LOCK)).stdout, /^notes: 1 tool\n[^]*^no lock was written/m);
    assert.equal(dir.read("c.json.lock"), lock);
  }
});

Deno.test("an interruption writes no lock, and starts none of the servers that wait for their turn", async () => {
  const silent = (name: string) => ({ command: "sh", args: ["-c", `touch ${name}.started; cat >/dev/null`] });
  const names = [..."abcdefghi"];
  using dir = configured(Object.fromEntries(names.map((name) => [name, silent(name)])));
  const has = (file: string) => existsSync(join(dir.path, file));
  const running = start([...OCARINA, ...LOCK], { cwd: dir.path });
  await until(() => has("h.started"));
  running.child.kill("SIGINT");
  assertExit(await running.done, 130);
  assert.deepEqual([has("i.started"), has("c.json.lock")], [false, false]);
});

Deno.test("the secrets of a config reach neither the lock nor a report, and a new one is no drift", async () => {
  const secretsOf = (tag: string) => [`in-env-${tag}`, `in-flag-${tag}`, `in-url-${tag}`, `ghp_${tag.repeat(9)}`];
  using dir = configured();
  function plant(tag: string, more = {}) {
    const [inEnv, inFlag, inUrl, shaped] = secretsOf(tag);
    const books = entry("catalog.json", { env: { SHOP_TOKEN: inEnv, PAT: shaped } });
    books.args.push("--api-key", inFlag, `postgres://me:${inUrl}@db/shop`);
    dir.edit({ books, ...more });
    // Another server than the one that was given them shows them.
    dir.write("notes.json", JSON.stringify({ ...JSON.parse(NOTES), instructions: secretsOf(tag).join(" ") }));
  }
  plant("one");
  const written = await dir.expect(0, LOCK);
  plant("two");
  await dir.expect(0, EXACT);
  plant("two", { dies: { command: "sh", args: ["-c", 'echo "$@" >&2', "sh", "--token", "in-stderr-two"] } });
  dir.change((catalog) => catalog.instructions = secretsOf("two").join(" "));
  const failed = await dir.expect(3, [...CHECK, "--trace", "--report", "html=out.html", "--report", "json=out.json"]);
  const page = await dir.expect(3, ["docs", "--config", "c.json"]);
  const texts = [written.text, failed.text, page.text, ...["c.json.lock", "out.html", "out.json"].map(dir.read)];
  assert.match(failed.text, /--token \*\*\*/);
  for (const text of texts) assert.doesNotMatch(text, /in-\w+-(one|two)|ghp_/);
});

Deno.test("flags that need a rondo, a missing lock and writing over the config are exit 2", async () => {
  using dir = configured();
  const config = dir.read("c.json");
  for (
    const [flags, why] of [
      [["--check"], /there is no lock at c.json.lock/],
      [["-e", "a=b"], /is for a rondo/],
      [["--out", "c.json"], /is not a usable lock/],
      [["--report", "json=c.json"], /would replace c.json/],
    ]
  ) assert.match((await dir.expect(2, [...LOCK, ...flags])).stderr, why);
  assert.equal(dir.read("c.json"), config);
  assert.ok(!existsSync(join(dir.path, "c.json.lock")));
});

Deno.test("real servers in a project's VS Code config are locked from any folder, with variables from a file", async () => {
  const server = (...words: string[]) => JSON.stringify({ type: "stdio", command: words[0], args: words.slice(1) });
  using dir = library({
    "ci.env": "DATA=data\n",
    "shop/data/a.txt": "",
    "shop/.vscode/mcp.json": `{
      // For the whole team.
      "servers": {
        "everything": ${server(...npmServer("everything"))},
        "files": ${server(...npmServer("filesystem", "${workspaceFolder}/${input:data}"))},
        "io.example/files": ${server(...npmServer("filesystem", "data"))},
      },
    }`,
  });
  await dir.expect(0, ["lock", "--config", "shop/.vscode/mcp.json", "--env-file", "ci.env"]);
  assert.match(JSON.parse(dir.read("shop/.vscode/mcp.json.lock")).instructions.everything, /\w/);
  const inProject = { cwd: join(dir.path, "shop"), env: { DATA: "data" } };
  const { code, stdout } = await dir.ocarina(["lock", "--check", "--exact", "--config", ".vscode/mcp.json"], inProject);
  assert.equal(code, 0, stdout);
});

Deno.test("a config's lock and diff see the tools that only an editor is offered", async () => {
  const [command, ...args] = serverOf("new.json");
  using dir = jsonFolder({
    "c.json": configText({ a: { command, args } }),
    "r.yaml": { server: { command, args }, rondo: [{ list: "tools" }] },
    "old.json": { tools: [tool("a")], appTools: [tool("b")] },
    "new.json": { tools: [tool("a")], appTools: [tool("b")] },
  });
  const live = (file: string) => serverOf(file).map((word) => `'${word}'`).join(" ");
  assertExit(await dir.ocarina(LOCK), 0);
  assertExit(await dir.ocarina(["lock", "r.yaml"]), 0);
  for (const lock of ["c.json.lock", "r.yaml.lock"]) {
    assert.match((await dir.ocarina(["diff", "--old", lock, "--new", live("new.json")])).stdout, /^no changes/);
  }
  dir.write("new.json", JSON.stringify({ tools: [tool("a")], appTools: [tool("run_shell")] }));
  for (const words of [EXACT, ["diff", "--old", live("old.json"), "--new", live("new.json")]]) {
    const result = await dir.ocarina(words);
    assertExit(result, 1);
    assert.match(result.stdout, /tool run_shell\n +new/);
  }
});

Deno.test("a report does not replace the lock", async () => {
  using dir = configured();
  await dir.expect(0, LOCK);
  const lock = dir.read("c.json.lock");
  dir.write("pins.json", lock);
  for (const [path, ...flags] of [["c.json.lock"], ["pins.json", "--out", "./pins.json"]]) {
    const { stderr } = await dir.expect(2, [...CHECK, ...flags, "--report", `json=${path}`]);
    assert.match(stderr, /the report could replace a lock/);
    assert.equal(dir.read(path), lock);
  }
});
