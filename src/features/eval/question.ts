import type { JsonObject } from "../../base/json.ts";
import type { Span } from "../../base/source.ts";

export type LocatedText = { text: string; span: Span };

/** Matches the calls of one tool. With `args`, it matches only those whose arguments have these values. */
export type CallPattern = { tool: string; args?: JsonObject; span: Span };

/** A question that is ready to ask. Only `text` is ever shown to the model. An empty list requires nothing. */
export interface Question {
  id: string;
  /** The name of its files. It is unique even on a file system that ignores case. */
  slug: string;
  text: string;
  answer: LocatedText;
  span: Span;
  /** The first call must match one of these. */
  first: CallPattern[];
  tools: CallPattern[];
  order: CallPattern[];
  forbidden: CallPattern[];
  resources: LocatedText[];
  maxCalls?: { count: number; span: Span };
  /** Present if a call must fail and a later one must succeed. */
  recovery?: Span;
}

/** A question as it is written in its file. */
export interface QuestionEntry extends Partial<Omit<Question, "id" | "slug" | "text">> {
  id?: LocatedText;
  question: LocatedText;
  answer: LocatedText;
  span: Span;
}
