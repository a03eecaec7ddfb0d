/** JSON-RPC itself: ids, errors, notifications and batches. */
import { isObject, type JsonObject } from "../../../base/json.ts";
import { sameJson } from "../../../base/json_compare.ts";
import { CODE, META } from "../../../mcp/protocol/messages.ts";
import {
  type Check,
  inTurn,
  INVALID_PARAMS,
  type Observation,
  seen,
  UNKNOWN_METHOD,
  UNKNOWN_NAME,
  wantError,
} from "../check.ts";
import { Broken, codeOf, type Exchange, got, orBroken } from "../exchange.ts";
import { harmlessMethod } from "../listings.ts";
import { declares, type Probe } from "../probe.ts";

const ERROR_CODES = "https://www.jsonrpc.org/specification#error_object";
const NEED_PARAMS = { tools: "tools/call", resources: "resources/read", prompts: "prompts/get" };

/** Observes that a request's reply has its id, and of the same type. */
export function wantSameId(exchange: Exchange): Observation {
  const { message: { id, method }, reply } = exchange, what = `${method} with the id ${JSON.stringify(id)}`;
  if (!reply) return seen(exchange, `${what} got ${got(exchange)}`);
  const other = reply.id === undefined ? "no id" : `the id ${JSON.stringify(reply.id)}`;
  return seen(exchange, !sameJson(reply.id, id) && `${what} got a reply with ${other}`);
}

const withIds = (...ids: (string | number)[]) => (probe: Probe): Promise<Observation[]> =>
  inTurn(ids, async (id) => [wantSameId(await probe.ask(harmlessMethod(probe), undefined, { id }))]);

/** The one request for a method that does not exist. */
export function unknownMethod(probe: Probe): Promise<Exchange> {
  return probe.once(unknownMethod, () => probe.ask(UNKNOWN_METHOD));
}

/** A request without its name or URI, for each capability. There is nothing that it could run. */
function withoutParams(probe: Probe): Promise<Exchange[]> {
  const methods = Object.entries(NEED_PARAMS).filter(([capability]) => declares(probe, capability));
  return probe.once(withoutParams, () => inTurn(methods, async ([, method]) => [await probe.ask(method, {})]));
}

/** Sends a notification, and observes that it gets no reply and that later requests do. */
async function wantIgnored(probe: Probe, what: string, method: string, params?: JsonObject): Promise<Observation> {
  await probe.ready();
  const start = probe.received.length, harmless = harmlessMethod(probe);
  const worked = probe.exchanges.findLast(({ message }) => message.method === harmless)?.result;
  const told = await probe.tell(method, params, { odd: true });
  // Two round trips give an answer the time to come. One that comes later still fails `reply-id`.
  const after = await inTurn([1, 2], async () => {
    const asked = await orBroken(probe.ask(harmless));
    if (!(asked instanceof Broken)) return [asked];
    throw new Broken(
      `after ${what}, ${asked.message}`,
      { frames: [...told.frames, ...asked.evidence.frames] },
      asked.notes,
    );
  });
  const ours = new Set(probe.exchanges.flatMap(({ message }) => message.id ?? []));
  const answers = probe.received.slice(start).filter(({ stray, value }) =>
    stray && isObject(value) && !ours.has(value.id!)
  );
  const frames = [told, ...answers.length > 0 ? answers : after].flatMap((each) => each.frames);
  if (answers.length > 0) return seen({ frames }, `${what} got a reply`);
  if (told.http && told.http.status >= 500) return seen({ frames }, `${what} got HTTP ${told.http.status}`);
  const refused = worked && after.find(({ result }) => !result);
  return seen({ frames }, refused && `after ${what}, ${harmless} got ${got(refused)}`);
}

