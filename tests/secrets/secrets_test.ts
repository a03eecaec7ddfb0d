import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import * as fc from "fast-check";
import { lab, statuses } from "../support/lab.ts";
import { assertExit } from "../support/ocarina.ts";

const FORMATS = ["json", "junit", "markdown", "html"];
const REPORTS = FORMATS.flatMap((name) => ["--report", `${name}=out/${name}`]);

Deno.test("a planted secret is in nothing that play writes", async () => {
  const marked = fc.array(fc.constantFrom(..."aZ9 /+&<>\"'\\%=é"), { minLength: 1, maxLength: 8 }).map((chars) =>
    `Qz7${chars.join("")}7zQ`
  );
  await fc.assert(
    fc.asyncProperty(marked, async (secret) => {
      using dir = lab({
        "r.yaml": `server: lab
keys: {token: "{{env.PLANTED_TOKEN}}"}
rondo:
  - {name: "sends {{token}}", tool: say, args: {text: "${"x".repeat(60)}{{token}}"}}
  - {loop: ["{{token}}"], tool: data, args: {"nested": '{"a": "{{item}}"}', l: ["{{item}}"]}}
  - {tool: fail, args: {text: "{{token}}"}}
  - {tool: refuse, args: {message: "{{token}}"}}
  - {tool: log, args: {stderr: "{{token}}", data: "{{token}}"}, expect: {equals: "{{token}}", rule: token == ""}}
  - {tool: "{{token}}"}
  - {resource: "lab://{{token}}"}
  - {run: [node, -p, "Buffer.from(process.argv[1]).toString('base64') + ' ' + encodeURIComponent(process.argv[1])", "{{token}}"], snapshot: false, expect: {equals: ""}}
  - {set: {copy: token}}
  - {assert: copy == "", message: "{{copy}}"}`,
      });
      const env = { PLANTED_TOKEN: secret, GITHUB_ACTIONS: "true" };
      const result = await dir.ocarina(["play", "r.yaml", "--trace", "--verbose", "--update", ...REPORTS], { env });
      assertExit(result, 1);
      const written = [
        result.text,
        dir.read("r.yaml"),
        dir.read("r.yaml.snap"),
        ...readdirSync(`${dir.path}/out`).map((name) => dir.read(`out/${name}`)),
      ];
      for (const text of written) {
        assert.doesNotMatch(text, /Qz7|7zQ|UXo3/);
        assert.match(text, /\*\*\*|\\\*\\\*/);
      }
    }),
    { seed: 1, numRuns: 4, endOnFailure: true },
  );
});

Deno.test("a captured secret is masked from the step that captures it, and checks see its value", async () => {
  using dir = lab({
    "motifs/login.yaml": "return: key\nrondo: [{tool: env, args: {name: SECOND}, echo: key}]",
    "r.yaml": `server: lab
secrets: ["{{session}}", "{{returned}}"]
rondo:
  - {tool: env, args: {name: FIRST}, echo: session, expect: {matches: '^q.$'}}
  - {motif: motifs/login.yaml, echo: returned}
  - {tool: say, args: {text: "{{session}} {{returned}}"}, expect: {rule: size(output) == 5}}`,
  });
  const result = await dir.ocarina(["play", "r.yaml", "--trace", "--update", ...REPORTS], {
    env: { FIRST: "q7", SECOND: "z9" },
  });
  assertExit(result, 0);
  for (
    const text of [
      result.text,
      dir.read("r.yaml"),
      dir.read("r.yaml.snap"),
      ...FORMATS.map((name) => dir.read(`out/${name}`)),
    ]
  ) {
    assert.doesNotMatch(text, /\b(q7|z9)\b/);
  }
  assertExit(await dir.ocarina(["play", "r.yaml", "--snapshot"], { env: { FIRST: "q8", SECOND: "z8" } }), 0);
});

