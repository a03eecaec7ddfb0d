import assert from "node:assert/strict";
import { unpinnedPackages } from "./packages.ts";

Deno.test("a package with no exact version is named", () => {
  const lines = {
    "npx -y @acme/server /data@1.0.0": "@acme/server",
    "npx server@latest": "server@latest",
    "npx server@^1.2.3": "server@^1.2.3",
    "npx server@1": "server@1",
    "cmd /c npx.cmd --registry https://npm.invalid server": "server",
    "/usr/bin/npx -p a@1.0.0 --package=b run": "b",
    "npm exec -- server": "server",
    "pnpm dlx github:acme/server": "github:acme/server",
    "uvx --python 3.12 server": "server",
    "uvx --from git+https://git.invalid/a@main server": "git+https://git.invalid/a@main",
    "uv tool run server>=1.0": "server>=1.0",
    "pipx run server": "server",
    "docker run -i --rm -e TOKEN -v a:1.2 registry.invalid:5000/server": "registry.invalid:5000/server",
    "podman run -it --env=A server:latest": "server:latest",
    "go run go.invalid/server@latest": "go.invalid/server@latest",
    "deno run -A npm:server": "npm:server",
  };
  for (const [line, name] of Object.entries(lines)) assert.deepEqual(unpinnedPackages(line.split(" ")), [name], line);
});

Deno.test("an exact version, a commit, a digest and a local program are fine", () => {
  const lines = [
    "npx -y @acme/server@1.2.3 other",
    "bunx server@1.0.0-beta.1",
    "npx -p server@1.2.3 run",
    "npx ./server",
    "npx --no-install server",
    "npx server@${VERSION}",
    "npx github:acme/server#0123abc",
    "uvx server==1.2",
    "uvx server@0.6.2",
    "uvx --from server[cli]==1.2 run",
    "docker run -i --rm -e TOKEN server:1.2.3",
    "docker run server@sha256:0123",
    "docker exec -i server run",
    "go run ./cmd/server",
    "deno run -A main.ts",
    "uv run server.py",
    "node server.js",
  ];
  assert.deepEqual(lines.filter((line) => unpinnedPackages(line.split(" ")).length > 0), []);
});
