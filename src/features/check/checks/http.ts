/** HTTP in every revision: statuses, content types and sessions. */
import { REVISION, SESSION } from "../http_wire.ts";
import { type Check, doubtOf, seen, UNKNOWN_NAME, UNKNOWN_REVISION, wantStatus, WITH_SESSIONS } from "../check.ts";
import { Broken, type Exchange, got } from "../exchange.ts";
import { harmlessMethod } from "../listings.ts";
import type { Probe } from "../probe.ts";

const SENDING = "basic/transports#sending-messages-to-the-server", SESSIONS = "basic/transports#session-management";
const STREAMABLE = { over: ["http"], from: "2025-03-26" } as const;
const OF_SESSIONS = { ...STREAMABLE, ...WITH_SESSIONS, without: "the server gives no session id" } as const;

/** Whether a request got a 4xx status. */
export const isRefusal = ({ http }: Exchange): boolean => http!.status >= 400 && http!.status < 500;

/** The opening of one more session. */
export async function secondOpening(probe: Probe): Promise<Exchange> {
  await probe.ready();
  return probe.once(secondOpening, () => probe.initialize(probe.revision, { odd: true }));
}

/** The checks. */
export const HTTP: Check[] = [{
  id: "http-notification",
  level: "MUST",
  ...STREAMABLE,
  rule: "Answer a notification with 202 and no body, or with an error status where the server cannot accept it.",
  source: SENDING,
  async run(probe) {
    const unknown = await probe.tell(`notifications/${UNKNOWN_NAME}`, undefined, { odd: true });
    const known = probe.exchanges.filter(({ message, http }) => message.method === "notifications/initialized" && http);
    return [...known.slice(0, 1), unknown].map((told) => {
      const { status, body } = told.http!, what = told === unknown ? "a notification" : String(told.message.method);
      if (told === unknown && status >= 400) return seen(told);
      return status === 202 ? seen(told, body !== "" && `${what} got a body`) : wantStatus(told, what, 202);
    });
  },
}, {
  id: "http-bad-json",
  level: "SHOULD",
  ...STREAMABLE,
  rule: "Refuse a body that is not JSON with a 4xx status or the error -32700.",
  source: "https://www.jsonrpc.org/specification#error_object",
  async run(probe) {
    const told = await probe.tell(undefined, undefined, { body: '{"jsonrpc":', odd: true });
    const refused = isRefusal(told) || told.frames.some((frame) => frame.startsWith("<") && frame.includes("-32700"));
    return [seen(told, !refused && `a body that is not JSON got HTTP ${told.http!.status}`)];
  },
}, {
  id: "http-get",
  level: "MUST",
  ...STREAMABLE,
  ...WITH_SESSIONS,
  rule: "Answer a GET with an event stream, or with 405.",
  source: "basic/transports#listening-for-messages-from-the-server",
  async run(probe) {
    const asked = await probe.tell(undefined, undefined, { verb: "GET", odd: true })
      .catch((error) => error instanceof Broken && error.excusable ? error : Promise.reject(error));
    // Some servers hold a stream's headers back until its first event.
    if (asked instanceof Broken) return [doubtOf(asked)];
    const { status, type } = asked.http!;
    const holds = status === 405 || (status === 200 && type === "text/event-stream");
    return [seen(asked, !holds && `a GET got HTTP ${status}${type && ` with ${type}`}`)];
  },
}, {
  id: "http-version-header",
  level: "MUST",
  ...STREAMABLE,
  ...WITH_SESSIONS,
  from: "2025-06-18",
  rule: "Refuse a request whose `MCP-Protocol-Version` header names an unknown revision with 400.",
  source: "basic/transports#protocol-version-header",
  async run(probe) {
    const headers = { [REVISION]: UNKNOWN_REVISION };
    const asked = await probe.ask(harmlessMethod(probe), undefined, { headers, odd: true });
    return [wantStatus(asked, `a request with MCP-Protocol-Version: ${UNKNOWN_REVISION}`, 400)];
  },
}, {
  id: "http-session-id",
  level: "MUST",
  ...OF_SESSIONS,
  rule: "Make session ids of visible ASCII characters only, with no space.",
  source: SESSIONS,
  run({ exchanges: [opening] }) {
    const id = opening.http!.headers.get(SESSION);
    return id === null ? [] : [seen(opening, !/^[!-~]+$/.test(id) && "the session id has another character, or none")];
  },
}, {
  id: "http-session-required",
  level: "SHOULD",
  ...OF_SESSIONS,
  rule: "Refuse a request without its session id with 400, where the server needs one.",
  source: SESSIONS,
  without: "the server gives no session id, or does not need it",
  async run(probe) {
    if (!probe.session[SESSION]) return [];
    const asked = await probe.ask(harmlessMethod(probe), undefined, { headers: { [SESSION]: undefined }, odd: true });
    return asked.result ? [] : [wantStatus(asked, "a request without its session id", 400)];
  },
}, {
  id: "http-session-ended",
  level: "MUST",
  ...OF_SESSIONS,
  rule: "Answer a request in a session that has ended with 404, which tells the client to begin a new one.",
  source: SESSIONS,
  without: "the server gives no session id, or does not let clients end a session",
  async run(probe) {
    if (!probe.session[SESSION]) return [];
    const opening = await secondOpening(probe);
    if (!opening.result) return [{ evidence: opening, doubt: `a second session's initialize got ${got(opening)}` }];
    const asking = { headers: await probe.initialized(opening), odd: true };
    const ended = await probe.tell(undefined, undefined, { ...asking, verb: "DELETE" });
    if (ended.http!.status >= 300) return [];
    const late = await probe.ask(harmlessMethod(probe), undefined, asking);
    const { fault } = wantStatus(late, "a request after its session's DELETE", 404);
    return [seen({ frames: [...ended.frames, ...late.frames] }, fault)];
  },
}];

/** The checks that read every response. */
export const EVERY_RESPONSE: Check[] = [{
  id: "http-content-type",
  level: "MUST",
  ...STREAMABLE,
  rule: "Answer a request with `application/json` or `text/event-stream`.",
  source: SENDING,
  run: ({ exchanges }) =>
    exchanges.filter(({ message, http, odd }) => message.id !== undefined && http && http.status < 300 && !odd)
      .map((exchange) => {
        const { type } = exchange.http!, holds = type === "application/json" || type === "text/event-stream";
        return seen(exchange, !holds && `a request was answered with ${type || "no content type"}`);
      }),
}, {
  id: "http-error-status",
  level: "SHOULD",
  ...STREAMABLE,
  ...WITH_SESSIONS,
  rule:
    "Send a request's JSON-RPC error with the status 200: clients do not read it under another, and take 404 for the session's end.",
  source: SENDING,
  without: "the server sent no error",
  run: ({ exchanges }) =>
    exchanges.filter(({ message, error, odd }) => error && !odd && message.method !== "initialize").map((exchange) =>
      seen(exchange, exchange.http!.status >= 400 && `${exchange.message.method} got ${got(exchange)}`)
    ),
}];