Deno.test("no_secrets looks at the whole reply, notifications and stderr", async () => {
  using dir = lab({
    "r.yaml": `server: lab
keys: {token: "{{env.MY_PASSWORD}}"}
defaults: {expect: {no_secrets: true}}
rondo:
  - {name: clean, tool: say, args: {text: nothing here}}
  - {name: beside the grab, tool: data, args: {a: 1, b: "{{token}}"}, grab: a}
  - {name: in _meta, tool: result, args: {content: [], _meta: {debug: "{{token}}"}}}
  - {name: in an error, tool: refuse, args: {message: "{{token}}"}, expect: {error: true}}
  - {name: in a log, tool: log, args: {data: "{{token}}"}}
  - {name: on stderr, tool: log, args: {stderr: "{{token}}"}}
  - {name: a shape, tool: say, args: {text: ghp_${"a1B2".repeat(9)}}}
  - {name: turned off, tool: say, args: {text: "{{token}}"}, expect: {no_secrets: false}}`,
  });
  const result = await dir.ocarina(["play", "r.yaml", "--output", "json"], { env: { MY_PASSWORD: "correct horse" } });
  const leaks = ["beside the grab", "in _meta", "in an error", "in a log", "on stderr", "a shape"];
  assert.deepEqual(statuses(result), ["ok clean", ...leaks.map((name) => `failed ${name}`), "ok turned off"]);
  assert.match(result.stdout, /the value of MY_PASSWORD/);
  assert.doesNotMatch(result.text, /correct horse|a1B2/);
});

Deno.test("a planted secret is in nothing that any command writes", async () => {
  using dir = lab({ "r.yaml": "server: lab\nrondo: [{tool: whoami, expect: {equals: nobody}}]" });
  const env = { LAB_TOKEN: "planted-Qz7" };
  const reports = (folder: string) => FORMATS.flatMap((name) => ["--report", `${name}=${folder}/${name}`]);
  const frames = [
    {
      id: 1,
      method: "initialize",
      params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "c", version: "1" } },
    },
    { method: "notifications/initialized" },
    { id: 2, method: "tools/list" },
  ];
  const calling = (name: string) =>
    [...frames, { id: 3, method: "tools/call", params: { name } }].map((frame) =>
      `${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`
    ).join("");
  const commands = [
    ["hum", "lab", "--", "whoami"],
    ["init", "lab"],
    ["docs", "lab"],
    ["lock", "r.yaml"],
    ["diff", "r.yaml"],
    ["validate", "r.yaml"],
    ["check", ...reports("check"), "lab"],
    ["load", "r.yaml", "--iterations", "2", ...reports("load")],
    ["serve", "r.yaml"],
    ["record", "taken.yaml", "lab"],
    ["mock", "taken.yaml"],
  ];
  for (const [name, ...rest] of commands) {
    const { stdout, stderr } = await dir.ocarina([name, "--trace", ...rest], {
      env,
      stdin: calling(name === "serve" ? "r" : "whoami"),
    });
    // What record passes on to its client is the server's own bytes.
    assert.doesNotMatch(name === "record" ? stderr : stdout + stderr, /Qz7/, name);
    assert.match(stdout + stderr, /\*\*\*/, name);
  }
  const files = readdirSync(dir.path, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  assert.ok(files.length >= 14);
  for (const { parentPath, name } of files) {
    assert.doesNotMatch(Deno.readTextFileSync(`${parentPath}/${name}`), /Qz7/, name);
  }
});

Deno.test("the line that an error quotes shows no secret", async () => {
  using dir = lab({
    "rows.csv": "pw,text\nQz7Qz7Qz7,a,b\n",
    "rows.yaml": 'secrets: ["{{pw}}"]\nrondo: [{assert: text != ""}]',
    "env.yaml": "server: {command: a, command: b, env: {API_TOKEN: Qz7Qz7Qz7}}\nrondo: [{tool: a}]",
    "header.yaml": 'server: {url: "http://u:Qz7-pw@127.0.0.1", headers: {Authorization: "Bearer Qz7Qz7Qz7"]\n',
  });
  for (const words of [["rows.yaml", "--data", "rows.csv"], ["env.yaml"], ["header.yaml"]]) {
    const result = await dir.ocarina(["play", ...words, "--output", "junit"]);
    assertExit(result, 2);
    assert.match(result.stderr, /(csv|yaml):\d/);
    assert.doesNotMatch(result.text, /Qz7/);
  }
});
