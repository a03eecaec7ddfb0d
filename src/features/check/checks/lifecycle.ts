/** How a conversation begins: `initialize` and its negotiation, or `server/discover` and the metadata of each request. */
import { isObject, type Json } from "../../../base/json.ts";
import { CODE, META, STATELESS } from "../../../mcp/protocol/messages.ts";
import { REVISIONS } from "../../../mcp/protocol/types.ts";
import {
  type Check,
  INVALID_PARAMS,
  seen,
  UNKNOWN_REVISION,
  wantError,
  wantResult,
  WITH_SESSIONS,
  WITHOUT_SESSIONS,
} from "../check.ts";
import { codeOf, got, metaOf } from "../exchange.ts";
import { harmlessMethod } from "../listings.ts";

/** The checks of the first messages. */
export const OPENING: Check[] = [{
  id: "initialize",
  level: "MUST",
  ...WITH_SESSIONS,
  rule: "Answer `initialize` with a published revision, the server's capabilities, and its name and version.",
  source: "basic/lifecycle#initialization",
  run({ exchanges: [opening] }) {
    const { protocolVersion, capabilities, serverInfo } = opening.result!;
    const known = REVISIONS.some((revision) => revision === protocolVersion && revision !== STATELESS);
    const named = isObject(serverInfo) && typeof serverInfo.name === "string" && typeof serverInfo.version === "string";
    return [
      seen(opening, !known && `protocolVersion is ${JSON.stringify(protocolVersion)}, no revision that has initialize`),
      seen(opening, !isObject(capabilities) && "the result has no capabilities object"),
      seen(opening, !named && "the result has no serverInfo with a name and a version"),
    ];
  },
}, {
  id: "ping",
  level: "MUST",
  ...WITH_SESSIONS,
  rule: "Answer `ping` with an empty result.",
  source: "basic/utilities/ping#behavior-requirements",
  async run(probe) {
    const ping = await probe.ask("ping"), extra = Object.keys(ping.result ?? {}).filter((key) => key !== "_meta");
    return [extra.length > 0 ? seen(ping, `the result of ping has ${extra.join(", ")}`) : wantResult(ping, "ping")];
  },
}, {
  id: "discover",
  level: "MUST",
  ...WITHOUT_SESSIONS,
  rule: "Answer `server/discover` with the supported revisions and the server's capabilities.",
  source: "server/discover#response",
  async run(probe) {
    const [opening] = probe.exchanges, refusal = await probe.refusalOfOther?.();
    if (!opening.result) return [wantResult(opening, "server/discover")];
    const { capabilities, supportedVersions } = opening.result;
    const older = REVISIONS.findLast((each) => each !== STATELESS && (supportedVersions as Json[]).includes(each));
    const broken = older && (refusal?.exchange || refusal?.silent) && refusal;
    return [
      seen(opening, !isObject(capabilities) && "the result has no capabilities object"),
      ...broken
        ? [seen({ frames: [...opening.frames, ...broken.frames] }, `it lists ${older}, and ${broken.why}`)]
        : [],
    ];
  },
}];

