#!/usr/bin/env node
/** The command `ocarina` of the npm package. It runs the binary that is in this platform's own package. */
const { spawn } = require("node:child_process");
const { existsSync } = require("node:fs");
const { constants } = require("node:os");
const process = require("node:process");

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];
const isWindows = process.platform === "win32";

function fail(message) {
  console.error(`ocarina: ${message}`);
  process.exit(2);
}

function usesMusl() {
  if (process.platform !== "linux") return false;
  // Otherwise the report looks up the name of every open socket's peer.
  process.report.excludeNetwork = true;
  return !process.report.getReport().header.glibcVersionRuntime;
}

function findBinary() {
  const { name, version, optionalDependencies } = require("./package.json");
  const target = `${isWindows ? "windows" : process.platform}-${process.arch}${usesMusl() ? "-musl" : ""}`;
  const needed = `${name}-${target}`;
  if (!optionalDependencies[needed]) {
    const targets = Object.keys(optionalDependencies).map((each) => each.slice(name.length + 1));
    fail(`there is no build for ${target}; there are builds for ${targets.join(", ")}`);
  }
  try {
    return require.resolve(`${needed}/${isWindows ? "ocarina.exe" : "ocarina"}`);
  } catch {
    fail(
      `the package ${needed}, which has the binary for this platform, is not installed.\n` +
        `Install ${name} again without --omit=optional, or run: npm install ${needed}@${version}`,
    );
  }
}

/** The three standard streams, and the files that a shell has opened for arguments such as `<(…)`. */
function streamsFor(args) {
  const streams = ["inherit", "inherit", "inherit"];
  for (const arg of args) {
    const descriptor = Number(/\/(?:dev|proc\/self)\/fd\/(\d{1,4})$/.exec(arg)?.[1]);
    if (descriptor > 2 && existsSync(`/dev/fd/${descriptor}`)) streams[descriptor] = descriptor;
  }
  return Array.from(streams, (stream) => stream ?? "ignore");
}

const args = process.argv.slice(2);
const binary = findBinary();

// Windows sends Ctrl-C to the binary too, and there `kill` would end it before it has cleaned up.
function passOn(signal) {
  if (!isWindows) child.kill(signal);
}
for (const signal of SIGNALS) process.on(signal, passOn);

const child = spawn(binary, args, { stdio: streamsFor(args) });
child.on("error", (error) => fail(`cannot run ${binary}: ${error.code}`));
child.on("exit", (status, signal) => {
  if (!signal) process.exit(status);
  for (const each of SIGNALS) process.off(each, passOn);
  // The status is for a signal that Node survives, such as SIGPIPE.
  process.exitCode = 128 + constants.signals[signal];
  process.kill(process.pid, signal);
});
