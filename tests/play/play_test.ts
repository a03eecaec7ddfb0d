import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { encodeText } from "../../src/base/files.ts";
import { LAB, lab, statuses } from "../support/lab.ts";
import { assertExit, folder, npmServer, OCARINA, run, serverBlock, start, until } from "../support/ocarina.ts";

const JSON_OUT = ["--output", "json"];

Deno.test("a rondo plays the same however an editor saved it", async () => {
  const text =
    'server: lab\nrondo:\n  - tool: say\n    args:\n      text: |\n        é\n        😀\n    expect: {equals: "é\\n😀"}\n';
  const saved = [
    text.replaceAll("\n  ", "\r\n  "),
    text.replaceAll(/\n/g, "\r"),
    `---\n${text}...\n`,
    ...(["utf-8-bom", "utf-16le", "utf-16be"] as const).map((encoding) =>
      encodeText(text.replaceAll("\n", "\r\n"), encoding)
    ),
  ];
  using dir = lab(Object.fromEntries(saved.map((content, index) => [`saved/${index}.yaml`, content])));
  const result = await dir.ocarina(["play", "saved", "--jobs", "3"]);
  assertExit(result, 0);
  assert.match(result.stdout, /^6 passed, 0 failed, 0 skipped in /m);

  dir.write("latin.yaml", Uint8Array.from([...new TextEncoder().encode("rondo:\n  - assert: '"), 0xe9, 0x27]));
  const latin = await dir.ocarina(["play", "latin.yaml"]);
  assertExit(latin, 2);
  assert.match(latin.stderr, /not UTF-8 text\n.*latin.yaml:2:/);
});

Deno.test("each limit refuses what is past it, and takes what is within", async () => {
  const nested = (depth: number) => `x-deep: ${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}\nrondo: [{assert: true}]`;
  const doubling = (count: number, line: (n: number) => string) =>
    Array.from({ length: count }, (_, n) => line(n + 1)).join("\n");
  const aliases = (count: number) =>
    `x-0: &a0 [${"x".repeat(1000)}]\n${
      doubling(count, (n) => `x-${n}: &a${n} [*a${n - 1}, *a${n - 1}]`)
    }\nrondo: [{assert: true}]`;
  const keys = (count: number, seed: string) =>
    `keys:\n  k0: "${seed}"\n${
      doubling(count, (n) => `  k${n}: "{{k${n - 1}}}{{k${n - 1}}}"`)
    }\nrondo: [{assert: size(k${count}) >= 0}]`;
  const chained = (count: number) =>
    `keys:\n  k0: x\n${doubling(count, (n) => `  k${n}: "{{k${n - 1}}}"`)}\nrondo: [{assert: k${count} == "x"}]`;
  const chain = (depth: number) =>
    Object.fromEntries(
      Array.from(
        { length: depth + 1 },
        (_, n) => [`${depth}/${n}.yaml`, n === depth ? "rondo: [{assert: true}]" : `rondo: [{motif: ${n + 1}.yaml}]`],
      ),
    );
  using dir = folder({
    ...{ "deep-ok": nested(100), "deep": nested(101), "aliases-ok": aliases(14), "aliases": aliases(40) },
    ...{ "keys-ok": keys(20, "x"), "keys-empty": keys(90, ""), "keys": keys(90, "x") },
    ...{ "chain-ok": chained(99), "chain": chained(100) },
    ...{ "huge": `#${"x".repeat(64 * 1024 * 1024)}`, ...chain(20), ...chain(21) },
  });
  for (const name of ["deep-ok", "aliases-ok", "keys-ok", "keys-empty", "chain-ok", "20/0.yaml"]) {
    assertExit(await dir.ocarina(["play", name]), 0);
  }
  const refusals = {
    "deep": /100 levels/,
    "aliases": /aliases .* 64 MiB/,
    "keys": /expands .* 64 MiB/,
    "chain": /100 levels/,
    "huge": /64 MiB/,
    "21/0.yaml": /limit of 20/,
  };
  for (const [name, limit] of Object.entries(refusals)) {
    const result = await dir.ocarina(["play", name]);
    assertExit(result, 2);
    assert.match(result.text, limit);
  }
});

Deno.test("a motif that includes itself twice meets the limit once, and cleans up on its way out", async () => {
  const again = "{motif: m.yaml, when: true}";
  using dir = folder({
    "r.yaml": "rondo: [{motif: m.yaml}, {motif: m.yaml}]",
    "m.yaml": `rondo: [${again}, ${again}, {always: [${again}, {motif: clean.yaml}]}]`,
    "clean.yaml": "rondo: [{name: cleans, assert: true}]",
  });
  const result = await dir.ocarina(["play", "r.yaml", ...JSON_OUT]), { passed, failed } = JSON.parse(result.stdout);
  assertExit(result, 2);
  // The deepest motif has no room for its clean-up either.
  assert.deepEqual([passed, failed], [2 * 19, 2 * 2]);
});

