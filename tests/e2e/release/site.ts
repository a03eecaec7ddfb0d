/** What the lane's tests share: release files on loopback, and a PATH of chosen programs. */
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { OWN_TARGET } from "../../../scripts/release_targets.ts";
import { which } from "../support/install.ts";

/** This platform's archive. */
export const ARCHIVE = `ocarina-${OWN_TARGET}.tar.gz`;

/** Serves a folder with GitHub's layout, redirect included, under `/OWNER/REPO/releases`, and flat under `/files`. */
export function releaseSite(folder: string, version: string) {
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const { pathname } = new URL(request.url);
    if (pathname.includes("/releases/latest/download/")) {
      return Response.redirect(request.url.replace("latest/download", `download/v${version}`), 302);
    }
    const name = pathname.split("/").at(-1)!;
    const known = [`/files/${name}`, `/owner/repo/releases/download/v${version}/${name}`].includes(pathname);
    const path = join(folder, name);
    return known && existsSync(path) ? new Response(readFileSync(path)) : new Response("not found", { status: 404 });
  });
  const origin = `http://127.0.0.1:${server.addr.port}`;
  return { origin, releases: `${origin}/owner/repo/releases`, [Symbol.asyncDispose]: () => server.shutdown() };
}

/** What install.sh needs beside a downloader and a checksum program. */
export const BASE_TOOLS = "sh sed uname dirname mkdir mktemp rm rmdir tr tar gzip chmod mv cmp".split(" ");

/** Makes a folder that holds these programs alone, to be the whole PATH. */
export function pathOf(folder: string, programs: string[]) {
  mkdirSync(folder);
  for (const program of programs) {
    const found = which(program);
    if (!found) throw new Error(`${program} is needed, and is not on PATH`);
    symlinkSync(found, join(folder, program));
  }
  return folder;
}
