/** A recording as a server. */
import type { Host } from "../../process/host.ts";
import { isObject, type Json, type JsonObject, sortedJson, tryParseJson } from "../../base/json.ts";
import { oneLine } from "../../base/text.ts";
import { FAULT, type Incoming, RpcFault, type Service } from "../../mcp/server/service.ts";
import { CODE, NOT_RECORDED, STATELESS } from "../../mcp/protocol/messages.ts";
import type { Revision } from "../../mcp/protocol/types.ts";
import { askedOf, CALLS, type Exchange, type Question } from "./exchange.ts";
import { fits, Library } from "./library.ts";
import { listFromCalls, profileOf } from "./mock_profile.ts";

/** The code for a resource that is not there, up to 2025-11-25. */
const NO_RESOURCE = -32002;

/** A user's answer decides what a call does. A model's words and a client's roots differ from run to run. */
function sameAnswer({ method, answer }: Question, given: Json): boolean {
  if (!answer || !isObject(given)) return !answer && !isObject(given);
  if (method !== "elicitation/create") return true;
  return answer.action === given.action &&
    (given.action !== "accept" || fits(answer.content ?? {}, given.content ?? {}));
}

/** The answers so far, which travel in `requestState` where there is no session to keep them. */
function answersIn({ params: { requestState, inputResponses } }: Incoming): Json[] {
  if (requestState === undefined) return [];
  const earlier = typeof requestState === "string" ? tryParseJson(requestState) : undefined;
  if (!Array.isArray(earlier)) throw new RpcFault(FAULT.invalidParams, "This requestState is not one of ours");
  const latest = isObject(inputResponses) ? inputResponses[`question-${earlier.length + 1}`] : undefined;
  return latest === undefined ? earlier : [...earlier, latest];
}

function requireCapability({ method }: Question, { clientCapabilities }: Incoming): void {
  const name = method.split("/")[0];
  if (clientCapabilities[name]) return;
  const message = `The recorded server asked ${method}, and this client lacks the ${name} capability`;
  throw new RpcFault(CODE.missingCapability, message, { requiredCapabilities: { [name]: {} } });
}

/** Makes the service. Each client goes through the repeats of a request in recorded order, and stays at the last. */
export function mockService(exchanges: readonly Exchange[], revisions: readonly Revision[], host: Host): Service {
  const [library, profile] = [new Library(exchanges), profileOf(exchanges)];
  const positions = new WeakMap<object, Map<Exchange[], number>>();
  const shown = (value: Json): string => oneLine(host.redactor.mask(sortedJson(value)), 600);

  function notRecorded(what: string, nearest: Json | undefined, code = FAULT.invalidParams, data = {}): RpcFault {
    const hint = nearest === undefined ? "the recording has none of its kind" : `the nearest is ${shown(nearest)}`;
    host.warn(`${what} was not recorded; ${hint}`);
    return new RpcFault(code, `${what} was not recorded; ${hint}`, { ...data, [NOT_RECORDED]: true });
  }

  async function replay(group: Exchange[], request: Incoming): Promise<JsonObject> {
    const { client, method } = request, stateless = request.revision === STATELESS;
    const next = positions.get(client) ?? positions.set(client, new Map()).get(client)!;
    const answers = stateless ? answersIn(request) : [];
    const agrees = ({ questions = [] }: Exchange): boolean =>
      answers.every((given, index) => index < questions.length && sameAnswer(questions[index], given));
    for (;;) {
      let at = Math.min(next.get(group) ?? 0, group.length - 1);
      const from = at;
      while (at < group.length && !agrees(group[at])) at++;
      if (at === group.length) at = group.findLastIndex(agrees);
      if (at < 0) {
        const recorded = (group[from].questions ?? []).map(({ answer }) => answer ?? null);
        throw notRecorded(`${method} with the answers ${shown(answers)}`, recorded);
      }
      const { questions = [], notifications = [], result, error } = group[at], question = questions[answers.length];
      if (!question) {
        next.set(group, Math.max(from, at + 1));
        for (const each of notifications) request.notify(each.method, each.params);
        if (error) throw new RpcFault(error.code, error.message, error.data);
        return result!;
      }
      requireCapability(question, request);
      if (stateless) {
        const inputRequests = {
          [`question-${answers.length + 1}`]: { method: question.method, params: question.params },
        };
        return { resultType: "input_required", inputRequests, requestState: JSON.stringify(answers) };
      }
      answers.push((await request.ask(question)).result ?? null);
    }
  }

  async function answer(request: Incoming): Promise<JsonObject | undefined> {
    const { method, revision } = request, asked = askedOf(request.params);
    const group = method === "server/discover" ? undefined : library.find(method, asked);
    if (group) return await replay(group, request);
    const nearest = method === "server/discover" ? undefined : library.nearest(method, asked)?.params;
    if (!nearest && !CALLS.has(method) && !/^resources\/(un)?subscribe$/.test(method)) {
      if (!profile.capabilities[method.split("/")[0]]) return undefined;
      const list = listFromCalls(method, exchanges);
      if (!list || asked.cursor === undefined) return list;
    }
    const what = `${method} ${shown(asked)}`;
    if (method !== "resources/read") throw notRecorded(what, nearest);
    throw notRecorded(what, nearest, revision === STATELESS ? FAULT.invalidParams : NO_RESOURCE, { uri: asked.uri });
  }

  return { ...profile, revisions, answer };
}
