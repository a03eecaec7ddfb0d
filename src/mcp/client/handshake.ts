/** Agrees on a revision: `initialize` by default, and `server/discover` where that is refused or 2026-07-28 is pinned. */
import { type Note, noteOf, OcarinaError, unreachableError } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject, textOf } from "../../base/json.ts";
import { VERSION } from "../../base/version.ts";
import { within } from "../../base/waiting.ts";
import { CODE, META, metaOf, STATELESS } from "../protocol/messages.ts";
import type { Capabilities, Discovery, Revision, RpcError, ServerSpec } from "../protocol/types.ts";
import { REVISIONS } from "../protocol/types.ts";
import { type ActiveCall, beginCall } from "./call.ts";
import type { RpcClient } from "./rpc.ts";

const CLIENT_INFO = { name: "ocarina", version: VERSION };

/** How long a server that has answered a later request still gets for `server/discover`. */
const DISCOVER_GRACE_MS = 2000;

/** The HTTP statuses by which servers refuse a handshake that they do not know. */
const UNKNOWN_HANDSHAKE_STATUSES = [400, 404, 405, 422];

export interface HandshakeOptions {
  spec: ServerSpec;
  capabilities: Capabilities;
  call: ActiveCall;
  /** Gives the client for each attempt. */
  getClient(): Promise<RpcClient> | RpcClient;
  /** The revision to try first, unless one is pinned. */
  firstRevision?: Revision;
}

interface FailedAttempt {
  reason: string;
  /** The revisions that the server named instead. */
  offered?: string[];
  notes?: Note[];
}

type AttemptOutcome = Discovery | FailedAttempt;

function clientCapabilities({ elicitation, sampling }: Capabilities, revision: Revision): JsonObject {
  const declared: JsonObject = { roots: revision === STATELESS ? {} : { listChanged: true } };
  if (elicitation) declared.elicitation = revision >= "2025-11-25" ? { form: {}, url: {} } : {};
  if (sampling) declared.sampling = {};
  return declared;
}

/** The `_meta` entries that every request carries from 2026-07-28. */
export function statelessMeta(capabilities: Capabilities): JsonObject {
  return {
    [META + "protocolVersion"]: STATELESS,
    [META + "clientInfo"]: CLIENT_INFO,
    [META + "clientCapabilities"]: clientCapabilities(capabilities, STATELESS),
  };
}

const stringsOf = (value: Json | undefined): string[] => Array.isArray(value) ? value.map(textOf) : [];

/** The revisions that an error says the server has. */
export function offeredBy({ data }: RpcError): string[] {
  return isObject(data) ? stringsOf(data.supported) : [];
}

/** The newest of the offered revisions that has sessions, since rondos rely on their state; else the stateless one. */
export function bestOf(offered: readonly string[]): Revision | undefined {
  const known = REVISIONS.filter((revision) => offered.includes(revision));
  return known.findLast((revision) => revision !== STATELESS) ?? known[0];
}

function refusedAttempt({ server }: RpcClient, method: string, error: RpcError): FailedAttempt {
  return { reason: `${server} refused ${method}: ${error.message} (${error.code})`, offered: offeredBy(error) };
}

function discoveryOf(protocolVersion: Revision, result: JsonObject, serverInfo: Json | undefined): Discovery {
  const discovery: Discovery = {
    protocolVersion,
    serverInfo: isObject(serverInfo) ? serverInfo : {},
    capabilities: isObject(result.capabilities) ? result.capabilities : {},
  };
  if (typeof result.instructions === "string") discovery.instructions = result.instructions;
  return discovery;
}

async function initialize(rpc: RpcClient, revision: Revision, options: HandshakeOptions): Promise<AttemptOutcome> {
  const capabilities = clientCapabilities(options.capabilities, revision);
  const params = { protocolVersion: revision, capabilities, clientInfo: CLIENT_INFO };
  const { result, error } = await rpc.request("initialize", params, options.call);
  if (!result) return refusedAttempt(rpc, "initialize", error!);
  const pinned = options.spec.protocol;
  const agreed = REVISIONS.find((known) => known === result.protocolVersion);
  if (!agreed || agreed === STATELESS || (pinned && agreed !== pinned)) {
    const named = result.protocolVersion === undefined ? "no revision" : `revision ${textOf(result.protocolVersion)}`;
    return { reason: `${rpc.server} answered initialize with ${named}` };
  }
  rpc.send({ method: "notifications/initialized" });
  return discoveryOf(agreed, result, result.serverInfo);
}