for (const [signal, exit] of [["SIGINT", 130], ["SIGTERM", 143]] as const) {
  Deno.test(`${signal} runs always, writes the reports, and leaves no server`, async () => {
    using dir = lab({
      "r.yaml": `server: lab
rondo:
  - block: [{name: waits, tool: wait, args: {ms: 100000, mark: pid}, ignore_errors: true}]
    rescue: [{name: no rescue, assert: true}]
    always: [{name: cleans, tool: say, args: {text: "{{tmp_dir}}"}}]
  - {name: not reached, assert: true}
  - always: [{name: cleans last, assert: true}]`,
    });
    const playing = start([...OCARINA, "play", "r.yaml", "--verbose", "--report", "json=r.json"], { cwd: dir.path });
    await until(() => existsSync(join(dir.path, "pid")) && dir.read("pid") !== "");
    playing.child.kill(signal);
    const result = await playing.done;
    assertExit(result, exit);
    assert.deepEqual(statuses({ stdout: dir.read("r.json") }), ["failed waits", "ok cleans", "ok cleans last"]);
    assert.throws(() => Deno.kill(Number(dir.read("pid")), "SIGCONT"));
    assert.ok(!existsSync(/> (.*)/.exec(result.stdout)![1]), "tmp_dir is removed");
  });
}

Deno.test("Ctrl-C in the wait of a retry ends the loop and the rows, and is reported once", async () => {
  using dir = folder({
    "rows.csv": "n\n1\n2\n",
    "r.yaml": `rondo:
  - {name: waits, loop: [a, b], run: [node, -e, "fs.writeFileSync('ran{{n}}', ''); process.exit(1)"], retry: {retries: 1, delay: 1h}}
  - {name: not reached, assert: true}
  - {loop: [a, b], always: [{name: "cleans {{item}}", assert: true}]}`,
  });
  const playing = start([...OCARINA, "play", "r.yaml", "--data", "rows.csv", ...JSON_OUT], { cwd: dir.path });
  await until(() => existsSync(join(dir.path, "ran1")));
  playing.child.kill("SIGINT");
  const result = await playing.done;
  assertExit(result, 130);
  assert.deepEqual(
    statuses(result),
    ["failed waits", "ok cleans a", "ok cleans b"].map((each) => `${each} (row 1/2 n=1)`),
  );
});

Deno.test("a second Ctrl-C ends a run whose always hangs", async () => {
  using dir = folder({
    "r.yaml":
      "rondo: [{block: [{name: first, assert: true}, {sleep: 1h}], always: [{name: second, assert: true}, {sleep: 1h}]}]",
  });
  const playing = start([...OCARINA, "play", "r.yaml"], { cwd: dir.path });
  await playing.seen(/first/);
  playing.child.kill("SIGINT");
  await playing.seen(/second/);
  const again = setInterval(() => playing.child.kill("SIGINT"), 100);
  const result = await playing.done.finally(() => clearInterval(again));
  assertExit(result, 130);
  assert.doesNotMatch(result.stdout, /passed/);
});

Deno.test("--server replaces a block whole, and --protocol plays once for each revision", async () => {
  using dir = lab({
    "r.yaml": `servers: {main: {command: missing, env: {KEPT: "{{env.UNSET}}"}}, second: {command: missing}}
rondo:
  - {discover: true, grab: serverInfo.name, expect: {equals: it's new}}
  - {discover: true, server: second, grab: serverInfo.name, expect: {equals: other}}`,
  });
  const line = [...LAB, "it's new"].map((word) => JSON.stringify(word)).join(" ");
  const protocols = ["--protocol", "2024-11-05", "--protocol=2025-06-18"];
  const result = await dir.ocarina([
    "play",
    "r.yaml",
    "--server",
    line,
    "--server",
    "second=other",
    ...protocols,
    ...JSON_OUT,
  ]);
  assertExit(result, 0);
  assert.deepEqual(JSON.parse(result.stdout).steps.map((step) => step.protocol), [
    "2024-11-05",
    "2024-11-05",
    "2025-06-18",
    "2025-06-18",
  ]);
  const unknown = await dir.ocarina(["play", "r.yaml", "--server", "secnod=other"]);
  assertExit(unknown, 2);
  assert.match(unknown.stderr, /did you mean "second"/);
});

