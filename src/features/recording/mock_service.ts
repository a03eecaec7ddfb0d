/** A recording as a server. */
import { isObject, type Json, type JsonObject, sortedJson, tryParseJson } from "../../base/json.ts";
import { ERROR_CODE, NOT_RECORDED, STATELESS } from "../../mcp/protocol/messages.ts";
import { LIST_CHANGES } from "../../mcp/protocol/notifications.ts";
import { TASKS_REVISION, taskSupportOf } from "../../mcp/protocol/tasks.ts";
import type { Revision } from "../../mcp/protocol/types.ts";
import { RpcException, type Service, type ServiceRequest } from "../../mcp/server/service.ts";
import type { Host } from "../../process/host.ts";
import { CALLS, type Question, type RecordedExchange, stableParams, SUBSCRIBE, UNSUBSCRIBE } from "./exchange.ts";
import { ExchangeIndex, matchesMasked } from "./exchange_index.ts";
import { foldChanges, MockChanges } from "./mock_changes.ts";
import { listedTools, listFromCalls, profileOf } from "./mock_profile.ts";
import { type Advance, declaresTasks, MockTasks, requireExtension } from "./mock_tasks.ts";
import { urisIn } from "./open_subscriptions.ts";

/** A user's answer decides what a call does. A model's words and a client's roots differ from run to run. */
function isSameAnswer({ method, answer }: Question, given: Json): boolean {
  if (!answer || !isObject(given)) return !answer && !isObject(given);
  if (method !== "elicitation/create") return true;
  if (answer.action !== given.action) return false;
  return given.action !== "accept" || matchesMasked(answer.content ?? {}, given.content ?? {});
}

/** The index of the first exchange from `start` on that began with these answers, or else of the last one that did. */
function indexForAnswers(group: RecordedExchange[], start: number, answers: Json[]): number {
  const agrees = ({ questions = [] }: RecordedExchange): boolean =>
    answers.every((given, index) => index < questions.length && isSameAnswer(questions[index], given));
  for (let index = start; index < group.length; index++) if (agrees(group[index])) return index;
  return group.findLastIndex(agrees);
}

/** The index of the last exchange, or of the first of the last pages that shared one cursor. */
function lastAnswerStart(group: RecordedExchange[]): number {
  const leadsToNext = ({ params: { cursor }, result }: RecordedExchange): boolean =>
    cursor !== undefined && result?.nextCursor === cursor;
  let index = group.length - 1;
  while (index > 0 && leadsToNext(group[index - 1])) index--;
  return index;
}

const nextQuestionKey = (answers: Json[]): string => `question-${answers.length + 1}`;

/** The answers so far, which travel in `requestState` where there is no session to keep them. */
function answersIn({ requestState, inputResponses }: JsonObject): Json[] {
  if (requestState === undefined) return [];
  const earlier = typeof requestState === "string" ? tryParseJson(requestState) : undefined;
  if (!Array.isArray(earlier)) {
    throw new RpcException(ERROR_CODE.invalidParams, "This requestState is not one of ours");
  }
  const latest = isObject(inputResponses) ? inputResponses[nextQuestionKey(earlier)] : undefined;
  return latest === undefined ? earlier : [...earlier, latest];
}

function requireCapability({ method }: Question, { clientCapabilities }: ServiceRequest): void {
  const name = method.split("/")[0];
  if (clientCapabilities[name]) return;
  const message = `The recorded server asked ${method}, and this client lacks the ${name} capability`;
  throw new RpcException(ERROR_CODE.missingCapability, message, { requiredCapabilities: { [name]: {} } });
}

