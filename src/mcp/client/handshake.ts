/** Agrees on a revision: `initialize` by default, and `server/discover` where that is refused or 2026-07-28 is pinned. */
import { failuresOf, type Note, noteOf, unreachableError } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject, objectOrEmpty, textOf } from "../../base/json.ts";
import { VERSION } from "../../base/version.ts";
import { settlesWithin } from "../../base/waiting.ts";
import { DEFAULT_REVISION, ERROR_CODE, META_PREFIX, metaOf, STATELESS } from "../protocol/messages.ts";
import { type Capabilities, type Discovery, type Revision, REVISIONS, type RpcError } from "../protocol/types.ts";
import { ActiveCall } from "./call.ts";
import { warnOfRefusedResult } from "./refused_replies.ts";
import type { RpcClient } from "./rpc.ts";

const CLIENT_INFO = { name: "ocarina", version: VERSION };

/** How long a server that has answered a later request still gets for `server/discover`. */
const DISCOVER_GRACE_MS = 2000;

/** The HTTP statuses by which servers refuse a handshake that they do not know. */
const UNKNOWN_HANDSHAKE_STATUSES = [400, 404, 405, 422];

/** `offered` has the revisions that the server named instead. */
type FailedAttempt = { reason: string; offered?: string[]; notes?: Note[] };
type AttemptOutcome = Discovery | FailedAttempt;

/** Gives the client for each attempt. */
type GetClient = () => Promise<RpcClient> | RpcClient;

function clientCapabilities(
  revision: Revision,
  { elicitation, sampling }: Capabilities = {},
  extensions?: JsonObject,
): JsonObject {
  const declared: JsonObject = { roots: revision === STATELESS ? {} : { listChanged: true } };
  if (elicitation) declared.elicitation = revision >= "2025-11-25" ? { form: {}, url: {} } : {};
  if (sampling) declared.sampling = {};
  if (extensions) declared.extensions = extensions;
  return declared;
}

/** The `_meta` entries that every request carries from 2026-07-28. */
export function statelessMeta(capabilities?: Capabilities, extensions?: JsonObject): JsonObject {
  return {
    [META_PREFIX + "protocolVersion"]: STATELESS,
    [META_PREFIX + "clientInfo"]: CLIENT_INFO,
    [META_PREFIX + "clientCapabilities"]: clientCapabilities(STATELESS, capabilities, extensions),
  };
}

const stringsOf = (value: Json | undefined): string[] => Array.isArray(value) ? value.map(textOf) : [];

/** The revisions that an error says the server has. */
export const offeredRevisions = ({ data }: RpcError): string[] => isObject(data) ? stringsOf(data.supported) : [];

/** The newest of the offered revisions that has sessions, since rondos rely on their state; else the stateless one. */
export function preferredRevision(offered: readonly string[]): Revision | undefined {
  const known = REVISIONS.filter((revision) => offered.includes(revision));
  return known.findLast((revision) => revision !== STATELESS) ?? known[0];
}

export function refusalOf({ server }: RpcClient, method: string, error: RpcError): FailedAttempt {
  return { reason: `${server} refused ${method}: ${error.message} (${error.code})`, offered: offeredRevisions(error) };
}

function discoveryOf(protocolVersion: Revision, result: JsonObject, info: Json | undefined): Discovery {
  const capabilities = objectOrEmpty(result.capabilities);
  const discovery: Discovery = { protocolVersion, serverInfo: objectOrEmpty(info), capabilities };
  if (typeof result.instructions === "string") discovery.instructions = result.instructions;
  return discovery;
}

async function initialize(rpc: RpcClient, revision: Revision, call: ActiveCall): Promise<AttemptOutcome> {
  const capabilities = clientCapabilities(revision, rpc.options.capabilities, rpc.spec.extensions);
  const params = { protocolVersion: revision, capabilities, clientInfo: CLIENT_INFO };
  const { result, error } = await rpc.request("initialize", params, call);
  if (!result) return refusalOf(rpc, "initialize", error!);
  const pinned = rpc.spec.protocol;
  const agreed = REVISIONS.find((known) => known === result.protocolVersion);
  if (!agreed || agreed === STATELESS || (pinned && agreed !== pinned)) {
    const named = result.protocolVersion === undefined ? "no revision" : `revision ${textOf(result.protocolVersion)}`;
    return { reason: `${rpc.server} answered initialize with ${named}` };
  }
  warnOfRefusedResult(rpc, agreed, { method: "initialize", result });
  rpc.send({ method: "notifications/initialized" });
  return discoveryOf(agreed, result, result.serverInfo);
}