/** A server that ignores a request answers a later one. A server that is only slow to start answers neither. */
async function isIgnored(reply: Promise<unknown>, sendLaterRequest: () => Promise<unknown>): Promise<boolean> {
  if (await within(reply, DISCOVER_GRACE_MS)) return false;
  await Promise.race([sendLaterRequest(), reply]).catch(() => {});
  return !await within(reply, DISCOVER_GRACE_MS);
}

async function discover(rpc: RpcClient, { spec, capabilities, call }: HandshakeOptions): Promise<AttemptOutcome> {
  const params = { _meta: statelessMeta(capabilities) };
  const firstReply = rpc.request("server/discover", params, call);
  const ping = () => rpc.request("ping", params, { ...beginCall(call.options), deadline: call.deadline });
  if (spec.transport === "stdio" && await isIgnored(firstReply, ping)) {
    return { reason: `${rpc.server} ignored server/discover` };
  }
  let reply = await firstReply;
  // One instance behind a load balancer may refuse a revision that the next one has.
  if (reply.error?.code === CODE.wrongRevision && offeredBy(reply.error).includes(STATELESS)) {
    reply = await rpc.request("server/discover", params, call);
  }
  const { result, error } = reply;
  if (!result) return refusedAttempt(rpc, "server/discover", error!);
  const offered = stringsOf(result.supportedVersions);
  if (!offered.includes(STATELESS)) {
    return { reason: `${rpc.server} answered server/discover without ${STATELESS}`, offered };
  }
  return discoveryOf(STATELESS, result, metaOf(result)[META + "serverInfo"] || result.serverInfo);
}

/** Throws where a failure says nothing about the revision, so that trying another is of no use. */
async function attempt(rpc: RpcClient, revision: Revision, options: HandshakeOptions): Promise<AttemptOutcome> {
  const stateless = revision === STATELESS;
  try {
    return await (stateless ? discover(rpc, options) : initialize(rpc, revision, options));
  } catch (error) {
    if (!(error instanceof OcarinaError)) throw error;
    const [{ code, httpStatus = 0, message, notes }] = error.failures;
    // Older servers crash or hang on a first request other than `initialize`.
    if (stateless && code === "server_exited") {
      return { reason: `${message} before it answered server/discover`, notes };
    }
    if (stateless && code === "timeout") return { reason: message, notes };
    if (UNKNOWN_HANDSHAKE_STATUSES.includes(httpStatus)) return { reason: message, notes };
    throw error;
  }
}

/** Finds a revision that both sides speak. Where there is none, the failure gives the reason of each attempt. */
export async function negotiate(options: HandshakeOptions): Promise<Discovery> {
  const pinned = options.spec.protocol;
  const attempts = new Map<string, FailedAttempt>();
  let revision = pinned ?? options.firstRevision ?? "2025-11-25";
  while (true) {
    const rpc = await options.getClient();
    const outcome = await attempt(rpc, revision, options);
    if ("protocolVersion" in outcome) return outcome;
    attempts.set(revision, outcome);
    const offered = [...new Set([...attempts.values()].flatMap((each) => each.offered ?? []))];
    const candidates = offered.length > 0 ? offered : [STATELESS];
    const next = bestOf(candidates.filter((candidate) => !attempts.has(candidate)));
    if (next && !pinned) {
      revision = next;
      continue;
    }
    const [first, ...later] = attempts.values();
    const prefix = pinned ? `${rpc.server} does not speak ${pinned}, the pinned revision: ` : "";
    throw unreachableError(prefix + first.reason, {
      code: "no_common_revision",
      notes: [
        ...later.map(({ reason }) => ({ label: "then", text: reason })),
        ...noteOf("it offers", offered.join(", ")),
        ...outcome.notes ?? rpc.transport.notes(),
      ],
      hint: pinned && "leave the revision unpinned to use one that the server has",
    });
  }
}