/** Each client goes through the repeats of a request in recorded order, and stays at the last. */
export function mockService(
  lines: readonly RecordedExchange[],
  revisions: readonly Revision[],
  host: Host,
): Service {
  const exchanges = foldChanges(lines);
  const index = new ExchangeIndex(exchanges, host.redactor);
  const profile = profileOf(exchanges);
  const tools = new Map(listedTools(exchanges).map((tool) => [tool.name, tool]));
  const hasTasks = exchanges.some(({ task }) => task);
  const byTaskUse = new Map<RecordedExchange[], Map<boolean, RecordedExchange[]>>();
  const tasks = new MockTasks();
  const announcer = new MockChanges();
  const positionsByClient = new WeakMap<object, Map<RecordedExchange[], number>>();
  const quote = (value: Json): string => host.redactor.shorten(sortedJson(value), { maxLength: 600, oneLine: true });

  function notRecorded(
    what: string,
    nearest: Json | undefined,
    code = ERROR_CODE.invalidParams,
    data = {},
  ): RpcException {
    const hint = nearest === undefined ? "the recording has none of its kind" : `the nearest is ${quote(nearest)}`;
    const message = `${what} was not recorded; ${hint}`;
    host.warn(message);
    return new RpcException(code, message, { ...data, [NOT_RECORDED]: true });
  }

  /** Where a client is among the repeats of a request. */
  function positionsOf({ client }: ServiceRequest): Map<RecordedExchange[], number> {
    if (!positionsByClient.has(client)) positionsByClient.set(client, new Map());
    return positionsByClient.get(client)!;
  }

  function nextIndex(group: RecordedExchange[], request: ServiceRequest): number {
    const position = positionsOf(request).get(group) ?? 0;
    return position < group.length ? position : lastAnswerStart(group);
  }

  function advance(group: RecordedExchange[], answers: Json[], request: ServiceRequest): ReturnType<Advance> {
    const start = nextIndex(group, request);
    const found = indexForAnswers(group, start, answers);
    if (found < 0) {
      const recorded = (group[start].questions ?? []).map(({ answer }) => answer ?? null);
      throw notRecorded(`${group[start].method} with the answers ${quote(answers)}`, recorded);
    }
    const { questions = [], notifications = [], changes = [], result, error } = group[found];
    const question = questions[answers.length];
    if (question) {
      requireCapability(question, request);
      return { question };
    }
    positionsOf(request).set(group, Math.max(start, found + 1));
    for (const { method, params } of notifications) request.notify(method, params);
    if (result) announcer.noteSubscription(request);
    announcer.announce(changes, request);
    if (error) throw new RpcException(error.code, error.message, error.data);
    return { result: result! };
  }

  async function replay(group: RecordedExchange[], request: ServiceRequest): Promise<JsonObject> {
    const stateless = request.revision === STATELESS;
    const answers = stateless ? answersIn(request.params) : [];
    while (true) {
      const next = advance(group, answers, request);
      if ("result" in next) return next.result;
      const { question } = next;
      if (stateless) {
        const inputRequests = { [nextQuestionKey(answers)]: { method: question.method, params: question.params } };
        return { resultType: "input_required", inputRequests, requestState: JSON.stringify(answers) };
      }
      answers.push((await request.ask(question)).result ?? null);
    }
  }

  /** Whether to answer a call with a task. Throws where the recorded server would refuse the client's choice. */
  function runsAsTask(group: RecordedExchange[], request: ServiceRequest): boolean {
    const { revision, params } = request;
    if (revision === STATELESS) {
      const { task } = group[nextIndex(group, request)];
      if (task === "required") requireExtension(request);
      return task !== undefined && declaresTasks(request);
    }
    if (revision !== TASKS_REVISION || !profile.capabilities.tasks) return false;
    const isAsked = params.task !== undefined;
    const hasRunAsTask = group.some(({ task }) => task);
    const support = taskSupportOf(tools.get(params.name));
    // A refusal that was recorded is given in its own words.
    if (!isAsked && support === "required" && hasRunAsTask) {
      throw new RpcException(ERROR_CODE.methodNotFound, `The tool ${params.name} must be called as a task`);
    }
    if (isAsked && support !== "required" && support !== "optional" && !hasRunAsTask) {
      throw new RpcException(ERROR_CODE.methodNotFound, `The tool ${params.name} cannot be called as a task`);
    }
    return isAsked;
  }

  /** Of a call that was made both as a task and without, the repeats that were made as this one is. */
  function repeatsLike(group: RecordedExchange[], { revision, params }: ServiceRequest): RecordedExchange[] {
    if (revision !== TASKS_REVISION) return group;
    if (!byTaskUse.has(group)) byTaskUse.set(group, Map.groupBy(group, ({ task }) => task === "requested"));
    return byTaskUse.get(group)!.get(params.task !== undefined) ?? group;
  }

  function replayCall(all: RecordedExchange[], request: ServiceRequest): Promise<JsonObject> | JsonObject {
    const group = repeatsLike(all, request);
    if (!runsAsTask(group, request)) return replay(group, request);
    return tasks.create((answers, current) => advance(group, answers, current), request);
  }

  async function answer(request: ServiceRequest): Promise<JsonObject | undefined> {
    const { method, revision } = request;
    if (method === "server/discover") return undefined;
    const params = stableParams(request.params);
    // A recorded `tasks/list` names tasks that are not ours.
    const group = method === "tasks/list" && hasTasks ? undefined : index.find(method, params);
    // A line keeps `task` in its params where the task was refused, or where an earlier release wrote the task's start.
    const isCall = method === "tools/call";
    if (group && (!isCall || params.task !== undefined)) return await replay(group, request);
    const { task: _task, ...plainParams } = params;
    const call = group ?? (isCall ? index.find(method, plainParams) : undefined);
    if (call) return await replayCall(call, request);
    if (method.startsWith("tasks/") && profile.capabilities.tasks) return await tasks.answer(request);
    if (method === UNSUBSCRIBE && announcer.isSubscribed(request)) {
      announcer.noteSubscription(request);
      return {};
    }
    const nearest = index.nearest(method, plainParams);
    if (!nearest && !CALLS.has(method) && method !== SUBSCRIBE && method !== UNSUBSCRIBE) {
      if (!profile.capabilities[method.split("/")[0]]) return undefined;
      const list = listFromCalls(method, exchanges);
      if (!list || params.cursor === undefined) return list;
    }
    const what = `${method} ${quote(plainParams)}`;
    if (method !== "resources/read") throw notRecorded(what, nearest);
    const code = revision === STATELESS ? ERROR_CODE.invalidParams : ERROR_CODE.resourceNotFound;
    throw notRecorded(what, nearest, code, { uri: params.uri });
  }

  const recordedSubscription = (uri: string) => index.find(SUBSCRIBE, { uri })?.find(({ result }) => result);

  const subscriptions: Service["subscriptions"] = {
    accept(filter): JsonObject {
      const accepted: JsonObject = {};
      for (const [method, field] of LIST_CHANGES) {
        const capability = profile.capabilities[method.split("/")[1]];
        if (filter[field] === true && isObject(capability) && capability.listChanged) accepted[field] = true;
      }
      const uris = urisIn(filter).filter(recordedSubscription);
      return uris.length > 0 ? { ...accepted, resourceSubscriptions: uris } : accepted;
    },
    open(stream): void {
      announcer.addStream(stream);
      for (const uri of urisIn(stream.filter)) announcer.announceOn(stream, recordedSubscription(uri)!.changes ?? []);
    },
  };
  const hasChanges = exchanges.some(({ method, changes }) => method === SUBSCRIBE || changes!.length > 0);
  return { ...profile, revisions, answer, subscriptions: hasChanges ? subscriptions : undefined };
}