async function discover(rpc: RpcClient, call: ActiveCall): Promise<AttemptOutcome> {
  const params = { _meta: statelessMeta(rpc.options.capabilities, rpc.spec.extensions) };
  const firstReply = rpc.request("server/discover", params, call);
  if (rpc.spec.transport === "stdio" && !await settlesWithin(firstReply, DISCOVER_GRACE_MS)) {
    // A server that ignores a request answers a later one. A server that is only slow to start answers neither.
    const ping = rpc.request("ping", params, new ActiveCall(call.options));
    await Promise.race([ping, firstReply]).catch(() => {});
    if (!await settlesWithin(firstReply, DISCOVER_GRACE_MS)) return { reason: `${rpc.server} ignored server/discover` };
  }
  let reply = await firstReply;
  // One instance behind a load balancer may refuse a revision that the next one has.
  if (reply.error?.code === ERROR_CODE.wrongRevision && offeredRevisions(reply.error).includes(STATELESS)) {
    reply = await rpc.request("server/discover", params, call);
  }
  const { result, error } = reply;
  if (!result) return refusalOf(rpc, "server/discover", error!);
  const offered = stringsOf(result.supportedVersions);
  const serverInfo = metaOf(result)[META_PREFIX + "serverInfo"] || result.serverInfo;
  if (offered.includes(STATELESS)) return discoveryOf(STATELESS, result, serverInfo);
  return { reason: `${rpc.server} answered server/discover without ${STATELESS}`, offered };
}

/** Throws where a failure says nothing about the revision, so that trying another is of no use. */
async function tryRevision(rpc: RpcClient, revision: Revision, call: ActiveCall): Promise<AttemptOutcome> {
  const stateless = revision === STATELESS;
  try {
    return await (stateless ? discover(rpc, call) : initialize(rpc, revision, call));
  } catch (error) {
    const [{ code, httpStatus = 0, message, notes }] = failuresOf(error);
    if (UNKNOWN_HANDSHAKE_STATUSES.includes(httpStatus)) return { reason: message, notes };
    // Older servers crash or hang on a first request other than `initialize`.
    if (!stateless || (code !== "server_exited" && code !== "timeout")) throw error;
    return { reason: code === "timeout" ? message : `${message} before it answered server/discover`, notes };
  }
}

/** Finds a revision that both sides speak. Where there is none, the failure gives the reason of each attempt. */
export async function negotiate(getClient: GetClient, call: ActiveCall, preferred?: Revision): Promise<Discovery> {
  const attempts = new Map<string, FailedAttempt>();
  let next = preferred;
  while (true) {
    const rpc = await getClient();
    const pinned = rpc.spec.protocol;
    const revision = pinned ?? next ?? DEFAULT_REVISION;
    const outcome = await tryRevision(rpc, revision, call);
    if ("protocolVersion" in outcome) return outcome;
    attempts.set(revision, outcome);
    const offered = [...new Set([...attempts.values()].flatMap((each) => each.offered ?? []))];
    const candidates = offered.length > 0 ? offered : [STATELESS];
    next = preferredRevision(candidates.filter((candidate) => !attempts.has(candidate)));
    if (next && !pinned) continue;
    const [first, ...later] = attempts.values();
    const prefix = pinned ? `${rpc.server} does not speak ${pinned}, the pinned revision: ` : "";
    const others = later.filter(({ reason }) => reason !== first.reason);
    const notes = others.map(({ reason }) => ({ label: "then", text: reason }));
    notes.push(...noteOf("it offers", offered.join(", ")), ...outcome.notes ?? rpc.transport.notes());
    const hint = pinned && "leave the revision unpinned to use one that the server has";
    throw unreachableError(prefix + first.reason, { code: "no_common_revision", notes, hint });
  }
}
