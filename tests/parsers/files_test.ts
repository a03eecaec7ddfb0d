/** Damaged manifests, locks, token files and baselines. */
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { Manifest } from "../../src/features/audit/manifest/manifest.ts";
import { driftOf } from "../../src/features/contract/drift.ts";
import { lockText, readLock } from "../../src/features/contract/lock_file.ts";
import { TokenFile } from "../../src/mcp/oauth/token_file.ts";
import { parseBaseline } from "../../src/results/baseline.ts";
import { damaged, damages } from "../support/damage.ts";
import { fuzz } from "../support/fuzz.ts";
import { folder, ROOT } from "../support/ocarina.ts";
import { memoryHost } from "../support/results.ts";
import { textOfPieces, unlessRefused } from "./support.ts";

const MANIFESTS = [
  {
    name: "invalid.acme/shop",
    description: "A shop.",
    version: "1.0.0",
    packages: [{ registryType: "npm", identifier: "shop", version: "1.0.0", transport: { type: "stdio" } }],
    remotes: [{ type: "sse", url: "https://acme.invalid/sse", headers: [{ name: "A" }] }],
  },
  {
    manifest_version: "0.3",
    name: "shop",
    version: "1.0.0",
    description: "A shop.",
    author: { name: "Acme" },
    server: { type: "node", entry_point: "a.js", mcp_config: { command: "node" } },
    tools: [{ name: "read" }],
    prompts: [{ name: "plan", arguments: ["goal"], text: "Plan." }],
  },
];

Deno.test("a damaged manifest is refused, or has findings with a place", async () => {
  using dir = folder();
  const live = {
    discovery: { serverInfo: { version: "1.0.0" } },
    tools: [{ name: "read", label: "read", fields: {} }],
    prompts: [{ name: "plan", label: "plan", fields: { arguments: [{ name: "goal" }] } }],
  };
  const oddArgument = { ...MANIFESTS[1], prompts: [{ name: "plan", arguments: [{ toString: 1 }], text: "Plan." }] };
  dir.write("m.json", JSON.stringify(oddArgument));
  const { findings } = await new Manifest(join(dir.path, "m.json")).inspect(live);
  assert.match(findings.at(-1)!.message, /the manifest says \[\{"toString":1\}\]/);
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...MANIFESTS), damages, async (fields, changes) => {
      dir.write("m.json", damaged(fields, changes));
      const manifest = unlessRefused(() => new Manifest(join(dir.path, "m.json")));
      const findings = (await manifest?.inspect(live))?.findings ?? [];
      if (changes.length === 0) assert.deepEqual(findings, []);
      for (const { at, message } of findings) assert.ok(at?.line && !/undefined|\[object /.test(message), message);
    }),
    fuzz(300),
  );
});

Deno.test("a damaged lock of a config is refused, or can be compared, and written and read again", async () => {
  using dir = folder();
  const released = join(ROOT, "fixtures/released/shop.json.lock");
  const [whole] = readLock(released).servers.values();
  const path = join(dir.path, "lock");
  await fc.assert(
    fc.property(damages, (changes) => {
      writeFileSync(path, damaged(JSON.parse(readFileSync(released, "utf8")), changes));
      const lock = unlessRefused(() => readLock(path));
      if (!lock) return;
      writeFileSync(path, lockText(lock));
      assert.equal(lockText(readLock(path)), lockText(lock));
      for (const [name, contract] of lock.servers) driftOf(name, contract, whole);
    }),
    fuzz(200),
  );
});

Deno.test("a damaged token file gives a login that can be sent, or says what is wrong with it", async () => {
  using dir = folder();
  const server = "http://127.0.0.1:1/mcp";
  const login = { access_token: "a", refresh_token: "r", issuer: "i", client_id: "c", renew_at: 1, resource: false };
  const file = new TokenFile(server, memoryHost({ env: { XDG_CONFIG_HOME: dir.path } }).host);
  file.write(login);
  await fc.assert(
    fc.property(damages, (changes) => {
      writeFileSync(file.path, damaged({ format: 1, server, ...login }, changes));
      const { login: found, problem } = file.read();
      if (found) assert.equal(new Headers({ a: found.access_token }).get("a"), found.access_token);
      else assert.ok(problem!.includes(file.path) && changes.length > 0);
      assert.ok(file.loginsAtOrigin().length <= 1);
    }),
    fuzz(200),
  );
});

Deno.test("a baseline's entries come back from a list in JSON or YAML, whatever the server and the name", async () => {
  const syntax = { noun: "rule", ids: ["same-name"], scopes: { noun: "server" } };
  const rest = fc.stringMatching(/^[a-z .#,'[\]@/é-]{0,6}$/);
  const entry = fc.tuple(rest, rest).map(([scope, word]) => `same-name@s${scope}:n${word}`);
  const asYaml = (list: string[]) => list.map((text) => `- "${text}" # why\r\n`).join("");
  await fc.assert(
    fc.property(fc.uniqueArray(entry), fc.constantFrom(JSON.stringify, asYaml), (entries, write) => {
      const found = parseBaseline({ path: "b", text: write(entries) }, syntax);
      assert.deepEqual(found.map(({ id, scope, word }) => `${id}@${scope}:${word}`), entries);
    }),
    fuzz(200),
  );
  await fc.assert(
    fc.property(textOfPieces(["same-name", ..."@:\"'#, \n[]-"]), (text) => {
      const found = unlessRefused(() => parseBaseline({ path: "b", text }, syntax)) ?? [];
      for (const each of found) assert.ok(text.includes(each.text));
    }),
    fuzz(200),
  );
});