/** The checks. */
export const JSON_RPC: Check[] = [{
  id: "id-string",
  level: "MUST",
  rule: "Take a string as a request's id, and give it back as that string, also where it holds only digits.",
  source: "basic#responses",
  run: withIds("check-é", "70001"),
}, {
  id: "id-number",
  level: "MUST",
  rule: "Take an integer as a request's id, and give it back as that integer, also 0 and one beyond 32 bits.",
  source: "basic#responses",
  run: withIds(0, 2 ** 32 + 7),
}, {
  id: "concurrent-requests",
  level: "MUST",
  rule: "Answer each of several requests that are sent without waiting for one another.",
  source: "basic#responses",
  async run(probe) {
    await probe.ready();
    const all = await Promise.allSettled([1, 2, 3].map(() => probe.ask(harmlessMethod(probe))));
    return all.map((each) => {
      if (each.status === "rejected") throw each.reason;
      return seen(each.value, !each.value.reply && `one of three requests at once got ${got(each.value)}`);
    });
  },
}, {
  id: "unknown-method",
  level: "MUST",
  rule: "Answer a request for a method that the server lacks with a JSON-RPC error.",
  source: "basic#responses",
  async run(probe) {
    const asked = await unknownMethod(probe);
    return [seen(asked, !asked.error && `an unknown method got ${got(asked)}`)];
  },
}, {
  id: "unknown-method-code",
  level: "SHOULD",
  rule: "Use the code -32601 for a method that the server lacks.",
  source: ERROR_CODES,
  without: "the unknown method got no error",
  async run(probe) {
    const asked = await unknownMethod(probe);
    return asked.error ? [wantError(asked, "an unknown method", CODE.methodNotFound)] : [];
  },
}, {
  id: "bad-params",
  level: "MUST",
  rule: "Answer a call, a read or a prompt that has no name or URI with an error.",
  source: "basic#responses",
  without: "the server declares no tools, resources or prompts",
  run: async (probe) =>
    (await withoutParams(probe)).map((asked) => {
      const refused = asked.error || asked.result?.isError === true;
      return seen(asked, !refused && `${asked.message.method} with empty params got ${got(asked)}`);
    }),
}, {
  id: "bad-params-code",
  level: "SHOULD",
  rule: "Use the code -32602 (or -32600) for a request whose params do not fit its method.",
  source: ERROR_CODES,
  without: "no request with wrong params got an error",
  run: async (probe) =>
    (await withoutParams(probe)).filter(({ error, result }) => error || result?.isError === true).map((asked) => {
      // Without a name there is no Mcp-Name header either, which may be noticed first.
      const other = codeOf(asked) === -32600 || (probe.stateless && codeOf(asked) === CODE.headerMismatch);
      return other ? seen(asked) : wantError(asked, `${asked.message.method} with empty params`, INVALID_PARAMS);
    }),
}, {
  id: "notification-unanswered",
  level: "MUST",
  rule: "Never answer a notification, not even an unknown one.",
  source: "basic#notifications",
  over: ["stdio", "sse"],
  run: async (probe) => [await wantIgnored(probe, "a notification", `notifications/${UNKNOWN_NAME}`)],
}, {
  id: "cancel-ignored",
  level: "SHOULD",
  rule: "Ignore a cancellation that names a finished request, an unknown one or none, and go on serving.",
  source: "basic/utilities/cancellation#error-handling",
  without: "over Streamable HTTP this revision cancels by closing the stream",
  async run(probe) {
    if (probe.stateless && probe.transport === "http") return [];
    const { id } = (await probe.ask(harmlessMethod(probe))).message;
    const _meta = probe.stateless ? { [META + "protocolVersion"]: probe.revision } : undefined;
    const kinds = Object.entries({
      "a finished request": id,
      "an unknown request": UNKNOWN_NAME,
      "no request": undefined,
    });
    return inTurn(kinds, async ([kind, requestId]) => [
      await wantIgnored(probe, `a cancellation of ${kind}`, "notifications/cancelled", { requestId, _meta }),
    ]);
  },
}, {
  id: "batch",
  level: "MUST",
  from: "2025-03-26",
  until: "2025-03-26",
  rule: "Take a batch: a JSON array of requests.",
  source: "basic#batching",
  over: ["stdio", "http"],
  async run(probe) {
    const id = "batched", method = harmlessMethod(probe), body = JSON.stringify([{ jsonrpc: "2.0", id, method }]);
    const asked = await probe.ask(method, undefined, { id, body, odd: true });
    return [seen(asked, !asked.result && `a batch got ${got(asked)}`)];
  },
}];
