import assert from "node:assert/strict";
import { assertExit } from "../support/ocarina.ts";
import { audit, tool } from "./support.ts";

const LIVE = { tools: [tool("read"), tool("write")], prompts: [{ name: "plan", arguments: [{ name: "goal" }] }] };

const PACKAGE = { registryType: "npm", identifier: "shop", version: "1.0.0", transport: { type: "stdio" } };
const SERVER_JSON = {
  name: "invalid.acme/shop",
  description: "a".repeat(100),
  version: "1.0.0",
  packages: [{ ...PACKAGE, packageArguments: [{ type: "positional", value: "." }, { type: "named", name: "--a" }] }],
  remotes: [{ type: "sse", url: "https://{tenant}.acme.invalid/sse" }],
  unknown: true,
};

const MCPB = {
  manifest_version: "0.3",
  name: "shop",
  version: "1.0.0",
  description: "A shop.",
  author: { name: "Acme" },
  server: { type: "node", entry_point: "a.js", mcp_config: { command: "node" } },
  tools: [{ name: "read" }, { name: "write" }],
  prompts: [{ name: "plan", arguments: ["goal"], text: "Plan." }],
};

const check = (manifest: unknown) => audit(LIVE, ["--manifest", "m.json"], { "m.json": manifest });

Deno.test("a manifest in either format passes where it agrees with the server", async () => {
  const uv = { ...MCPB, manifest_version: "0.4", server: { type: "uv", entry_point: "a.py" }, tools: undefined };
  const generated = { ...MCPB, tools: [{ name: "read" }], tools_generated: true };
  for (const manifest of [SERVER_JSON, MCPB, uv, generated]) {
    const result = await check(manifest);
    assertExit(result, 0);
    assert.ok(result.report.steps.some(({ name }: { name: string }) => name === "manifest-mismatch"));
  }
});

Deno.test("a server.json that breaks its format fails, with each line", async () => {
  const packages = [
    { ...PACKAGE, version: "^1.0.0", transport: { type: "sse" } },
    { ...PACKAGE, registryType: "mcpb", packageArguments: [{ type: "named" }] },
  ];
  const result = await check({ ...SERVER_JSON, name: "shop", description: "a".repeat(101), packages });
  assertExit(result, 1);
  assert.deepEqual(result.findings.map(({ name }) => name).sort(), [
    "description",
    "name",
    "packages.0.transport.url",
    "packages.0.version",
    "packages.1.fileSha256",
    "packages.1.packageArguments.0.name",
  ]);
  assert.match(
    result.stdout,
    /name is "shop", which is not a name such as io\.github\.user\/weather\n +--> m\.json:2:/,
  );
});

Deno.test("an MCPB manifest is held to the version that it declares", async () => {
  const result = await check({ ...MCPB, manifest_version: "0.1", author: undefined, privacy_policies: [] });
  assertExit(result, 1);
  assert.deepEqual(result.found.toSorted(), ["manifest-format:author", "manifest-format:privacy_policies"]);
  assert.deepEqual((await check(`// ours\n${JSON.stringify(MCPB)}`)).found, ["manifest-format:syntax"]);
});

Deno.test("a manifest fails where its version, tools or prompts are not the server's", async () => {
  const tools = [{ name: "read" }, { name: "gone" }];
  const prompts = [{ name: "plan", arguments: ["aim"], text: "Plan." }];
  const result = await check({ ...MCPB, version: "1.0.1", tools, prompts });
  assertExit(result, 1);
  assert.deepEqual(result.found, ["version", "gone", "write", "plan"].map((name) => `manifest-mismatch:${name}`));
  assert.deepEqual((await check({ ...SERVER_JSON, version: "2.0.0" })).found, ["manifest-mismatch:version"]);
});

Deno.test("a manifest that is no JSON object is exit 2", async () => {
  for (
    const [text, message] of [['{\n"name" 1}', /m\.json:2:/], ["[]", /not a JSON object/], ["", /not a JSON/]] as const
  ) {
    const result = await check(text);
    assertExit(result, 2);
    assert.match(result.stderr, message);
  }
});
