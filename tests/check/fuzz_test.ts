/** `ocarina check` on servers whose messages have random wrong shapes. FUZZ_RUNS and FUZZ_SEED make it run longer. */
import assert from "node:assert/strict";
import { garbler } from "../../fixtures/check/garble.ts";
import { httpHandler } from "../../fixtures/check/http.ts";
import { fuzz } from "../support/fuzz.ts";
import { fixture } from "../support/ocarina.ts";
import { checkAsJson } from "../support/planted.ts";

const { seed: FIRST, numRuns: RUNS } = fuzz(4);

async function overHttp(seed: number) {
  const handler = httpHandler({ fault: "none", revisions: ["2025-11-25", "2026-07-28"], listed: 0, ran() {} });
  const garble = garbler(seed, [0.05, 0.2, 0.6][seed % 3]);
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const response = await handler(request, await request.text());
    const text = await response.text();
    return new Response(text.replace(/\{.*\}/g, (json) => garble(JSON.parse(json))) || null, response);
  });
  return await checkAsJson([`http://127.0.0.1:${server.addr.port}/mcp`]);
}

// A reply whose id was garbled is waited for.
const overStdio = (seed: number) =>
  checkAsJson(["--timeout", "200ms", "--startup-timeout", "5s", ...fixture("check/server.ts", `garble:${seed}`)]);

Deno.test("a server with wrong shapes gets a verdict or a clear error", async () => {
  for (let seed = FIRST; seed < FIRST + RUNS; seed++) {
    const { code, report, text } = await (seed % 4 === 0 ? overStdio : overHttp)(seed);
    assert.equal(/.*internal error.*/.exec(text)?.[0], undefined, `seed ${seed}`);
    assert.ok([0, 1, 3].includes(code) && report.ok === (code === 0), `seed ${seed}: exit ${code}`);
  }
});