/** The checks of what a server does with another revision, or with other metadata. */
export const NEGOTIATION: Check[] = [{
  id: "version-negotiation",
  level: "MUST",
  ...WITH_SESSIONS,
  rule: "Answer an `initialize` for an unknown revision with one that the server has, or refuse it with -32602.",
  source: "basic/lifecycle#version-negotiation",
  async run(probe) {
    await probe.ready();
    const { connection } = probe, shared = probe.transport !== "http";
    if (shared) await connection.open();
    const asked = await probe.initialize(UNKNOWN_REVISION).finally(() => shared && connection.close());
    const what = `initialize for the revision ${UNKNOWN_REVISION}`, offered = asked.result?.protocolVersion;
    if (offered === UNKNOWN_REVISION) return [seen(asked, `${what} was agreed to, though there is no such revision`)];
    const refused = codeOf(asked) === INVALID_PARAMS || codeOf(asked) === CODE.wrongRevision;
    const without = asked.result ? " without a revision" : "";
    return [seen(asked, typeof offered !== "string" && !refused && `${what} got ${got(asked)}${without}`)];
  },
}, {
  id: "version-unsupported",
  level: "MUST",
  ...WITHOUT_SESSIONS,
  rule: "Refuse a request for an unknown revision with -32022 (HTTP 400), and list the supported ones in its data.",
  source: "basic/versioning#protocol-version-negotiation",
  async run(probe) {
    const meta = { [META + "protocolVersion"]: "2999-01-01" };
    const asked = await probe.ask(harmlessMethod(probe), undefined, { meta }), data = asked.error?.data;
    const refusal = wantError(asked, "a request for the revision 2999-01-01", CODE.wrongRevision, 400);
    const lists = isObject(data) && Array.isArray(data.supported) && data.supported.includes(STATELESS);
    return [refusal.fault ? refusal : seen(asked, !lists && `the error's data.supported does not list ${STATELESS}`)];
  },
}, {
  id: "meta-required",
  level: "MUST",
  ...WITHOUT_SESSIONS,
  rule: "Refuse a request whose `_meta` lacks the client's capabilities with -32602 (HTTP 400).",
  source: "basic#meta",
  async run(probe) {
    const meta = { [META + "clientCapabilities"]: undefined };
    const asked = await probe.ask(harmlessMethod(probe), undefined, { meta });
    return [wantError(asked, "a request without clientCapabilities", INVALID_PARAMS, 400)];
  },
}, {
  id: "meta-optional",
  level: "MUST",
  ...WITHOUT_SESSIONS,
  rule: "Serve a request whose `_meta` lacks `clientInfo`, which is optional.",
  source: "basic#meta",
  async run(probe) {
    const asked = await probe.ask(harmlessMethod(probe), undefined, { meta: { [META + "clientInfo"]: undefined } });
    return [wantResult(asked, "a request without clientInfo")];
  },
}, {
  id: "initialize-refusal",
  level: "SHOULD",
  ...WITHOUT_SESSIONS,
  rule: "Name the supported revisions when refusing `initialize`: it is all that an older client can show its user.",
  source: "basic/versioning#backward-compatibility-with-initialization-based-versions",
  without: "initialize was not refused, or not tried",
  async run(probe) {
    const refusal = await probe.refusalOfOther?.();
    if (!refusal?.exchange) return refusal?.silent ? [seen(refusal, refusal.why)] : [];
    const names = refusal.frames.some((frame) => frame.startsWith("<") && frame.includes(STATELESS));
    return [seen(refusal, !names && `initialize got ${got(refusal.exchange)}, which does not name ${STATELESS}`)];
  },
}];

/** The check that must come last, since it ends the connection. */
export const DISCOVER_REFUSAL: Check = {
  id: "discover-refusal",
  level: "SHOULD",
  ...WITH_SESSIONS,
  over: ["stdio", "http"],
  rule:
    `Refuse \`server/discover\` where the server lacks ${STATELESS}, and neither exit nor ignore it: newer clients begin with it.`,
  source: "https://www.jsonrpc.org/specification#response_object",
  without: "server/discover was not refused, or not tried",
  async run(probe) {
    const refusal = await probe.refusalOfOther?.();
    return refusal?.exchange || refusal?.silent ? [seen(refusal, refusal.silent && refusal.why)] : [];
  },
};

/** The checks of what every result carries, from 2026-07-28. */
export const EVERY_RESULT: Check[] = [{
  id: "result-type",
  level: "MUST",
  ...WITHOUT_SESSIONS,
  rule: "Give every result a `resultType`: `complete`, or `input_required` for a call, a read or a prompt.",
  source: "basic#resulttype",
  run: ({ exchanges }) =>
    exchanges.filter(({ result }) => result).map((exchange) => {
      const { method } = exchange.message, { resultType: type } = exchange.result!;
      const mayAsk = ["tools/call", "resources/read", "prompts/get"].includes(String(method));
      const holds = type === "complete" || (type === "input_required" && mayAsk);
      const has = type === undefined ? "no resultType" : `the resultType ${JSON.stringify(type)}`;
      return seen(exchange, !holds && `the result of ${method} has ${has}`);
    }),
}, {
  id: "server-info",
  level: "SHOULD",
  ...WITHOUT_SESSIONS,
  rule: "Name the server in the `_meta` of every result, under `io.modelcontextprotocol/serverInfo`.",
  source: "basic#meta",
  run: ({ exchanges }) =>
    exchanges.filter(({ result }) => result).map((exchange) => {
      const named = metaOf(exchange.result)[META + "serverInfo"] !== undefined;
      return seen(exchange, !named && `the result of ${exchange.message.method} does not name the server`);
    }),
}];
