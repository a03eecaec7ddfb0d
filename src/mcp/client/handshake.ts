/** Agrees on a revision: `initialize` by default, and `server/discover` where that is refused or 2026-07-28 is pinned. */
import { failuresOf, noteOf, OcarinaError, unreachableError } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject, textOf } from "../../base/json.ts";
import { VERSION } from "../../base/version.ts";
import type { Call } from "./call.ts";
import { CODE, META, STATELESS } from "../protocol/messages.ts";
import type { Rpc } from "./rpc.ts";
import {
  type Capabilities,
  type Discovery,
  type Revision,
  REVISIONS,
  type RpcError,
  type ServerSpec,
} from "../protocol/types.ts";
import { within } from "../../base/waiting.ts";

const CLIENT_INFO = { name: "ocarina", version: VERSION };

/** How long a server that has answered a later request still gets for `server/discover`. */
const DISCOVER_GRACE_MS = 2000;

/** Why a revision was not agreed on, and which ones the server named in its place. */
interface Refusal {
  why: string;
  offered: string[];
}

/** What a handshake needs. */
export interface Handshake {
  spec: ServerSpec;
  capabilities: Capabilities;
  call: Call;
  /** The connection for each attempt. */
  connection(): Promise<Rpc> | Rpc;
  /** The revision to try first, unless one is pinned. */
  first?: Revision;
}

function declared({ elicitation, sampling }: Capabilities, revision: Revision): JsonObject {
  return {
    roots: revision === STATELESS ? {} : { listChanged: true },
    ...elicitation && { elicitation: revision >= "2025-11-25" ? { form: {}, url: {} } : {} },
    ...sampling && { sampling: {} },
  };
}

/** The `_meta` entries that every request carries from 2026-07-28. */
export function statelessMeta(capabilities: Capabilities): JsonObject {
  return {
    [META + "protocolVersion"]: STATELESS,
    [META + "clientInfo"]: CLIENT_INFO,
    [META + "clientCapabilities"]: declared(capabilities, STATELESS),
  };
}

const strings = (value: Json | undefined): string[] => Array.isArray(value) ? value.map(textOf) : [];

/** The revisions that an error says the server has. */
export function offeredBy({ data }: RpcError): string[] {
  return isObject(data) ? strings(data.supported) : [];
}

/** The revision that we like best of those offered: sessions go first, since rondos lean on their state. */
export function bestOf(offered: readonly string[]): Revision | undefined {
  const known = REVISIONS.filter((revision) => offered.includes(revision));
  return known.findLast((revision) => revision !== STATELESS) ?? known[0];
}

function refusal(method: string, error: RpcError): Refusal {
  return { why: `refused ${method}: ${error.message} (${error.code})`, offered: offeredBy(error) };
}

function discovery(protocolVersion: Revision, result: JsonObject, serverInfo: Json | undefined): Discovery {
  return {
    protocolVersion,
    serverInfo: isObject(serverInfo) ? serverInfo : {},
    capabilities: isObject(result.capabilities) ? result.capabilities : {},
    ...typeof result.instructions === "string" && { instructions: result.instructions },
  };
}

async function initialize(rpc: Rpc, protocolVersion: Revision, shake: Handshake): Promise<Discovery | Refusal> {
  const capabilities = declared(shake.capabilities, protocolVersion);
  const params = { protocolVersion, capabilities, clientInfo: CLIENT_INFO };
  const { result, error } = await rpc.request("initialize", params, shake.call);
  if (!result) return refusal("initialize", error!);
  const agreed = REVISIONS.find((revision) => revision === result.protocolVersion);
  if (!agreed || agreed === STATELESS || agreed !== (shake.spec.protocol ?? agreed)) {
    const named = result.protocolVersion === undefined ? "no revision" : `revision ${textOf(result.protocolVersion)}`;
    return { why: `answered initialize with ${named}`, offered: [] };
  }
  rpc.tell({ method: "notifications/initialized" });
  return discovery(agreed, result, result.serverInfo);
}

/** Tells a server that ignores a request from one that is slow to start: only the first answers a later one. */
async function ignores(asked: Promise<unknown>, rpc: Rpc, params: JsonObject, call: Call): Promise<boolean> {
  if (await within(asked, DISCOVER_GRACE_MS)) return false;
  const ping = rpc.request("ping", params, { ...call, reply: { notifications: [], requests: [], stderr: "" } });
  await Promise.race([ping, asked]).catch(() => {});
  return !await within(asked, DISCOVER_GRACE_MS);
}

async function discover(rpc: Rpc, { spec, capabilities, call }: Handshake): Promise<Discovery | Refusal> {
  const params = { _meta: statelessMeta(capabilities) };
  const asked = rpc.request("server/discover", params, call);
  if (spec.transport === "stdio" && await ignores(asked, rpc, params, call)) {
    return { why: "ignored server/discover", offered: [] };
  }
  let { result, error } = await asked;
  // One instance behind a balancer may refuse a revision that the next has.
  if (error?.code === CODE.wrongRevision && offeredBy(error).includes(STATELESS)) {
    ({ result, error } = await rpc.request("server/discover", params, call));
  }
  if (!result) return refusal("server/discover", error!);
  const offered = strings(result.supportedVersions);
  if (!offered.includes(STATELESS)) return { why: `answered server/discover without ${STATELESS}`, offered };
  return discovery(
    STATELESS,
    result,
    (isObject(result._meta) && result._meta[META + "serverInfo"]) || result.serverInfo,
  );
}

/** Finds a revision that both sides speak. Where there is none, the failure says what each attempt met. */
export async function negotiate(shake: Handshake): Promise<Discovery> {
  const pinned = shake.spec.protocol;
  const tried: string[] = [], refusals: Refusal[] = [];
  for (let revision: Revision = pinned ?? shake.first ?? "2025-11-25";;) {
    const rpc = await shake.connection();
    const stateless = revision === STATELESS;
    let notes;
    try {
      const outcome = await (stateless ? discover(rpc, shake) : initialize(rpc, revision, shake));
      if (!("why" in outcome)) return outcome;
      refusals.push(outcome);
    } catch (error) {
      const [{ code, httpStatus = 0, message, notes: shown }] = failuresOf(error);
      const lacksEra = [400, 404, 405, 422].includes(httpStatus) ||
        (stateless && (code === "server_exited" || code === "timeout"));
      if (!(error instanceof OcarinaError) || !lacksEra) throw error;
      const what = message.replace(`${rpc.server} `, "");
      refusals.push({
        why: code === "server_exited" ? `${what} before it answered server/discover` : what,
        offered: [],
      });
      notes = shown;
    }
    tried.push(revision);
    const offered = [...new Set(refusals.flatMap((each) => each.offered))];
    const next = bestOf((offered.length ? offered : [STATELESS]).filter((each) => !tried.includes(each)));
    if (next && !pinned) {
      revision = next;
      continue;
    }
    const lead = pinned ? `does not speak ${pinned}, the pinned revision: it ` : "";
    throw unreachableError(`${rpc.server} ${lead}${refusals[0].why}`, {
      code: "no_common_revision",
      notes: [
        ...refusals.slice(1).map(({ why }) => ({ label: "then it", text: why })),
        ...noteOf("it offers", offered.join(", ")),
        ...notes ?? rpc.transport.notes(),
      ],
      hint: pinned && "leave the revision unpinned to use one that the server has",
    });
  }
}
