/** Answers a server's questions from a step's `respond`. */
import { createFailure, EXIT, type Failure, failuresOf } from "../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { expand } from "../language/expr/template.ts";
import { expandValue } from "../language/expr/template_value.ts";
import type { ServerMessage } from "../mcp/protocol/types.ts";
import type { Respond } from "../language/plan.ts";
import type { Frame } from "./run.ts";
import type { Scope } from "./scope.ts";
import { schemaTyping } from "./typing.ts";

type Kind = keyof Respond;
type Answer<K extends Kind> = NonNullable<Respond[K]>[number];

function elicitation({ action, content }: Answer<"elicitation">, { params }: ServerMessage, scope: Scope): JsonObject {
  if (action !== "accept" || params.mode === "url") return { action };
  const schema = params.requestedSchema;
  const fields = Object.entries(isObject(schema) && isObject(schema.properties) ? schema.properties : {});
  const defaults = fields.flatMap(([name, field]) =>
    isObject(field) && field.default !== undefined ? [[name, field.default]] : []
  );
  const given = content && expandValue(content, scope, schemaTyping(schema)) as JsonObject;
  // The author's keys come first, and null leaves a field out: a form's content has no null.
  const all = Object.entries<Json | undefined>({ ...given, ...Object.fromEntries(defaults), ...given });
  return { action, content: Object.fromEntries(all.filter(([, value]) => value !== null)) };
}

function sampling({ text, model, stopReason }: Answer<"sampling">, scope: Scope): JsonObject {
  const content = { type: "text", text: expand(text, scope) };
  return {
    role: "assistant",
    content,
    model: model ? expand(model, scope) : "ocarina",
    stopReason: stopReason ? expand(stopReason, scope) || undefined : "endTurn",
  };
}

/** The script of one attempt. A step's own answers are each given once; the last of the default ones repeats. */
export class Script {
  readonly #asked = { elicitation: 0, sampling: 0 };
  /** Why an answer could not be made. */
  readonly problems: Failure[] = [];

  constructor(readonly own: Respond | undefined, readonly frame: Frame) {}

  #source(kind: Kind): { respond: Respond; scope: Scope } | undefined {
    if (this.own?.[kind]) return { respond: this.own, scope: this.frame.scope };
    const found = this.frame.defaults.find(({ settings }) => settings.respond?.[kind]);
    return found && { respond: found.settings.respond!, scope: found.scope };
  }

  #next<K extends "elicitation" | "sampling">(
    kind: K,
    make: (answer: Answer<K>, scope: Scope) => JsonObject,
  ): JsonObject | undefined {
    const source = this.#source(kind);
    const answers = source?.respond[kind] ?? [];
    const answer = answers[this.#asked[kind]++] ?? (source?.respond === this.own ? undefined : answers.at(-1));
    return answer && make(answer, source!.scope);
  }

  /** The result for a question, where there is a scripted one. */
  readonly answer = (question: ServerMessage): JsonObject | undefined => {
    try {
      if (question.method === "sampling/createMessage") return this.#next("sampling", sampling);
      if (question.method === "elicitation/create") {
        return this.#next("elicitation", (answer, scope) => elicitation(answer, question, scope));
      }
      const source = question.method === "roots/list" ? this.#source("roots") : undefined;
      return source && {
        roots: source.respond.roots!.map(({ uri, name }) => ({
          uri: expand(uri, source.scope),
          name: name && expand(name, source.scope),
        })),
      };
    } catch (error) {
      this.problems.push(...failuresOf(error));
      return undefined;
    }
  };

  /** The step's own answers that nothing asked for. */
  unasked(): Failure[] {
    return (["elicitation", "sampling"] as const).flatMap((kind) =>
      (this.own?.[kind] ?? []).slice(this.#asked[kind]).map(({ span }) =>
        createFailure(EXIT.failed, `the server never asked for this ${kind} answer`, { span })
      )
    );
  }
}
