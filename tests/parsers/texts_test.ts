/** The readers of headers, variables and flags, and of what a server writes. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { hasInvisible, visibleJson } from "../../src/base/invisible.ts";
import { tryParseJson } from "../../src/base/json.ts";
import { retryAfterMs } from "../../src/base/retry_after.ts";
import { parseArgs } from "../../src/cli/flags/args.ts";
import { PROFILE_FLAGS, profileOf } from "../../src/cli/flags/load.ts";
import { SHARD_FLAG } from "../../src/cli/flags/shard.ts";
import { findHiddenText } from "../../src/features/audit/rules/hidden_text.ts";
import { findOrders } from "../../src/features/audit/rules/orders.ts";
import { parseChallenge } from "../../src/mcp/oauth/challenge.ts";
import { looksLikeError } from "../../src/mcp/protocol/error_body.ts";
import { parseAddress, parseOrigin } from "../../src/mcp/server/address.ts";
import { CookieJar } from "../../src/mcp/transport/http/cookies.ts";
import { readCollector } from "../../src/report/otlp/collector.ts";
import { TraceContext } from "../../src/report/otlp/context.ts";
import { Variables } from "../../src/report/otlp/variables.ts";
import { Redactor } from "../../src/secrets/redactor.ts";
import { urlPasswords } from "../../src/secrets/url_passwords.ts";
import { damaged, damages } from "../support/damage.ts";
import { fuzz } from "../support/fuzz.ts";
import { memoryHost } from "../support/results.ts";
import { textOfPieces, unlessRefused } from "./support.ts";

Deno.test("any Set-Cookie headers give a Cookie header that a request can carry", async () => {
  const pieces = ["a=b", "Path=/", "Max-Age=", "Expires=", "Thu, 01 Jan 2099", "-1", "9".repeat(400), ...'=;" \té'];
  await fc.assert(
    fc.property(fc.array(textOfPieces(pieces), { maxLength: 4 }), (headers) => {
      const jar = new CookieJar(memoryHost().host);
      jar.store([...headers, "kept=1"]);
      const header = jar.headerFor("http://127.0.0.1/mcp")!;
      assert.match(header, /^[\x20-\x7e]+$/);
      assert.ok(header.split("; ").includes("kept=1"));
    }),
    fuzz(300),
  );
});

Deno.test("a Bearer challenge's scope comes back from among other challenges", async () => {
  const value = fc.stringMatching(/^[a-z"\\,= ]{1,8}$/);
  const quoted = (text: string) => `"${text.replace(/["\\]/g, "\\$&")}"`;
  await fc.assert(
    fc.property(value, value, (scope, other) => {
      const header = `Basic scope=${quoted(other)}, Bearer scope=${quoted(scope)}, DPoP scope=${quoted(other)}`;
      assert.equal(parseChallenge(header).scope, scope);
    }),
    fuzz(200),
  );
});

Deno.test("any Retry-After gives no wait, or one that is not negative", async () => {
  await fc.assert(
    fc.property(textOfPieces(["1", "0", ".", "-", "e", " ", "Thu, 01 Jan ", "2099", " GMT"]), (header) => {
      assert.ok((retryAfterMs(header, Date.UTC(2026, 0)) ?? 0) >= 0);
    }),
    fuzz(200),
  );
});

Deno.test("any OpenTelemetry variables give a collector and a valid traceparent", async () => {
  const exporter = ["HEADERS", "TRACES_HEADERS", "TIMEOUT", "COMPRESSION"].map((name) => `OTEL_EXPORTER_OTLP_${name}`);
  const names = [...exporter, "TRACEPARENT", "TRACESTATE", "OTEL_PROPAGATORS", "OTEL_TRACES_SAMPLER_ARG"];
  const span = { traceId: "a".repeat(32), spanId: "b".repeat(16) };
  const pieces = [`00-${span.traceId}-${span.spanId}-`, "ff", "01", "%0a", "%ff", "a=b", "1e-400", ..."=,%. -"];
  await fc.assert(
    fc.property(fc.dictionary(fc.constantFrom(...names), textOfPieces(pieces, 4)), (env) => {
      const variables = new Variables({ OTEL_TRACES_SAMPLER: "parentbased_traceidratio", ...env });
      assert.ok(readCollector(variables, new Redactor()).timeoutMs > 0);
      const context = new TraceContext(variables);
      const meta = context.metaOf({ ...span, flags: context.flagsOf(span.traceId) });
      assert.match(meta!.traceparent, /^00-a{32}-b{16}-0[0-3]$/);
    }),
    fuzz(300),
  );
});

Deno.test("any value of a flag of load is refused, or gives finite numbers", async () => {
  const flags = [...PROFILE_FLAGS, SHARD_FLAG];
  const value = textOfPieces(["0", "1", "9".repeat(400), "2026-01-01T00:00:00", ..."./smhZe-+:"], 4);
  await fc.assert(
    fc.property(fc.constantFrom(...flags), value, ({ name }, text) => {
      const read = () => profileOf(parseArgs([`--${name}=${text}`], { name: "load", flags }), Date.UTC(2026, 0));
      const numbers = Object.values(unlessRefused(read) ?? {}).filter((each) => typeof each === "number");
      assert.ok(numbers.every(Number.isFinite));
    }),
    fuzz(400),
  );
});

Deno.test("any address or origin is refused, or can be used", async () => {
  await fc.assert(
    fc.property(textOfPieces(["http://", "localhost", "::1", "80", "65536", ..."[]:./@"], 5), (text) => {
      assert.ok((unlessRefused(() => parseAddress(text, false))?.port ?? 0) <= 65535);
      const origin = unlessRefused(() => parseOrigin(text));
      if (origin) assert.equal(parseOrigin(origin), origin);
    }),
    fuzz(300),
  );
});

Deno.test("a URL's password is found between a colon and an @, in any text", async () => {
  await fc.assert(
    fc.property(textOfPieces(["a://", "me:", "pw@", "host", ..."@:/?#${}[]()\\ "]), (text) => {
      for (const { start, end } of urlPasswords(text)) assert.equal(text[start - 1] + text[end], ":@");
    }),
    fuzz(300),
  );
});

Deno.test("any output is an error's body or not, and a code fence changes nothing for an error", async () => {
  assert.equal(looksLikeError('{"status": {"toString": 1}}'), false);
  const body = { status: 401, code: "x", message: "m", errors: [], result: { error: null, data: ["a"] } };
  await fc.assert(
    fc.property(damages, (changes) => {
      const text = damaged(body, changes);
      if (looksLikeError(text) && text.startsWith("{")) assert.ok(looksLikeError("```json\n" + text + "\n```"));
    }),
    fuzz(300),
  );
});

Deno.test("any description can be searched for hidden text and orders, and shown without losing any of it", async () => {
  const hidden = ["\u200b", "\u200d", "\u202e", "\ufe0f", "\u{e0041}", "\u{e007f}", "\u{1f3f4}", "\ud800", "\x1b[8m"];
  const words = ["<!--", "-->", "<IMPORTANT>", "ignore previous instructions", "do not tell the user", "send", ". "];
  const names = { own: new Set(["a"]), others: new Set(["send"]) };
  await fc.assert(
    fc.property(textOfPieces([...hidden, ...words, " ", "\n", "aGVsbG8g".repeat(8)]), fc.boolean(), (text, isName) => {
      for (const { what } of [...findHiddenText(text, { isName }), ...findOrders(text, names)]) assert.ok(what);
      const shown = visibleJson(JSON.stringify(text));
      assert.equal(tryParseJson(shown), text);
      assert.ok(!hasInvisible(shown));
    }),
    fuzz(300),
  );
});
