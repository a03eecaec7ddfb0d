import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { tarGz, zip } from "../../../scripts/release_archives.ts";
import { TARGETS } from "../../../scripts/release_targets.ts";
import { assertExit, folder, ROOT, run, start } from "../../support/ocarina.ts";
import { apt, must } from "../support/install.ts";
import { ARCHIVE, BASE_TOOLS, pathOf, releaseSite } from "./site.ts";

await apt("curl", "wget", "unzip", "util-linux", "busybox");
const SCRIPT = join(ROOT, "install.sh");
const OLDER = "#!/bin/sh\necho ocarina 0.0.1\n";

/** An older binary in `bin`, and in `release` small archives whose program is a script that names its target. */
function scene(program = "echo ocarina 1.2.3") {
  const files = folder({ "bin/ocarina": OLDER });
  chmodSync(join(files.path, "bin/ocarina"), 0o755);
  const sums = TARGETS.map((target) => {
    const [pack, ending, name] = target.startsWith("windows")
      ? [zip, "zip", "ocarina.exe"]
      : [tarGz, "tar.gz", "ocarina"];
    const entry = (name, text) => ({ name, mode: 0o755, data: new TextEncoder().encode(text) });
    const archive = pack([entry("LICENSE", "first"), entry(name, `#!/bin/sh\n${program}\n# ${target}\n`)], 1);
    files.write(`release/ocarina-${target}.${ending}`, archive);
    return `${createHash("sha256").update(archive).digest("hex")}  ocarina-${target}.${ending}\n`;
  });
  files.write("release/SHA256SUMS", sums.join(""));
  const install = (flags: string[], env = {}) =>
    run(["sh", SCRIPT, "--from", "release", "--to", "bin", ...flags], { cwd: files.path, env });
  async function assertRefused(result, code: number, message: RegExp) {
    assertExit(result, code);
    assert.match(result.stderr, message);
    assert.deepEqual(readdirSync(join(files.path, "bin")), ["ocarina"]);
    assert.equal(await must([join(files.path, "bin/ocarina")]), "ocarina 0.0.1\n");
  }
  /** An environment in which `uname` and `ldd` tell of another machine. */
  function on(system: string, machine: string, libc?: "musl") {
    const ldd = libc ? "echo 'musl libc' >&2; exit 1" : "echo 'ldd (GNU libc) 2.36'";
    files.write("tools/ldd", `#!/bin/sh\n${ldd}\n`);
    chmodSync(join(files.path, "tools/ldd"), 0o755);
    files.write("tools/uname", `#!/bin/sh\nif [ "$1" = -s ]; then echo ${system}; else echo ${machine}; fi\n`);
    chmodSync(join(files.path, "tools/uname"), 0o755);
    return { PATH: `${files.path}/tools:${Deno.env.get("PATH")}` };
  }
  const archive = readFileSync(join(files.path, "release", ARCHIVE));
  return { ...files, archive, install, assertRefused, on };
}

Deno.test("each platform gets its own archive, and an unknown one a message", async () => {
  using files = scene();
  await files.assertRefused(await files.install([], files.on("FreeBSD", "amd64")), 1, /no build for FreeBSD on amd64/);
  await files.assertRefused(await files.install([], files.on("Linux", "riscv64")), 1, /no build for Linux on riscv64/);
  const machines = [
    "Linux x86_64",
    "Linux aarch64",
    "Linux x86_64 musl",
    "Linux aarch64 musl",
    "Darwin x86_64",
    "Darwin arm64",
    "MINGW64_NT-10.0 x86_64",
  ];
  for (const [index, target] of TARGETS.entries()) {
    assertExit(await files.install([], files.on(...machines[index].split(" "))), 0);
    assert.ok(files.read(target.startsWith("windows") ? "bin/ocarina.exe" : "bin/ocarina").endsWith(`# ${target}\n`));
  }
});

Deno.test("a damaged or incomplete release installs nothing", async () => {
  using files = scene();
  const sums = files.read("release/SHA256SUMS");
  for (const damaged of [files.archive.with(40, ~files.archive[40]), files.archive.subarray(0, 50), ""]) {
    files.write(`release/${ARCHIVE}`, damaged);
    await files.assertRefused(await files.install([]), 1, /wrong checksum/);
  }
  await files.assertRefused(await files.install(["--to", "new"]), 1, /wrong checksum/);
  assert.ok(!existsSync(join(files.path, "new")));
  files.write(`release/${ARCHIVE}`, files.archive);
  for (const wrong of ["", "<html>Log in</html>", sums.replace(ARCHIVE, `${ARCHIVE}.sig`)]) {
    files.write("release/SHA256SUMS", wrong);
    await files.assertRefused(await files.install([]), 1, /has no line for/);
  }
  rmSync(join(files.path, "release/SHA256SUMS"));
  await files.assertRefused(await files.install([]), 1, /release has no SHA256SUMS/);
});

Deno.test("checksums are read as other tools and systems write them", async () => {
  using files = scene();
  const line = files.read("release/SHA256SUMS").split("\n").find((line) => line.endsWith(ARCHIVE))!;
  const capitals = line.slice(0, 64).toUpperCase() + line.slice(64);
  for (const sums of [line, `${line}\r\n`, `${line.replace("  ", " *")}\n`, capitals, `\ufeff${line}\n`]) {
    files.write("release/SHA256SUMS", sums);
    assertExit(await files.install([]), 0);
  }
});

