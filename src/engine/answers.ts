/** Answers a server's questions from `respond`. */
import { createFailure, EXIT, type Failure, failuresOf, warningText } from "../base/errors.ts";
import { getOwn, isObject, type Json, type JsonObject, objectOrEmpty } from "../base/json.ts";
import { expand, type Variables } from "../language/expr/template.ts";
import { expandValue, type Typing } from "../language/expr/template_value.ts";
import type { Respond } from "../language/plan.ts";
import type { SettingsLayer } from "../language/step_context.ts";
import { VIEWS } from "../language/views.ts";
import { restoreSpellings } from "../language/yaml/respelled.ts";
import type { Script, ServerMessage } from "../mcp/protocol/types.ts";
import { viewOf } from "../schema/view.ts";

type Answer<Kind extends keyof Respond> = NonNullable<Respond[Kind]>[number];

const KINDS = { "roots/list": "roots", "sampling/createMessage": "sampling", "elicitation/create": "elicitation" };

/** No field of a form allows null, and a template that holds one leaves its field out all the same. */
function formTyping(schema: Json | undefined, { version }: Variables): Typing {
  const form = VIEWS[version].typingBySchema(schema);
  function property(name: string): Typing {
    const field = form.property(name);
    return { ...field, convert: (value) => value.isRealNull ? null : field.convert(value) };
  }
  return { ...form, property };
}

function elicitationResult(answer: Answer<"elicitation">, params: JsonObject, variables: Variables): JsonObject {
  const { action, content, respelled = [] } = answer;
  if (action !== "accept" || params.mode === "url") return { action };
  const schema = params.requestedSchema;
  const expanded = content ? expandValue(content, variables, formTyping(schema, variables)) : {};
  const warn = (warning: Failure): void => variables.warn(warningText(warning));
  const given = restoreSpellings(expanded, respelled, viewOf(schema), { warn }) as JsonObject;
  const values = new Map(Object.entries(given));
  const fields = objectOrEmpty(objectOrEmpty(schema).properties);
  for (const [name, field] of Object.entries(fields)) {
    if (!values.has(name) && isObject(field) && field.default !== undefined) values.set(name, field.default);
  }
  // A form's content has no null, so null is how an author leaves out a field that has a default.
  return { action, content: Object.fromEntries([...values].filter(([, value]) => value !== null)) };
}

function samplingResult({ text, model, stopReason }: Answer<"sampling">, variables: Variables): JsonObject {
  return {
    role: "assistant",
    content: { type: "text", text: expand(text, variables) },
    model: model ? expand(model, variables) : "ocarina",
    stopReason: stopReason ? expand(stopReason, variables) || undefined : "endTurn",
  };
}

function rootResult({ uri, name }: Answer<"roots">, variables: Variables): JsonObject {
  return { uri: expand(uri, variables), name: name && expand(name, variables) };
}

/** The answers for one attempt of a call. A step's own are each given once; the last one under `defaults` repeats. */
export class Responder {
  readonly #asked = { elicitation: 0, sampling: 0 };
  /** Why an answer could not be made. */
  readonly failures: Failure[] = [];

  /** With nothing scripted there is nothing to count, so all such calls share one. */
  static readonly #unscripted = new Responder([]);

  private constructor(private readonly layers: readonly SettingsLayer[]) {}

  static for(layers: readonly SettingsLayer[]): Responder {
    return layers.some(({ settings }) => settings.respond) ? new Responder(layers) : Responder.#unscripted;
  }

  #layerOf(kind: keyof Respond): SettingsLayer | undefined {
    return this.layers.find(({ settings }) => settings.respond?.[kind]);
  }

  #nextAnswer<Kind extends "elicitation" | "sampling">(kind: Kind, layer: SettingsLayer): Answer<Kind> | undefined {
    const answers: Answer<Kind>[] = layer.settings.respond![kind]!;
    return answers[this.#asked[kind]] ?? (layer.source === "defaults" ? answers.at(-1) : undefined);
  }

  #nextResult(kind: keyof Respond, params: JsonObject): JsonObject | undefined {
    const layer = this.#layerOf(kind);
    if (!layer) return undefined;
    const { settings, variables, source } = layer;
    if (kind === "roots") return { roots: settings.respond!.roots!.map((root) => rootResult(root, variables)) };
    const answer = this.#nextAnswer(kind, layer);
    this.#asked[kind]++;
    if (!answer) return undefined;
    if ("text" in answer) return samplingResult(answer, variables);
    if (answer.visit && params.mode !== "url" && source === "step") {
      const message = "there is no link to visit: the server asked with a form";
      this.failures.push(createFailure(EXIT.failed, message, { span: answer.span }));
    }
    return elicitationResult(answer, params, variables);
  }

  /** Whether the next answer to an elicitation says `visit`. */
  readonly visitsLink = (): boolean => {
    const layer = this.#layerOf("elicitation");
    return layer !== undefined && this.#nextAnswer("elicitation", layer)?.visit === true;
  };

  /** The result for a question, if one is scripted. */
  readonly answer = ({ method, params }: ServerMessage): JsonObject | undefined => {
    const kind = getOwn(KINDS, method) as keyof Respond | undefined;
    try {
      return kind && this.#nextResult(kind, params);
    } catch (error) {
      this.failures.push(...failuresOf(error));
    }
  };

  /** What is scripted for a question. A step's own answers are counted, and so are several under `defaults`. */
  readonly scriptFor = (question: ServerMessage): Script | undefined => {
    const kind = getOwn(KINDS, question.method) as keyof Respond | undefined;
    const layer = kind && this.#layerOf(kind);
    if (!kind || !layer) return undefined;
    const repeats = kind === "roots" || (layer.source === "defaults" && layer.settings.respond![kind]!.length === 1);
    return repeats ? { always: this.answer(question) } : {};
  };

  /** A failure for each of the step's own answers that the server did not ask for. */
  unusedAnswers(): Failure[] {
    const respond = this.layers[0]?.settings.respond;
    if (!respond) return [];
    return (["elicitation", "sampling"] as const).flatMap((kind) => {
      const unused = respond[kind]?.slice(this.#asked[kind]) ?? [];
      const message = `the server never asked for this ${kind} answer`;
      return unused.map(({ span }) => createFailure(EXIT.failed, message, { span }));
    });
  }
}
