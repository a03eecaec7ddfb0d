import assert from "node:assert/strict";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { COMMANDS } from "../../../src/cli/commands.ts";
import { assertExit, folder, OCARINA, ocarina, run, start } from "../../support/ocarina.ts";
import { apt, conda } from "../support/install.ts";

await apt("zsh", "fish", "bsdutils");

/** What is typed before a Tab, and the arguments that the shell then hands over, with `|` between them. */
const LINES = {
  "val": "validate",
  "help vali": "help|validate",
  "play --skip": "play|--skip-tags",
  "play --output ju": "play|--output|junit",
  "play --output=ju": "play|--output=junit",
  "play smo": "play|smoke test.yaml",
  "play -e a=b --data ro": "play|-e|a=b|--data|rows.csv",
  "play --report junit=ro": "play|--report|junit=rows.csv",
  "play --jobs ro": "play|--jobs|ro",
  "check --protocol 2024": "check|--protocol|2024-11-05",
  "check http://127.0.0.1:1/mcp --stri": "check|http://127.0.0.1:1/mcp|--strict",
  "check -H 'A: b' my-mcp-s": "check|-H|A: b|my-mcp-server",
  "check my-mcp-server --stri": "check|my-mcp-server|--stri",
  "completion z": "completion|zsh",
};

const SHELLS = {
  bash: { command: "bash --noprofile --norc -i", setUp: 'eval "$(ocarina completion bash)"' },
  zsh: { command: "zsh -f -i", setUp: 'autoload compinit; compinit -u -D; eval "$(ocarina completion zsh)"' },
  "zsh, from fpath": {
    command: "zsh -f -i",
    setUp: "ocarina completion zsh >bin/_ocarina; fpath+=($PWD/bin); autoload compinit; compinit -u -D",
  },
  fish: { command: "fish --no-config --private -i", setUp: "ocarina completion fish | source" },
};

for (const [name, { command, setUp }] of Object.entries(SHELLS)) {
  Deno.test(`Tab completes commands, flags, values, files and programs in ${name}`, async () => {
    // Only the script's own questions reach the binary. Any other command line is written down.
    const wrapper = `#!/bin/sh
      case "$*" in "completion ${name.split(",")[0]}" | *--words*) exec '${OCARINA.join("' '")}' "$@" ;; esac
      IFS='|'; echo "$*" >>lines; echo "ran $(wc -l <lines)."`;
    using files = folder({ "bin/ocarina": wrapper, "bin/my-mcp-server": "", "smoke test.yaml": "", "rows.csv": "" });
    for (const program of ["ocarina", "my-mcp-server"]) chmodSync(join(files.path, "bin", program), 0o755);
    const env = { PATH: `${files.path}/bin:/usr/bin:/bin`, HOME: files.path, TERM: "xterm", SHELL: "/bin/sh" };
    const shell = start(["script", "--quiet", "--command", command, "/dev/null"], { cwd: files.path, env });
    try {
      shell.child.stdin.write(`${setUp}; echo set''up\n`);
      await shell.seen(/setup/);
      for (const [index, typed] of Object.keys(LINES).entries()) {
        shell.child.stdin.write(`ocarina ${typed}\t end\n`);
        await shell.seen(new RegExp(`ran ${index + 1}\\.`));
      }
    } finally {
      shell.child.stdin.end("exit\n");
      await shell.done;
    }
    assert.deepEqual(files.read("lines").trim().split("\n"), Object.values(LINES).map((line) => `${line}|end`));
  });
}

Deno.test("PowerShell completes the same, with descriptions or without", async () => {
  const lines = {
    "val": "validate",
    "play --skip": "--skip-tags",
    "play --output ": "text json junit",
    "play --output=ju": "--output=junit",
    "play smo": "'./smoke test.yaml'",
    "play --report junit=ro": "junit=./rows.csv",
    "check http://127.0.0.1:1/mcp --stri": "--strict",
    "check -H 'A: b' my-mcp-s": "my-mcp-server",
    "check my-mcp-server --stri": "",
    "hum my-mcp-server -- --js": "",
    "completion p": "powershell",
  };
  const tab = "function Tab($line) { (TabExpansion2 $line $line.Length).CompletionMatches }";
  const script = [
    `${tab}; ocarina completion powershell | Out-String | Invoke-Expression`,
    ...Object.keys(lines).map((typed) => `(Tab "ocarina ${typed}").CompletionText -join ' '`),
    "(Tab 'ocarina play --bai').ToolTip",
    "ocarina completion powershell --no-descriptions | Out-String | Invoke-Expression",
    "(Tab 'ocarina play --bai').ToolTip",
  ];
  const wrapper = `#!/bin/sh\nexec '${OCARINA.join("' '")}' "$@"`;
  const empty = { "bin/my-mcp-server": "", "smoke test.yaml": "", "rows.csv": "" };
  using files = folder({ "bin/ocarina": wrapper, "tab.ps1": script.join("\n"), ...empty });
  for (const program of ["ocarina", "my-mcp-server"]) chmodSync(join(files.path, "bin", program), 0o755);
  const bin = await conda("powershell", "powershell");
  const env = {
    PATH: `${files.path}/bin:${bin}:/usr/bin:/bin`,
    HOME: files.path,
    POWERSHELL_TELEMETRY_OPTOUT: "1",
    POWERSHELL_UPDATECHECK: "Off",
  };
  const result = await run([join(bin, "pwsh"), "-NoProfile", "-File", "tab.ps1"], { cwd: files.path, env });
  assertExit(result, 0);
  assert.deepEqual(result.text.trim().split("\n"), [...Object.values(lines), "Stop at the first failure", "--bail"]);
});

Deno.test("every flag of every command is offered, with its help", async () => {
  for (const [name, { load }] of COMMANDS) {
    const { stdout } = await ocarina(["completion", "fish", "--words", "--", name, "--"]);
    const flags = (await load()).command.flags.map((flag) => `--${flag.name}\t${flag.help}`);
    assert.deepEqual(stdout.trim().split("\n"), ["words", ...flags, "--help\tShow this help"]);
  }
});

Deno.test("an unknown shell is a mistake", async () => {
  const result = await ocarina(["completion", "tcsh"]);
  assertExit(result, 2);
  assert.match(result.stderr, /no completion for "tcsh"[^]*bash/);
});
