/** What each platform gets. Only the musl binary can run here, so the packages of all targets hold a script in its place. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { formula } from "../../../scripts/packaging/homebrew.ts";
import { binaryPackage, launcherPackage } from "../../../scripts/packaging/npm.ts";
import { textEntry } from "../../../scripts/packaging/package.ts";
import { pythonVersion, wheel } from "../../../scripts/packaging/wheel.ts";
import { archiveName, OWN_TARGET, PLATFORMS, TARGETS } from "../../../scripts/release_targets.ts";
import { VERSION } from "../../../src/base/version.ts";
import { folder, ROOT } from "../../support/ocarina.ts";
import { apt, must, uv } from "../support/install.ts";
import { assertPlaysGreenAndRed, currentRelease, npmEnv, writeRelease } from "../support/release.ts";

await apt("musl", "g++", "ruby");

const RELEASE = { version: "1.2.3", homepage: "https://example.com/owner/repo", compression: 1 };
const BUILDS = TARGETS.map((target) => ({
  target,
  binary: textEntry("ocarina", `#!/bin/sh\necho ${target}\n`, 0o755),
  licenses: [textEntry("LICENSE", "MIT")],
}));

/** An npm registry on loopback that has these packages. */
async function registryOf(packages: { name: string; data: Uint8Array }[]) {
  using files = folder(Object.fromEntries(packages.map(({ name, data }) => [name, data])));
  const answers = new Map<string, string | Uint8Array>();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const answer = answers.get(new URL(request.url).pathname);
    return new Response(answer, { status: answer ? 200 : 404 });
  });
  const url = `http://127.0.0.1:${server.addr.port}`;
  for (const { name, data } of packages) {
    const manifest = JSON.parse(await must(["tar", "-xzOf", join(files.path, name), "package/package.json"]));
    assert.equal(manifest.scripts, undefined);
    const dist = { tarball: `${url}/${name}`, shasum: createHash("sha1").update(data).digest("hex") };
    const versions = { [manifest.version]: { ...manifest, dist } };
    answers.set(`/${manifest.name}`, JSON.stringify({ "dist-tags": { latest: manifest.version }, versions }));
    answers.set(`/${name}`, data);
  }
  return { url, [Symbol.asyncDispose]: () => server.shutdown() };
}

Deno.test("npm installs one platform's package, and on musl the launcher runs that one", async () => {
  const binaries = BUILDS.map((build) => binaryPackage(build, RELEASE));
  await using registry = await registryOf([launcherPackage(RELEASE), ...binaries]);
  for (const target of [OWN_TARGET, `${OWN_TARGET}-musl`, "darwin-arm64", "windows-x64"]) {
    // Node's report is how npm and the launcher tell glibc from musl.
    using project = folder({ "musl.cjs": "process.report.getReport = () => ({ header: {} });" });
    const { os, cpu, libc = "glibc" } = PLATFORMS[target];
    const flags = [`--registry=${registry.url}`, `--os=${os}`, `--cpu=${cpu}`, `--libc=${libc}`, "--prefix=."];
    await must(["npm", "install", ...flags, "ocarina-mcp"], { cwd: project.path, env: npmEnv(project.path) });
    const installed = readdirSync(join(project.path, "node_modules")).filter((name) => !name.startsWith("."));
    assert.deepEqual(installed.sort(), ["ocarina-mcp", `ocarina-mcp-${target}`]);
    if (os !== "linux") continue;
    const node = ["node", ...libc === "musl" ? ["--require", "./musl.cjs"] : []];
    assert.equal(await must([...node, "node_modules/.bin/ocarina"], { cwd: project.path }), `${target}\n`);
  }
});

Deno.test("each platform gets its own wheel", async () => {
  const wheels = BUILDS.map((build) => wheel(build, RELEASE));
  using files = folder(Object.fromEntries(wheels.map(({ name, data }) => [name, data])));
  const { uv: program, env } = await uv();
  const machines = {
    "linux-x64": "x86_64-manylinux_2_17",
    "linux-arm64": "aarch64-manylinux_2_28",
    "linux-x64-musl": "x86_64-unknown-linux-musl",
    "linux-arm64-musl": "aarch64-unknown-linux-musl",
    "darwin-x64": "x86_64-apple-darwin",
    "darwin-arm64": "aarch64-apple-darwin",
    "windows-x64": "x86_64-pc-windows-msvc",
  };
  assert.deepEqual(Object.keys(machines), TARGETS);
  const install = [program, "pip", "install", "--offline", "--no-cache", "--no-index", "--find-links=.", "ocarina-mcp"];
  for (const [target, machine] of Object.entries(machines)) {
    const python = ["--python", join(dirname(program), "python"), "--python-platform", machine];
    await must([...install, ...python, "--target", target], { cwd: files.path, env });
    assert.equal(await must([join(files.path, target, "bin/ocarina")]), `${target}\n`);
  }
  assert.deepEqual(["1.2.3", "1.2.3-rc.1", "1.2.3-beta.10"].map(pythonVersion), ["1.2.3", "1.2.3rc1", "1.2.3b10"]);
  assert.throws(() => pythonVersion("1.2.3-nightly"), /cannot have the version/);
});

Deno.test("the musl binary plays on musl's loader", async () => {
  using files = folder();
  const target = `${OWN_TARGET}-musl`;
  await writeRelease(files.path, "--target", target, "--quick");
  await must(["tar", "-xzf", archiveName(target)], { cwd: files.path });
  const libraries = ["-Wl,--whole-archive", "-l:libstdc++.a", "-Wl,--no-whole-archive", "-lgcc_eh", "-lgcc"];
  const link = ["cc", "-shared", "-fPIC", "-nostdlib", "-o", "libstdc++.so.6", join(ROOT, "fixtures/musl_compat.c")];
  await must([...link, ...libraries, "-l:crtbeginS.o", "-l:crtendS.o"], { cwd: files.path });
  // On the command line, the folder does not reach the server, which is a program for glibc.
  const loader = [`/lib/ld-musl-${Deno.build.arch}.so.1`, "--library-path", files.path];
  await assertPlaysGreenAndRed([...loader, join(files.path, "ocarina")]);
});

Deno.test("the formula is Ruby, and pairs each archive with its checksum", async () => {
  const checksums = new Map(TARGETS.map((target) => [archiveName(target), `sum of ${target}`]));
  const text = formula(RELEASE, "https://example.com/files", checksums);
  await must(["ruby", "-c"], { stdin: text });
  const sources = [...text.matchAll(/url "https:\/\/example\.com\/files\/(.*)"\n +sha256 "(.*)"/g)];
  assert.equal(sources.length, 4);
  for (const [, name, sum] of sources) assert.equal(sum, checksums.get(name));
});

Deno.test("the container file's own command installs from a release", async () => {
  using bin = folder();
  const [, command] = /^RUN --mount=target=\/release (.*)/m.exec(
    readFileSync(join(ROOT, "scripts/packaging/Dockerfile"), "utf8"),
  )!;
  const script = command.replaceAll("/release", '"$0"').replace("/usr/local/bin", '"$1"');
  await must(["sh", "-c", script, await currentRelease(), bin.path]);
  assert.equal(await must([join(bin.path, "ocarina"), "--version"]), `ocarina ${VERSION}\n`);
});
