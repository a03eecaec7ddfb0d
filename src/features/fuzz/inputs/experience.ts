/** What a run has learned of the values that each tool accepts. It outlasts the server's process. */
import { valuesOfferedBy } from "../../../schema/generate/field.ts";
import { MADE_UP_WORD } from "../../../schema/generate/values.ts";
import { type Call, type Draft, type DraftObject, isAccepted, isServersOwn, Known, knownIn, resolve } from "../call.ts";
import { isIdentifier } from "../names.ts";
import { largestPage, type Operation } from "../operations.ts";

const MAX_ERROR_LENGTH = 1000;
const MAX_TRIED = 5000;

/** One value of a draft, and the name of the source that it came from. */
export type Choice = { argument: string; source: string; value: Draft };

/** How often a tool has accepted one source of values for one argument. */
type Score = { tried: number; accepted: number };

/** The choices that a refusal speaks against. In "n1 has no heading x" it is about x. */
function blamedChoices({ text, isUnusual }: Call, choices: readonly Choice[]): readonly Choice[] {
  const quoted = choices.filter(({ argument, value }) => text.includes(argument) || text.includes(`${resolve(value)}`));
  const guessed = quoted.filter(({ value }) => !(value instanceof Known && isIdentifier(value.meaning)));
  if (guessed.length > 0) return guessed;
  if (quoted.length > 0) return quoted;
  // The value at an edge is the likelier cause.
  return isUnusual ? [] : choices;
}

export class Experience {
  readonly #scores = new Map<string, Score>();
  readonly #choicesOfDraft = new WeakMap<DraftObject, readonly Choice[]>();
  /** By tool and argument, the values that its errors have offered, as in "unit must be one of: m, km". */
  readonly #offered = new Map<string, string[]>();
  /** By tool, the optional arguments that its errors have named. */
  readonly #askedFor = new Map<Operation, string[]>();
  readonly #refusingLargePages = new Set<Operation>();
  /** By tool, the server's own values that it has been given. */
  readonly #tried = new Set<string>();

  /** From 0 to 1. A source that has not been tried gets 1. */
  successOf(operation: Operation, argument: string, source: string): number {
    const { tried, accepted } = this.#scoreOf(operation, argument, source);
    return (accepted + 1) / (tried + 1);
  }

  hasAccepted(operation: Operation, argument: string, source: string): boolean {
    return this.#scoreOf(operation, argument, source).accepted > 0;
  }

  hasTried(operation: Operation, { value }: Known): boolean {
    return this.#tried.size >= MAX_TRIED || this.#tried.has(`${operation.name} ${value}`);
  }

  offeredFor(operation: Operation, argument: string): readonly string[] {
    return this.#offered.get(`${operation.name} ${argument}`) ?? [];
  }

  wasAskedFor(operation: Operation, argument: string): boolean {
    return this.#askedFor.get(operation)?.includes(argument) ?? false;
  }

  refusesLargePages(operation: Operation): boolean {
    return this.#refusingLargePages.has(operation);
  }

  /** Keeps a draft's choices until a call shows how good they were. */
  noteChoices(draft: DraftObject, choices: readonly Choice[]): void {
    this.#choicesOfDraft.set(draft, choices);
  }

  learn(call: Call): void {
    if (call.broken) return;
    const choices = this.#choicesOfDraft.get(call.draft) ?? [];
    for (const { argument, source } of isAccepted(call) ? choices : blamedChoices(call, choices)) {
      const score = this.#scoreOf(call.operation, argument, source);
      score.tried++;
      if (isAccepted(call)) score.accepted++;
    }
    if (call.isUnusual) return;
    if (!isAccepted(call)) this.#readError(call);
    if (choices.length === 0 || this.#tried.size >= MAX_TRIED) return;
    for (const { value } of knownIn(call.draft).filter(isServersOwn)) {
      this.#tried.add(`${call.operation.name} ${value}`);
    }
  }

  #scoreOf(operation: Operation, argument: string, source: string): Score {
    const key = `${operation.name} ${argument} ${source}`;
    if (!this.#scores.has(key)) this.#scores.set(key, { tried: 0, accepted: 0 });
    return this.#scores.get(key)!;
  }

  #readError({ operation, args, text: wholeText }: Call): void {
    const text = wholeText.slice(0, MAX_ERROR_LENGTH);
    const named = operation.view.propertyNames.filter((name) => text.includes(name) || text.includes(`${args[name]}`));
    const offered = valuesOfferedBy(text).filter((value) => !MADE_UP_WORD.test(value) && !named.includes(value));
    if (offered.length > 0) {
      for (const name of named) this.#offered.set(`${operation.name} ${name}`, offered);
    }
    const missing = named.filter((name) => args[name] === undefined);
    if (missing.length > 0) this.#askedFor.set(operation, missing);
    const [sizeArgument, size] = Object.entries(largestPage(operation))[0] ?? [];
    if (text.includes(sizeArgument) && args[sizeArgument] === size) this.#refusingLargePages.add(operation);
  }
}
