/** How a server opens and answers in each revision: `initialize` up to 2025-11-25, then `_meta` on every request. */
import { isObject, type Json, type JsonObject, objectOrEmpty } from "../../base/json.ts";
import { ERROR_CODE, META_PREFIX, metaOf, STATELESS } from "../protocol/messages.ts";
import type { Revision } from "../protocol/types.ts";
import { RpcException, type Service } from "./service.ts";

/** From the least severe to the most. */
export const LOG_LEVELS: unknown[] = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

/** The methods that 2026-07-28 removed. */
export const SESSION_METHODS = /^(initialize|ping|logging\/setLevel|resources\/(un)?subscribe)$/;

const CACHEABLE = /^(server\/discover|(tools|prompts|resources|resources\/templates)\/list|resources\/read)$/;

export const NOT_INITIALIZED = `Send initialize first, or give ${META_PREFIX}protocolVersion in _meta`;

/** What a client has declared for its session, or for one request without one. Without a `logLevel` it wants no logs. */
export type ClientSettings = { revision: Revision; clientCapabilities: JsonObject; logLevel?: Json };

export function wantsLog({ logLevel }: ClientSettings, level: Json | undefined): boolean {
  return logLevel !== undefined && LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(logLevel);
}

/** The revision that a request names for itself, as each does from 2026-07-28. */
export function revisionInMeta(params: Json | undefined): Json | undefined {
  return isObject(params) ? metaOf(params)[META_PREFIX + "protocolVersion"] : undefined;
}

export function unsupportedRevision(requested: string, { revisions }: Service): RpcException {
  const supported = revisions.toReversed();
  const message = `Unsupported protocol version ${requested}: this server speaks ${supported.join(", ")}`;
  return new RpcException(ERROR_CODE.wrongRevision, message, { supported, requested });
}

export function statelessSettings(params: JsonObject, service: Service): ClientSettings {
  const meta = metaOf(params);
  const revision = meta[META_PREFIX + "protocolVersion"];
  const clientCapabilities = meta[META_PREFIX + "clientCapabilities"];
  const logLevel = meta[META_PREFIX + "logLevel"];
  const invalid = (message: string): RpcException => new RpcException(ERROR_CODE.invalidParams, message);
  if (typeof revision !== "string") throw invalid(NOT_INITIALIZED);
  if (revision !== STATELESS || !service.revisions.includes(revision)) throw unsupportedRevision(revision, service);
  if (!isObject(clientCapabilities)) throw invalid(`_meta lacks ${META_PREFIX}clientCapabilities`);
  if (logLevel !== undefined && !LOG_LEVELS.includes(logLevel)) throw invalid(`${META_PREFIX}logLevel is no log level`);
  return { revision, clientCapabilities, logLevel };
}

/** A new session gets the client's revision if we have it, or else our newest that has sessions. */
export function sessionSettings({ protocolVersion, capabilities }: JsonObject, service: Service): ClientSettings {
  if (typeof protocolVersion !== "string") {
    throw new RpcException(ERROR_CODE.invalidParams, "initialize needs protocolVersion");
  }
  const ours = service.revisions.filter((each) => each !== STATELESS);
  const revision = ours.find((each) => each === protocolVersion) ?? ours.at(-1);
  if (!revision) throw unsupportedRevision(protocolVersion, service);
  return { revision, clientCapabilities: objectOrEmpty(capabilities), logLevel: "debug" };
}

/** The result of `server/discover`. Where subscriptions stay quiet, it promises no notice of changes. */
export function discoverResult({ revisions, capabilities, instructions, subscriptions }: Service): JsonObject {
  const quiet = (offer?: Json) => isObject(offer) ? { ...offer, listChanged: undefined, subscribe: undefined } : offer;
  const entries = Object.entries(capabilities).map(([name, offer]) => [name, subscriptions ? offer : quiet(offer)]);
  return { supportedVersions: revisions.toReversed(), capabilities: Object.fromEntries(entries), instructions };
}

/** Adds the fields that 2026-07-28 requires, unless the result has them already. */
export function withStatelessFields(method: string, result: JsonObject, { serverInfo }: Service): JsonObject {
  const { resultType = "complete" } = result;
  const caching = resultType === "complete" && CACHEABLE.test(method) && { ttlMs: 0, cacheScope: "private" };
  return { ...caching, ...result, resultType, _meta: { [META_PREFIX + "serverInfo"]: serverInfo, ...metaOf(result) } };
}