Deno.test("a binary that does not run, or is of another version, leaves the older one", async () => {
  using broken = scene("exit 127"), files = scene();
  await broken.assertRefused(await broken.install([]), 1, /does not run here/);
  await broken.assertRefused(await broken.install([], broken.on("Linux", "x86_64", "musl")), 1, /apk add libstdc\+\+/);
  await files.assertRefused(await files.install(["--version", "1.2.4"]), 1, /has ocarina 1\.2\.3, not 1\.2\.4/);
});

Deno.test("a download that is cut short, missing or interrupted installs nothing", async () => {
  using files = scene();
  await using site = releaseSite(join(files.path, "release"), "1.2.3");
  const withPassword = site.releases.replace("//", "//me:hunter22@");
  const missing = await files.install(["--from", withPassword, "--version", "9.9.9"]);
  await files.assertRefused(missing, 1, /cannot download .*\/download\/v9\.9\.9\/SHA256SUMS/);
  assert.doesNotMatch(missing.text, /hunter22/);

  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  let beforeClosing = () => {};
  (async () => {
    for await (using connection of listener) {
      const request = new Uint8Array(4096);
      await connection.read(request);
      const isSums = new TextDecoder().decode(request).includes("SHA256SUMS");
      const body = isSums ? new TextEncoder().encode(files.read("release/SHA256SUMS")) : files.archive;
      await connection.write(new TextEncoder().encode(`HTTP/1.1 200 OK\r\ncontent-length: ${body.length}\r\n\r\n`));
      await connection.write(isSums ? body : body.subarray(0, 50));
      if (!isSums) beforeClosing();
    }
  })();
  const from = ["--from", `http://127.0.0.1:${listener.addr.port}`];
  await files.assertRefused(await files.install(from), 1, /failed or was cut short/);
  const installing = start(["sh", SCRIPT, ...from, "--to", "bin"], { cwd: files.path, stdin: "" });
  beforeClosing = () => installing.child.kill("SIGTERM");
  await files.assertRefused(await installing.done, 143, /Downloading/);
});

Deno.test("a script that is cut short does nothing", async () => {
  using files = scene();
  const script = readFileSync(SCRIPT, "utf8").trimEnd();
  for (const missing of [1, 2, 3, 4, 6, 8, 10, 14, 500, 3000]) {
    const stdin = script.slice(0, -missing);
    await run(["sh", "-s", "--", "--from", "release", "--to", "bin"], { cwd: files.path, stdin });
    assert.equal(files.read("bin/ocarina"), OLDER);
  }
});

Deno.test("a destination that cannot be written gives a message", async () => {
  using files = scene();
  await files.assertRefused(await files.install(["--to", "bin/ocarina/below"]), 1, /cannot write to .*below/);
  files.write("other/ocarina/kept", "");
  await files.assertRefused(await files.install(["--to", "other"]), 1, /ocarina is a folder/);
  chmodSync(files.path, 0o755);
  chmodSync(join(files.path, "bin"), 0o555);
  const user = Deno.uid() === 0 ? ["runuser", "-u", "nobody", "--"] : [];
  const options = { cwd: files.path, stdin: readFileSync(SCRIPT, "utf8") };
  const result = await run([...user, "sh", "-s", "--", "--from", "release", "--to", "bin"], options);
  chmodSync(join(files.path, "bin"), 0o755);
  await files.assertRefused(result, 1, /cannot write to .*bin; give --to/);
});

Deno.test("a wrong command line is exit 2, and a missing tool is named", async () => {
  using files = scene();
  for (
    const [flags, message] of [
      [["--form", "x"], /unknown argument --form/],
      [["--version"], /--version needs a value/],
      [["--to="], /--to needs a value/],
      [["--version", "../1"], /takes a version such as/],
      [["--from", "nowhere"], /nowhere is not a folder/],
    ]
  ) await files.assertRefused(await files.install(flags), 2, message);
  await files.assertRefused(await run(["sh", SCRIPT, "--to", "bin"], { cwd: files.path }), 2, /names no release/);
  const env = { PATH: pathOf(join(files.path, "few"), BASE_TOOLS) };
  await files.assertRefused(await files.install([], env), 1, /sha256sum.* not on PATH/);
  await files.assertRefused(await files.install(["--from", "http://127.0.0.1:1"], env), 1, /curl.* not on PATH/);
  await files.assertRefused(await files.install(["--from", "x/y.git"], env), 1, /git is needed/);
});

Deno.test("other shells run it, a release's own copy finds its folder, and a binary in the way is named", async () => {
  for (const shell of [["bash", "--posix"], ["busybox", "sh"]]) {
    using files = scene();
    files.write("release/install.sh", readFileSync(SCRIPT));
    const env = { PATH: `${files.path}/bin:${files.path}/later:${Deno.env.get("PATH")}` };
    const result = await run([...shell, "release/install.sh", "--to", "later"], { cwd: files.path, env });
    assertExit(result, 0);
    assert.match(files.read("later/ocarina"), /1\.2\.3/);
    assert.equal(result.stderr, `Another ocarina comes first on PATH: ${files.path}/bin/ocarina\n`);
  }
});
