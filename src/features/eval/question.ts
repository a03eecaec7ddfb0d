/** A question for the model, with what its answer and its calls must be. */
import type { JsonObject } from "../../base/json.ts";
import type { Span } from "../../base/source.ts";

/** A text from the questions file, and its place there. */
export interface Spelt {
  text: string;
  span: Span;
}

/** Calls of one tool. With `args`, only those whose arguments have these values. */
export interface CallPattern {
  tool: string;
  args?: JsonObject;
  span: Span;
}

/** What a question asks of the model's calls. An empty list asks nothing. */
export interface Usability {
  /** The first call is one of these. */
  first: CallPattern[];
  tools: CallPattern[];
  order: CallPattern[];
  forbidden: CallPattern[];
  resources: Spelt[];
  maxCalls?: { count: number; span: Span };
  /** Present where a call must fail and a later one succeed. */
  recovery?: Span;
}

/** A question as its file gives it. */
export interface Entry extends Partial<Usability> {
  id?: Spelt;
  question: Spelt;
  answer: Spelt;
  span: Span;
}

/** A question that is ready to ask. Only `text` is ever shown to the model. */
export interface Question extends Usability {
  id: string;
  /** Names its files, and is unique also where a file system ignores case. */
  slug: string;
  text: string;
  answer: Spelt;
  span: Span;
}