Deno.test("a server is found by name in each client's config", async () => {
  const [command, ...args] = LAB;
  const entry = (name: string) => ({ command, args: [...args, `\${PREFIX}-\${UNSET:-${name}}`] });
  const config = (name: string) => JSON.stringify({ mcpServers: { [name]: entry(name) } });
  const names = ["home", "desktop", "code", "cursor"];
  using dir = folder({
    "home/.mcp.json": config("home"),
    "home/.config/Claude/claude_desktop_config.json": config("desktop"),
    ".vscode/mcp.json": `{ // comments are allowed\n"servers": {"code": ${JSON.stringify(entry("code"))},},}`,
    ".cursor/mcp.json": config("cursor"),
    "r.yaml": `servers: {${names.map((name) => `${name}: ${name}`)}}\nrondo:\n` +
      names.map((name) => `- {discover: true, server: ${name}, grab: serverInfo.name, expect: {equals: my-${name}}}\n`)
        .join(""),
  });
  const env = { HOME: join(dir.path, "home"), XDG_CONFIG_HOME: undefined, UNSET: undefined };
  assertExit(await dir.ocarina(["play", "r.yaml"], { env: { ...env, PREFIX: "my" } }), 0);
  const unset = await dir.ocarina(["play", "r.yaml"], { env: { ...env, PREFIX: undefined } });
  assertExit(unset, 2);
  assert.match(unset.stderr, /needs \$\{PREFIX\}/);
});

Deno.test("only --env-file is read, the environment goes over it, and cwd is relative to the rondo", async () => {
  using dir = folder({
    ".env": "SILENT=read",
    "bunfig.toml": 'preload = ["./missing.js"]',
    "vars": `# a comment\r\nexport A = one two # more\r\nB="line\\nnext #"\r\nC='$A'\nD=file\nE=a#b\nF=`,
    "bad": "A=1\nhunter22\n",
    "sub/in/keep": "",
    "sub/r.yaml": `server: ${
      serverBlock(LAB, {
        cwd: "in",
        env: { ALL: "{{env.A}}|{{env.B}}|{{env.C}}|{{env.D}}|{{env.E}}|{{env.F}}|{{env.SILENT:-}}" },
      })
    }
rondo:
  - {tool: env, args: {name: ALL}, expect: {equals: "one two|line\\nnext #|$A|shell|a#b||"}}
  - {tool: cwd, expect: {contains: "{{rondo_dir}}", matches: 'sub.in$'}}`,
  });
  assertExit(await dir.ocarina(["play", "sub/r.yaml", "--env-file", "vars"], { env: { D: "shell" } }), 0);
  const bad = await dir.ocarina(["play", "sub/r.yaml", "--env-file", "bad"]);
  assertExit(bad, 2);
  assert.match(bad.stderr, /bad:2/);
  assert.doesNotMatch(bad.stderr, /hunter22/);
});

Deno.test("what run is given, and a key's URL, are masked where they are secret", async () => {
  const show = "console.log(process.env.DB_PASSWORD, new URL(process.argv[1]).password)";
  using dir = folder({
    "r.yaml": `keys: {db: "pg://u:Qz7{{n}}three@h/d"}
rondo:
  - {run: [node, -e, "${show}", "pg://u:Qz7{{n}}two@h/d"], env: {DB_PASSWORD: "Qz7{{n}}one"}}
  - {set: {part: "db.substring(7, 16)"}}`,
  });
  const result = await dir.ocarina(["play", "r.yaml", "-e", "n=1", "--verbose"]);
  assertExit(result, 0);
  assert.match(result.stdout, /> \*{3} \*{3}\n[^]*> part=\*{3}\n/);
});

Deno.test("params take their type and enum", async () => {
  using dir = folder({
    "r.yaml": "params: [{name: n, type: integer, enum: [1, 2], required: true}]\nrondo: [{assert: n == '2'}]",
  });
  for (const [value, exit] of [["2", 0], ["1", 1], ["3", 2], ["x", 2]] as const) {
    assertExit(await dir.ocarina(["play", "r.yaml", "-e", `n=${value}`]), exit);
  }
});

