/**
 * `ocarina check` on the real servers: it finds just what their baselines hold, and agrees with the official runner.
 * The baselines are model-labelled: a model confirmed each entry against its frames and the specification.
 */
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { baselineSyntax } from "../../../src/features/check/baseline.ts";
import { CHECKS } from "../../../src/features/check/table.ts";
import { parseBaseline } from "../../../src/results/baseline.ts";
import { assertExit, folder, freePort } from "../../support/ocarina.ts";
import { checkAsJson, type CheckRow } from "../../support/planted.ts";
import { officialRunner } from "../support/official_runner.ts";
import { everythingOver, REAL_SERVERS, serveOverHttp } from "../support/real_servers.ts";
import { startService } from "../support/service.ts";

/** Our checks, and the official runner's that cover the same ground. */
const SAME_GROUND: Record<string, string[]> = {
  "initialize": ["server-initialize"],
  "ping": ["ping"],
  "logging-set-level": ["logging-set-level"],
  "tools-list tools-description": ["tools-list"],
  "resources-list": ["resources-list"],
  "prompts-list": ["prompts-list"],
  "tools-name-format": ["tools-name-format"],
  "result-schema": ["wire-schema-valid"],
  "http-rebinding": ["localhost-host-rebinding-rejected"],
  "http-own-origin": ["localhost-host-valid-accepted"],
  "http-session-id": ["server-session-id-visible-ascii"],
  "http-session-ended": ["server-session-terminated-returns-404"],
  "discover": ["sep-2575-server-implements-discover"],
  "version-unsupported": ["sep-2575-server-unsupported-version-error", "sep-2575-http-server-unsupported-version-400"],
  "meta-required": ["sep-2575-request-meta-invalid-missing-client-capabilities"],
  "meta-optional": ["sep-2575-request-meta-client-info-optional"],
  "http-version-mismatch": ["sep-2575-http-server-header-mismatch-400"],
  "http-unknown-method": ["sep-2575-http-server-method-not-found-404"],
  "http-method-header": ["sep-2243-server-reject-invalid-headers", "sep-2243-server-reject-error-code"],
  "http-name-header": ["sep-2243-server-reject-invalid-headers", "sep-2243-server-reject-error-code"],
  "subscriptions-listen": ["sep-2575-server-sends-subscription-ack"],
  "resources-unknown": ["sep-2164-no-empty-contents", "sep-2164-error-code"],
  "cache-hints": ["sep-2549-tools-list-caching-hints", "sep-2549-ttl-non-negative", "sep-2549-cache-scope-valid"],
  "tools-order": ["tools-list-deterministic-order"],
};

/** The official scenarios that need no `test_*` tool, or not for the checks above. */
const SCENARIOS =
  /^(server-(initialize|session-lifecycle|stateless)|ping|logging-set-level|\w+-list|dns-.*|caching|http-header-.*|sep-2164-.*)$/;

/** The official runner wants a description of each prompt, which the specification calls optional. */
const OPTIONAL = /^(Prompt \d+: missing description(; |$))+$/;

/** Checks a server under `--strict`, with its baseline and that of its transport. Every entry must be needed. */
async function holdsBaseline(name: string, transport: "stdio" | "http" | "sse", server: string[]) {
  const path = (file: string) => join(import.meta.dirname!, "baselines", file),
    extra = path(`${name}.${transport}.txt`);
  const text = readFileSync(path(`${name}.txt`), "utf8") + (existsSync(extra) ? readFileSync(extra, "utf8") : "");
  using files = folder({ "known.txt": text });
  const flags = ["--strict", "--baseline", join(files.path, "known.txt"), "--startup-timeout", "3m"];
  const result = await checkAsJson([...flags, ...server], { timeoutMs: 600_000 });
  assert.deepEqual(result.red.filter(({ known }) => !known), []);
  assertExit(result, 0);
  const known = parseBaseline({ path: name, text }, baselineSyntax(CHECKS.map(({ id }) => id)));
  assert.deepEqual(result.redIds, known.map(({ id }) => id).sort());
  const eras = REAL_SERVERS[name].stateless.some((each) => each === transport) ? ["2026-07-28"] : [];
  assert.deepEqual([...new Set(result.checks.map(({ protocol }) => protocol))], ["2025-11-25", ...eras]);
  return result.checks;
}

async function agreesWithOfficial(url: string, revision: string, ours: CheckRow[]) {
  const { checks } = await officialRunner(["server", "--url", url, "--suite", "all", "--spec-version", revision]);
  const compared: string[] = [];
  for (const [ids, officialIds] of Object.entries(SAME_GROUND)) {
    // The official runner also asks for what a server does not declare, and fails it for lacking that.
    const own = ours.filter(({ id, status }) => ids.split(" ").includes(id) && status !== "not_applicable");
    const theirs = checks.filter(({ scenario, id, status }) =>
      SCENARIOS.test(scenario) && officialIds.includes(id) && /SUCCESS|FAILURE|WARNING/.test(status)
    );
    if (own.length === 0 || theirs.length === 0) continue;
    const holds = theirs.every(({ status, errorMessage }) => status === "SUCCESS" || OPTIONAL.test(errorMessage ?? ""));
    const said = JSON.stringify({ own, theirs: theirs.map(({ details: _, ...rest }) => rest) }, null, 2);
    assert.equal(own.every(({ status }) => status === "pass"), holds, said);
    compared.push(...own.map(({ id }) => id));
  }
  const opening = revision === "2026-07-28" ? ["discover"] : ["initialize", "ping"];
  for (const id of [...opening, "tools-list", "resources-list", "prompts-list", "http-rebinding", "result-schema"]) {
    assert.ok(compared.includes(id), `${id} was not compared in ${revision}`);
  }
  console.log(`${revision}: ${compared.length} checks agree`);
}

for (const [name, server] of Object.entries(REAL_SERVERS)) {
  Deno.test(`check finds the baseline of ${name} over stdio`, async () => {
    using data = folder();
    await holdsBaseline(name, "stdio", await server.stdio(data.path));
  });

  if (!server.http) continue;
  Deno.test(`check finds the baseline of ${name} over HTTP, and agrees with the official runner`, async () => {
    await using service = await serveOverHttp(name);
    const checks = await holdsBaseline(name, "http", [service.url]);
    for (const [revision, ours] of Map.groupBy(checks, ({ protocol }) => protocol)) {
      await agreesWithOfficial(service.url, revision, ours);
    }
  });
}

Deno.test("check finds the baseline of everything over HTTP+SSE", async () => {
  const port = freePort();
  await using _service = await startService({
    name: "everything",
    prepare: () => Promise.resolve(everythingOver("sse", String(port))),
    probe: async () => (await Deno.connect({ hostname: "127.0.0.1", port })).close(),
    signal: "KILL",
  });
  await holdsBaseline("everything", "sse", [`http://127.0.0.1:${port}/sse`]);
});
