/** How a server opens and answers in each era: `initialize` up to 2025-11-25, and `_meta` on every request after. */
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { CODE, META, STATELESS } from "../protocol/messages.ts";
import type { Revision } from "../protocol/types.ts";
import { FAULT, RpcFault, type Service } from "./service.ts";

/** The log levels, from the least severe. */
export const LOG_LEVELS: unknown[] = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/** The methods that 2026-07-28 took away. */
export const SESSION_METHODS = /^(initialize|ping|logging\/setLevel|resources\/(un)?subscribe)$/;

const CACHEABLE = /^(server\/discover|(tools|prompts|resources|resources\/templates)\/list|resources\/read)$/;

/** What holds for a session, or for one request without one. */
export interface Terms {
  revision: Revision;
  clientCapabilities: JsonObject;
  /** The least severe level that the client wants. Without one it wants no logs. */
  logLevel?: Json;
}

/** A request's `_meta`. */
export function metaOf(params: Json | undefined): JsonObject {
  return isObject(params) && isObject(params._meta) ? params._meta : {};
}

/** The revision that a request names for itself, as each does from 2026-07-28. */
export function ownRevision(params: Json | undefined): Json | undefined {
  return metaOf(params)[META + "protocolVersion"];
}

/** The refusal of a revision. */
export function unsupported(requested: string, { revisions }: Service): RpcFault {
  const supported = revisions.toReversed();
  const message = `Unsupported protocol version ${requested}: this server speaks ${supported.join(", ")}`;
  return new RpcFault(CODE.wrongRevision, message, { supported, requested });
}

/** The terms that a request brings along. */
export function statelessTerms(params: Json | undefined, service: Service): Terms {
  const meta = metaOf(params);
  const [revision, clientCapabilities, logLevel] = ["protocolVersion", "clientCapabilities", "logLevel"]
    .map((key) => meta[META + key]);
  const invalid = (what: string): RpcFault => new RpcFault(FAULT.invalidParams, what);
  if (typeof revision !== "string") throw invalid(`Send initialize first, or give ${META}protocolVersion in _meta`);
  if (revision !== STATELESS || !service.revisions.includes(revision)) throw unsupported(revision, service);
  if (!isObject(clientCapabilities)) throw invalid(`_meta lacks ${META}clientCapabilities`);
  if (logLevel !== undefined && !LOG_LEVELS.includes(logLevel)) throw invalid(`${META}logLevel is no log level`);
  return { revision, clientCapabilities, logLevel };
}

/** The terms of a new session: the client's revision where we have it, else our newest that has sessions. */
export function sessionTerms({ protocolVersion, capabilities }: JsonObject, service: Service): Terms {
  if (typeof protocolVersion !== "string") throw new RpcFault(FAULT.invalidParams, "initialize needs protocolVersion");
  const ours = service.revisions.filter((each) => each !== STATELESS);
  const revision = ours.find((each) => each === protocolVersion) ?? ours.at(-1);
  if (!revision) throw unsupported(protocolVersion, service);
  return { revision, clientCapabilities: isObject(capabilities) ? capabilities : {}, logLevel: "debug" };
}

/** The result of `server/discover`. Our subscriptions stay quiet, so it promises no notice of changes. */
export function discoverResult({ revisions, capabilities, instructions }: Service): JsonObject {
  const quiet = Object.entries(capabilities).map(([name, settings]) => [
    name,
    isObject(settings) ? { ...settings, listChanged: undefined, subscribe: undefined } : settings,
  ]);
  return { supportedVersions: revisions.toReversed(), capabilities: Object.fromEntries(quiet), instructions };
}

/** A result with the fields that 2026-07-28 requires. Those that it has already stay. */
export function statelessResult(method: string, result: JsonObject, { serverInfo }: Service): JsonObject {
  const { resultType = "complete" } = result;
  return {
    ...resultType === "complete" && CACHEABLE.test(method) && { ttlMs: 0, cacheScope: "private" },
    ...result,
    resultType,
    _meta: { [META + "serverInfo"]: serverInfo, ...metaOf(result) },
  };
}
