/** Follows the messages between a client and a server, and tells each exchange as it ends. */
import { isNumber, isObject, type Json, type JsonObject } from "../../base/json.ts";
import { serverMessage } from "../../mcp/protocol/messages.ts";
import { metaOf, ownRevision } from "../../mcp/server/eras.ts";
import { askedOf, CALLS, type Exchange, keyOf, type Question } from "./exchange.ts";

/** How many notifications are kept of one request. */
const MOST_NOTIFICATIONS = 1000;

/** Requests that say nothing of the server, or that have no end. */
const LEFT_OUT = /^(ping|logging\/setLevel|subscriptions\/listen)$/;

interface Open {
  exchange: Exchange;
  progressToken?: string;
  /** The questions of its last `input_required` result, by their keys, and the state that came with them. */
  round?: { questions: Map<string, Question>; state: Json | undefined; key: string };
}

/** Who hears of it. */
export interface TrafficEvents {
  /** A request has ended. It has no result and no error where the client cancelled it. */
  ended(exchange: Exchange): void;
  warn(message: string): void;
}

const messagesIn = (value: Json | undefined): JsonObject[] =>
  Array.isArray(value) ? value.filter(isObject) : isObject(value) ? [value] : [];

/** One connection's traffic. */
export class Traffic {
  /** The revision in use, where it is the one that the client asked for. */
  revision?: Json;
  /** The client's last answer to `roots/list`. */
  roots?: Json;
  readonly #open = new Map<string, Open>();
  readonly #awaitingInput: Open[] = [];
  readonly #questions = new Map<string, Question>();
  #count = 0;

  constructor(private readonly events: TrafficEvents) {}

  /** Whether a request is waiting for its reply. */
  get busy(): boolean {
    return this.#open.size > 0;
  }

  /** Takes a frame from the client. */
  fromClient(value: Json | undefined): void {
    for (const message of messagesIn(value)) {
      const { id, method, params } = message;
      if (method === undefined) this.#answered(JSON.stringify(id), message.result);
      else if (method === "notifications/cancelled" && isObject(params)) this.drop(params.requestId);
      else if (id !== undefined && typeof method === "string" && !LEFT_OUT.test(method)) {
        this.#asked(JSON.stringify(id), method, isObject(params) ? params : {});
      }
    }
  }

  /** Takes a frame from the server. `origin` is the request that it belongs to, where the transport tells. */
  fromServer(value: Json | undefined, origin?: JsonObject): void {
    for (const message of messagesIn(value)) {
      const { id, method } = message, known = origin && this.#open.get(JSON.stringify(origin.id));
      if (method === undefined) this.#replied(JSON.stringify(id), message);
      else if (id === undefined) this.#notified(message, known);
      else if (method !== "ping") this.#questioned(JSON.stringify(id), serverMessage(message), known);
    }
  }

  /** Ends a request that will get no reply. */
  drop(id: Json | undefined): void {
    const key = JSON.stringify(id), open = this.#open.get(key);
    if (this.#open.delete(key)) this.events.ended(open!.exchange);
  }

  /** Ends every request that has no reply yet. */
  dropAll(): void {
    for (const { exchange } of [...this.#open.values(), ...this.#awaitingInput.splice(0)]) this.events.ended(exchange);
    this.#open.clear();
  }

  #asked(id: string, method: string, params: JsonObject): void {
    const asked = askedOf(params), { inputResponses, requestState } = params;
    const key = (inputResponses ?? requestState) !== undefined && keyOf(method, asked);
    const at = this.#awaitingInput.findIndex(({ round }) => round!.key === key && round!.state === requestState);
    const open = at < 0
      ? { exchange: { n: ++this.#count, method, params: asked } }
      : this.#awaitingInput.splice(at, 1)[0];
    for (const [name, question] of open.round?.questions ?? []) {
      this.#keepAnswer(question, isObject(inputResponses) ? inputResponses[name] : undefined);
    }
    open.progressToken = JSON.stringify(metaOf(params).progressToken);
    if (CALLS.has(method) && ownRevision(params) !== undefined) this.revision = ownRevision(params);
    this.#open.set(id, open);
  }

  #replied(id: string, { result, error }: JsonObject): void {
    const open = this.#open.get(id);
    if (!open) return;
    this.#open.delete(id);
    const { exchange } = open, { method, params } = exchange;
    if (isObject(result) && result.resultType === "input_required") {
      const requests = Object.entries(isObject(result.inputRequests) ? result.inputRequests : {});
      const questions = new Map(requests.map(([name, each]) => [name, serverMessage(isObject(each) ? each : {})]));
      if (questions.size > 0) (exchange.questions ??= []).push(...questions.values());
      open.round = { questions, state: result.requestState ?? undefined, key: keyOf(method, params) };
      return void this.#awaitingInput.push(open);
    }
    if (isObject(result)) exchange.result = result;
    else if (isObject(error) && isNumber(error.code)) {
      const message = typeof error.message === "string" ? error.message : "";
      exchange.error = { code: Number(String(error.code)), message, data: error.data };
    }
    if (method === "initialize" && exchange.result?.protocolVersion === params.protocolVersion) {
      this.revision = params.protocolVersion;
    }
    this.events.ended(exchange);
  }

  #notified(message: JsonObject, open?: Open): void {
    const notification = serverMessage(message), { progressToken, _meta } = notification.params;
    if (notification.method === "notifications/cancelled" || JSON.stringify(_meta)?.includes("/subscriptionId")) return;
    if (progressToken !== undefined) {
      const token = JSON.stringify(progressToken);
      open = [...this.#open.values()].find((each) => each.progressToken === token);
    } else if (!open && this.#open.size === 1) [open] = this.#open.values();
    if (!open || !CALLS.has(open.exchange.method)) return;
    const kept = open.exchange.notifications ??= [];
    if (kept.length < MOST_NOTIFICATIONS) kept.push(notification);
  }

  #questioned(id: string, question: Question, open?: Open): void {
    this.#questions.set(id, question);
    // Servers ask for roots when they like, and keep them: they are the session's, not one call's.
    if (question.method === "roots/list") return;
    const unblocked = open
      ? [open]
      : [...this.#open.values()].filter(({ exchange }) =>
        CALLS.has(exchange.method) && (exchange.questions ?? []).every(({ answer }) => answer)
      );
    const asker = unblocked.at(-1) ?? [...this.#open.values()].at(-1);
    if (asker) (asker.exchange.questions ??= []).push(question);
    if (unblocked.length < 2) return;
    this.events.warn(`the server asked ${question.method} while several calls ran; it is put with the newest of them`);
  }

  #answered(id: string, result: Json | undefined): void {
    const question = this.#questions.get(id);
    if (this.#questions.delete(id)) this.#keepAnswer(question!, result);
  }

  #keepAnswer(question: Question, answer: Json | undefined): void {
    if (!isObject(answer)) return;
    question.answer = answer;
    if (question.method === "roots/list") this.roots = answer.roots;
  }
}
