/** Finds out which eras a server speaks, each on a connection of its own. */
import { failuresOf, type Note, unreachableError } from "../../base/errors.ts";
import { isObject } from "../../base/json.ts";
import { bestOf, offeredBy } from "../../mcp/client/handshake.ts";
import { CODE, serverName, STATELESS } from "../../mcp/protocol/messages.ts";
import { type Revision, REVISIONS, type RpcError, type ServerSpec } from "../../mcp/protocol/types.ts";
import type { ProbeOptions } from "./connection.ts";
import { Broken, codeOf, type Exchange, got } from "./exchange.ts";
import { Probe, type Refusal } from "./probe.ts";

const LATEST_WITH_SESSIONS = "2025-11-25";
const MOST_SHOWN = 20;

/** Why an era is not checked. */
interface Lack extends Refusal {
  notes: Note[];
}

function refusal(exchange: Exchange, why = `${exchange.message.method} got ${got(exchange)}`): Lack {
  const { frames } = exchange;
  return { why, exchange, frames, notes: [{ label: "frames", text: frames.join("\n") }] };
}

async function initialize(probe: Probe): Promise<Lack | undefined> {
  const opening = await probe.initialize(probe.revision), { result } = opening;
  if (!result) return refusal(opening);
  const agreed = REVISIONS.find((revision) => revision === result.protocolVersion && revision !== STATELESS);
  if (agreed && agreed !== (probe.spec.protocol ?? agreed)) {
    return refusal(opening, `initialize was answered with ${agreed}`);
  }
  if (!["protocolVersion", "capabilities", "serverInfo"].some((key) => key in result)) {
    return refusal(opening, "initialize got a result that is not MCP's");
  }
  probe.revision = agreed ?? probe.revision;
  probe.capabilities = isObject(result.capabilities) ? result.capabilities : {};
  probe.session = await probe.initialized(opening);
}

async function discover(probe: Probe, waitMs?: number): Promise<Lack | undefined> {
  const opening = await probe.ask("server/discover", undefined, { waitMs }), { result } = opening;
  if (Array.isArray(result?.supportedVersions) && result.supportedVersions.includes(STATELESS)) {
    probe.capabilities = isObject(result.capabilities) ? result.capabilities : {};
    return undefined;
  }
  if (result) return refusal(opening, `server/discover was answered without ${STATELESS}`);
  // A server of this era that lacks the method still gives itself away by `resultType`.
  const list = codeOf(opening) === CODE.methodNotFound && await probe.ask("tools/list").catch(() => undefined);
  if (!list || list.result?.resultType !== "complete") return refusal(opening);
  probe.capabilities = { tools: {} };
}

async function open(
  spec: ServerSpec,
  revision: Revision,
  options: ProbeOptions,
  waitMs?: number,
): Promise<Probe | Lack> {
  const probe = new Probe(spec, revision, options);
  let opened = false;
  try {
    await probe.connection.open();
    const refused = await (probe.stateless ? discover(probe, waitMs) : initialize(probe));
    opened = !refused;
    return refused ?? probe;
  } catch (error) {
    const [{ httpStatus, message, notes: shown = [] }] = failuresOf(error);
    // A gateway may forbid the methods that it does not know.
    if (httpStatus === 403) return { why: message, frames: [], notes: shown };
    if (!(error instanceof Broken)) throw error;
    const heard = probe.received.slice(0, MOST_SHOWN).flatMap(({ frames }) => frames);
    const notes = heard.length > 0 ? [{ label: "it sent", text: heard.join("\n") }, ...error.notes] : error.notes;
    return { why: error.message, frames: error.evidence.frames, silent: true, notes };
  } finally {
    if (!opened) await probe.connection.close();
  }
}

async function openWithSessions(spec: ServerSpec, options: ProbeOptions): Promise<Probe | Lack> {
  const first = await open(spec, spec.protocol ?? LATEST_WITH_SESSIONS, options);
  const error = first instanceof Probe || spec.protocol ? undefined : first.exchange?.error;
  const older = error && bestOf(offeredBy(error as RpcError));
  return older && older < LATEST_WITH_SESSIONS ? await open(spec, older, options) : first;
}

const lackOf = (era: Probe | Lack | false): Lack | undefined => era instanceof Probe ? undefined : era || undefined;

/**
 * Hands each era that a server speaks to `check`, and closes it afterwards. Gives a remark on an era that it lacks.
 * A server that speaks none, or not the pinned one, is exit 3.
 */
export async function forEachEra(
  spec: ServerSpec,
  options: ProbeOptions,
  check: (probe: Probe) => Promise<void>,
): Promise<string[]> {
  const { clock } = options.host, startedAt = clock.now();
  const checked = async (era: Probe | Lack | false): Promise<Lack | undefined> => {
    if (era instanceof Probe) await check(era).finally(() => era.connection.close());
    return lackOf(era);
  };
  const first = spec.protocol !== STATELESS && await openWithSessions(spec, options);
  // Some servers ignore `server/discover`. Having seen this one start, we need not wait so long for it again.
  const waitMs = first instanceof Probe ? 2 * (clock.now() - startedAt) + options.timeoutMs : undefined;
  const tried = (spec.protocol ?? STATELESS) === STATELESS && spec.transport !== "sse";
  let opening: Promise<Probe | Lack> | undefined;
  const openSecond = (): Promise<Probe | Lack> => opening ??= open(spec, STATELESS, options, waitMs);
  if (first instanceof Probe && tried) {
    first.refusalOfOther = () => first.connection.close().then(openSecond).then(lackOf);
  }
  const noSessions = await checked(first);
  const second = tried && await openSecond();
  if (second instanceof Probe) second.refusalOfOther = () => Promise.resolve(noSessions);
  const notStateless = await checked(second);
  if (first instanceof Probe || second instanceof Probe) {
    if (noSessions) return [`the revisions before ${STATELESS} were not checked: ${noSessions.why}`];
    return notStateless ? [`${STATELESS} was not checked: ${notStateless.why}`] : [];
  }
  if (spec.transport === "http" && [400, 404, 405].includes(noSessions?.exchange?.http?.status ?? 0)) {
    const old = await openWithSessions({ ...spec, transport: "sse" }, { ...options, startupMs: options.timeoutMs })
      .catch(() => options.host.signal.throwIfAborted());
    if (old instanceof Probe) return await checked(old), ["the server has only HTTP+SSE, which is deprecated"];
  }
  const [main, other] = [noSessions, notStateless].filter((each) => each !== undefined);
  const lacks = spec.protocol ? `does not speak ${spec.protocol}, the pinned revision` : "does not speak MCP";
  throw unreachableError(`${serverName(spec)} ${lacks}${main ? `: ${main.why}` : " over HTTP+SSE"}`, {
    code: "no_common_revision",
    notes: [...main?.notes ?? [], ...other ? [{ label: "and", text: other.why }] : []],
  });
}