Deno.test("--trace shows frames on stderr, and colour obeys FORCE_COLOR", async () => {
  using dir = lab({ "r.yaml": "server: lab\nrondo: [{tool: say, args: {text: hi}}]" });
  const traced = await dir.ocarina(["play", "r.yaml", "--trace"], { env: { NO_COLOR: undefined } });
  assert.match(traced.stderr, /--> .*"tools\/call".*\n.*<-- .*"hi"/);
  assert.doesNotMatch(traced.text, /\x1b/);
  assert.match((await dir.ocarina(["play", "r.yaml"], { env: { FORCE_COLOR: "1" } })).stdout, /\x1b\[\d+mPASS/);
});

Deno.test("a closed pipe is no crash, and keeps the exit status", async () => {
  using dir = folder({
    "r.yaml": `rondo: [{loop: ${JSON.stringify([...Array(20000).keys()])}, assert: item != "19999"}]`,
  });
  const result = await run(["sh", "-c", '{ "$@" play r.yaml; echo "$?" > status; } | head -n 1', "sh", ...OCARINA], {
    cwd: dir.path,
  });
  assert.equal(result.stderr, "");
  assert.equal(readFileSync(join(dir.path, "status"), "utf8"), "1\n");
});

Deno.test("hum takes types from the schema, and prints the output alone", async () => {
  using dir = lab({ "note": "from {{a}} file" });
  const typed = await dir.ocarina([
    "hum",
    "lab",
    "--",
    "typed",
    "count=3",
    "zip=01234",
    "flag=true",
    "any:=[9007199254740993]",
    "note=@note",
    "eq=a=b",
  ]);
  assertExit(typed, 0);
  assert.equal(
    typed.stdout,
    '{"count":3,"zip":"01234","flag":true,"any":[9007199254740993],"note":"from {{a}} file","eq":"a=b"}\n',
  );
  const raw = await dir.ocarina(["hum", "--json", ...LAB, "--", "say", "text=hi"]);
  assert.deepEqual(JSON.parse(raw.stdout), { content: [{ type: "text", text: "hi" }] });
  const broken = await dir.ocarina(["hum", "lab", "--", "fail"]);
  assertExit(broken, 1);
  assert.equal(broken.stdout, "it broke\n");
  for (
    const [words, exit, message] of [
      [["lab", "--", "sya"], 1, /did you mean "say"/],
      [["lab", "--", "refuse"], 1, /-32602: not like that/],
      [["lab", "--", "say", "text"], 2, /KEY=VALUE/],
      [["lab", "--", "say", "text:={"], 2, /not JSON/],
      [["no-such-server", "--", "say"], 3, /no-such-server/],
      [[], 2, /no server/],
    ] as const
  ) {
    const result = await dir.ocarina(["hum", ...words]);
    assertExit(result, exit);
    assert.match(result.stderr, message);
  }
});

Deno.test("hum lists a real server's tools, and calls one", async () => {
  using dir = folder();
  assert.match((await dir.ocarina(["hum", ...npmServer("everything")])).stdout, /^get-sum a= b=$/m);
  assert.match((await dir.ocarina(["hum", ...npmServer("everything"), "--", "get-sum", "a=2", "b=3"])).stdout, /is 5/);
});

Deno.test("a server that will not list its tools is called, but its structured output is not passed unchecked", async () => {
  using dir = folder({
    "r.yaml": `server: ${serverBlock([...LAB, "unlisted"])}
rondo:
  - {name: text, tool: say, args: {text: x}}
  - {name: structured, tool: shaped, args: {sum: x}}
  - {name: waived, tool: shaped, args: {sum: x}, expect: {output_schema: false}}`,
  });
  assert.deepEqual(statuses(await dir.ocarina(["play", "r.yaml", ...JSON_OUT])), [
    "ok text",
    "failed structured",
    "ok waived",
  ]);
  const safe = await dir.ocarina(["play", "r.yaml", "--safe", ...JSON_OUT]);
  assert.deepEqual(statuses(safe), ["failed text", "failed structured", "failed waived"]);
});

Deno.test("typos on the command line and in a data file's header do not pass in silence", async () => {
  const rondo = "keys: {want: a}\nrondo: [{assert: text.contains(want)}]";
  using dir = lab({ "r.yaml": rondo, "other.yaml": rondo, "rows.csv": "text,wnat,note\nabc,z,\n" });
  for (
    const [words, exit, message] of [
      [["play", "r.yaml", "--data", "rows.csv"], 2, /nothing reads the column "wnat"/],
      [["play", "r.yaml", "--tags", " ,"], 2, /names no tag/],
      [["play", "r.yaml", "--update", "--dry-run"], 2, /do not go together/],
      [["play", "r.yaml", "--report", "json=other.yaml"], 2, /other.yaml is a rondo/],
      [["hum", ...LAB, "say", "text=x"], 0, /put -- before it/],
      [["hum", ...LAB, "--json"], 0, /--json follows the server's command/],
      [["diff", "r.yaml", "--min-coverage", "0.8"], 2, /write 80/],
    ] as const
  ) {
    const result = await dir.ocarina([...words]);
    assertExit(result, exit);
    assert.match(result.stderr, message);
  }
  assert.equal(dir.read("other.yaml"), rondo);
});
