/** Answers a server's questions from `respond`. */
import { createFailure, EXIT, type Failure, failuresOf } from "../base/errors.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import { expand, type Variables } from "../language/expr/template.ts";
import { expandValue } from "../language/expr/template_value.ts";
import type { Respond } from "../language/plan.ts";
import type { SettingsLayer } from "../language/step_context.ts";
import { typingBySchema } from "../language/v1/text_view.ts";
import type { ServerMessage } from "../mcp/protocol/types.ts";

type Answer<Kind extends keyof Respond> = NonNullable<Respond[Kind]>[number];
type CountedKind = "elicitation" | "sampling";
type MakeResult<Kind extends CountedKind> = (answer: Answer<Kind>, variables: Variables) => JsonObject;

function elicitationResult(answer: Answer<"elicitation">, params: JsonObject, variables: Variables): JsonObject {
  const { action, content } = answer;
  if (action !== "accept" || params.mode === "url") return { action };
  const schema = params.requestedSchema;
  const given = content ? expandValue(content, variables, typingBySchema(schema)) as JsonObject : {};
  const values = new Map(Object.entries(given));
  const fields = isObject(schema) && isObject(schema.properties) ? schema.properties : {};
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

/** The answers for one attempt of a call. A step's own are each given once; the last one under `defaults` repeats. */
export class Responder {
  readonly #asked = { elicitation: 0, sampling: 0 };
  /** Why an answer could not be made. */
  readonly failures: Failure[] = [];

  constructor(private readonly layers: readonly SettingsLayer[]) {}

  #layerWith(kind: keyof Respond): SettingsLayer | undefined {
    return this.layers.find(({ settings }) => settings.respond?.[kind]);
  }

  #next<Kind extends CountedKind>(kind: Kind, make: MakeResult<Kind>): JsonObject | undefined {
    const layer = this.#layerWith(kind);
    if (!layer) return undefined;
    const answers = layer.settings.respond![kind]!;
    const answer = answers[this.#asked[kind]] ?? (layer.source === "defaults" ? answers.at(-1) : undefined);
    this.#asked[kind]++;
    return answer && make(answer, layer.variables);
  }

  #roots(): JsonObject | undefined {
    const layer = this.#layerWith("roots");
    if (!layer) return undefined;
    const { settings, variables } = layer;
    const roots = settings.respond!.roots!;
    return {
      roots: roots.map(({ uri, name }) => ({ uri: expand(uri, variables), name: name && expand(name, variables) })),
    };
  }

  /** The result for a question, if one is scripted. */
  readonly answer = ({ method, params }: ServerMessage): JsonObject | undefined => {
    try {
      if (method === "roots/list") return this.#roots();
      if (method === "sampling/createMessage") return this.#next("sampling", samplingResult);
      if (method !== "elicitation/create") return undefined;
      return this.#next("elicitation", (answer, variables) => elicitationResult(answer, params, variables));
    } catch (error) {
      this.failures.push(...failuresOf(error));
    }
  };

  /** A failure for each of the step's own answers that the server did not ask for. */
  unusedAnswers(): Failure[] {
    const { respond } = this.layers[0].settings;
    if (!respond) return [];
    return (["elicitation", "sampling"] as const).flatMap((kind) => {
      const unused = respond[kind]?.slice(this.#asked[kind]) ?? [];
      const message = `the server never asked for this ${kind} answer`;
      return unused.map(({ span }) => createFailure(EXIT.failed, message, { span }));
    });
  }
}
