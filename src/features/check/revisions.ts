/** Finds the revisions to check: one that begins with `initialize`, and the stateless one, each on its own connection. */
import { failuresOf, noteOf, unreachableError } from "../../base/errors.ts";
import { objectOrEmpty } from "../../base/json.ts";
import { offeredRevisions, preferredRevision } from "../../mcp/client/handshake.ts";
import { ERROR_CODE, serverName, STATELESS } from "../../mcp/protocol/messages.ts";
import { type Revision, REVISIONS, type RpcError, type ServerSpec } from "../../mcp/protocol/types.ts";
import type { ConnectionOptions } from "./connection.ts";
import { type Exchange, joinEvidence, NoAnswerError } from "./exchange.ts";
import { type Rejection, ServerUnderTest } from "./server.ts";

export const SESSION_REVISIONS: Revision[] = REVISIONS.filter((revision) => revision !== STATELESS);
const LATEST_WITH_SESSIONS = "2025-11-25";
const MAX_FRAMES_SHOWN = 20;

/** The outcome of an opening request. It has neither field if the request was not made. */
type Attempt = { server?: ServerUnderTest; rejection?: Rejection };

type Visit = (server: ServerUnderTest) => Promise<void>;

function rejectedBy(exchange: Exchange, reason = `${exchange.method} got ${exchange.outcome}`): Attempt {
  const { frames } = exchange;
  return { rejection: { reason, exchange, frames, notes: noteOf("frames", frames.join("\n")) } };
}

async function initialize(server: ServerUnderTest): Promise<Attempt> {
  const opening = await server.initialize(server.revision);
  const { result } = opening;
  if (!result) return rejectedBy(opening);
  const agreed = SESSION_REVISIONS.find((revision) => revision === result.protocolVersion) ?? server.revision;
  const breaksPin = server.spec.protocol && agreed !== server.spec.protocol;
  if (breaksPin) return rejectedBy(opening, `initialize was answered with ${agreed}`);
  const isMcp = ["protocolVersion", "capabilities", "serverInfo"].some((key) => key in result);
  if (!isMcp) return rejectedBy(opening, "initialize got a result that is not MCP's");
  server.revision = agreed;
  server.capabilities = objectOrEmpty(result.capabilities);
  server.sessionHeaders = await server.finishHandshake(opening);
  return { server };
}

async function discover(server: ServerUnderTest, timeoutMs?: number): Promise<Attempt> {
  const opening = await server.request("server/discover", undefined, { timeoutMs });
  if (opening.result) {
    const { supportedVersions, capabilities } = opening.result;
    const isListed = Array.isArray(supportedVersions) && supportedVersions.includes(STATELESS);
    server.capabilities = objectOrEmpty(capabilities);
    return isListed ? { server } : rejectedBy(opening, `server/discover was answered without ${STATELESS}`);
  }
  if (opening.code !== ERROR_CODE.methodNotFound) return rejectedBy(opening);
  // A stateless server that lacks this method can still be recognized by `resultType`.
  const list = await server.request("tools/list").catch(() => undefined);
  server.capabilities = { tools: {} };
  return list?.result?.resultType === "complete" ? { server } : rejectedBy(opening);
}

async function connect(server: ServerUnderTest, timeoutMs?: number): Promise<Attempt> {
  let attempt: Attempt = {};
  try {
    await server.connection.open();
    attempt = server.stateless ? await discover(server, timeoutMs) : await initialize(server);
    return attempt;
  } catch (error) {
    const [{ httpStatus, message, notes = [] }] = failuresOf(error);
    if (httpStatus === 403) return { rejection: { reason: message, frames: [], notes, forbidden: true } };
    if (!(error instanceof NoAnswerError)) throw error;
    const sent = noteOf("it sent", joinEvidence(...server.received.slice(0, MAX_FRAMES_SHOWN)).frames.join("\n"));
    return { rejection: { reason: error.message, frames: error.evidence.frames, notes: [...sent, ...error.notes] } };
  } finally {
    if (!attempt.server) await server.connection.close();
  }
}

/** A server that refuses the latest revision may offer older ones in its error. */
async function connectWithSession(spec: ServerSpec, options: ConnectionOptions): Promise<Attempt> {
  const attempt = await connect(new ServerUnderTest(spec, spec.protocol ?? LATEST_WITH_SESSIONS, options));
  const error = attempt.rejection?.exchange?.error;
  const older = error && !spec.protocol && preferredRevision(offeredRevisions(error as RpcError));
  return older && older < LATEST_WITH_SESSIONS ? connect(new ServerUnderTest(spec, older, options)) : attempt;
}

/** Calls `visit` for each revision to check, and returns remarks on what was not checked. Throws if there is none. */
export async function forEachRevision(spec: ServerSpec, options: ConnectionOptions, visit: Visit): Promise<string[]> {
  async function visitAndClose(server: ServerUnderTest, other: () => Promise<Attempt> | Attempt): Promise<void> {
    server.otherRejection = async () => {
      const { rejection } = await other();
      return rejection?.forbidden ? undefined : rejection;
    };
    await visit(server).finally(() => server.connection.close());
  }

  const { clock, signal } = options.host;
  const startedAt = clock.now();
  const session = spec.protocol === STATELESS ? {} : await connectWithSession(spec, options);
  // Some servers ignore `server/discover`. Once we know how long this one takes to start, we can wait less.
  const timeoutMs = session.server && 2 * (clock.now() - startedAt) + options.timeoutMs;
  let statelessAttempt: Promise<Attempt> | undefined;

  async function connectStateless(): Promise<Attempt> {
    if ((spec.protocol && spec.protocol !== STATELESS) || spec.transport === "sse") return {};
    // A stdio server must never run twice at once.
    await session.server?.connection.close();
    statelessAttempt ??= connect(new ServerUnderTest(spec, STATELESS, options), timeoutMs);
    return statelessAttempt;
  }

  if (session.server) await visitAndClose(session.server, connectStateless);
  const stateless = await connectStateless();
  if (stateless.server) await visitAndClose(stateless.server, () => session);
  if (session.server || stateless.server) {
    if (session.rejection) return [`the revisions before ${STATELESS} were not checked: ${session.rejection.reason}`];
    return stateless.rejection ? [`${STATELESS} was not checked: ${stateless.rejection.reason}`] : [];
  }

  if (spec.transport === "http" && [400, 404, 405].includes(session.rejection?.exchange?.status ?? 0)) {
    const sse = await connectWithSession({ ...spec, transport: "sse" }, { ...options, startupMs: options.timeoutMs })
      .catch(() => signal.throwIfAborted());
    if (sse?.server) {
      await visitAndClose(sse.server, () => ({}));
      return ["the server has only HTTP+SSE, which is deprecated"];
    }
  }
  const [first, second] = [session.rejection, stateless.rejection].filter((rejection) => rejection !== undefined);
  const problem = spec.protocol ? `does not speak ${spec.protocol}, the pinned revision` : "does not speak MCP";
  const detail = first ? `: ${first.reason}` : " over HTTP+SSE";
  const notes = [...first?.notes ?? [], ...noteOf("and", second?.reason ?? "")];
  throw unreachableError(`${serverName(spec)} ${problem}${detail}`, { code: "no_common_revision", notes });
}
