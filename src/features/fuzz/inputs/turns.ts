/** Chooses one tool's next input: ordinary ones until it accepts one, then each variation, and then random ones. */
import type { JsonObject } from "../../../base/json.ts";
import { pathText } from "../../../base/json_compare.ts";
import type { Random } from "../../../schema/generate/random.ts";
import { findViolations, schemaProblem } from "../../../schema/validate.ts";
import { type SchemaViolation, violationText } from "../../../schema/violation.ts";
import { type Call, type Input, isAccepted, resolve, valueAt } from "../call.ts";
import type { Episode } from "../episode.ts";
import type { Operation } from "../operations.ts";
import type { Variation } from "./variations.ts";

const MAX_DRAFTS = 4;
/** After so many refusals in a row, variations are tried although no call has succeeded. */
const ORDINARY_TRIES = 10;
const TRIES_PER_VARIATION = 5;
const MAX_LOSSES = 6;

export interface Counts {
  calls: number;
  accepted: number;
  refused: number;
  spentMs: number;
}

export class Turns {
  readonly counts: Counts = { calls: 0, accepted: 0, refused: 0, spentMs: 0 };
  /** Why no valid input could be made, for as long as none was. */
  problem?: string;
  /** The crashes and hangs so far. Each costs a restart, and a hang costs as much as two. */
  losses = 0;
  readonly #waiting: { variation: Variation; tries: number }[];
  readonly #isValidated: boolean;
  #variations: Variation[];
  #current?: { variation: Variation; tries: number };
  #turn = 0;

  constructor(readonly operation: Operation, variations: Variation[], private readonly random: Random) {
    this.#variations = variations;
    this.#waiting = variations.map((variation) => ({ variation, tries: 0 }));
    this.#isValidated = schemaProblem(operation.schema) === undefined;
  }

  get isExhausted(): boolean {
    return this.losses >= MAX_LOSSES;
  }

  get hasVariationsLeft(): boolean {
    return this.#waiting.length > 0;
  }

  async next(episode: Episode, mayTaint: boolean): Promise<Input | undefined> {
    const turn = this.#turn++;
    const { random } = this;
    const isStuck = this.counts.accepted === 0 && (turn < ORDINARY_TRIES || turn % 2 === 0);
    this.#current = undefined;
    if (isStuck || turn % 5 === 0 || this.#variations.length === 0) {
      return await this.#input(episode, turn === 0 ? 0 : random.pick([0, 0, 0.3, 1]));
    }
    for (let skipped = 0; skipped < MAX_DRAFTS * 4; skipped++) {
      const waiting = this.#waiting.shift();
      this.#current = waiting ?? { variation: random.pick(this.#variations), tries: TRIES_PER_VARIATION };
      const { variation } = this.#current;
      if (variation.kind === "invalid" && this.operation.action !== "read" && !mayTaint) {
        if (waiting) this.#waiting.push(waiting);
        continue;
      }
      if (!waiting && variation.kind === "invalid" && random.chance(0.8)) continue;
      const input = await this.#input(episode, waiting?.tries === 0 ? 0 : random.pick([0, 0.3, 0.6]), variation);
      if (input) return input;
      // Most often the schema does not allow this value.
      this.#drop(variation);
      if (this.#variations.length === 0) break;
    }
    this.#current = undefined;
    return await this.#input(episode, 0.3);
  }

  /** Hears how the last input from {@link next} ended. */
  learn(call: Call): void {
    const current = this.#current;
    if (!current) return;
    const { variation } = current;
    const isTainting = variation.kind === "invalid" && isAccepted(call);
    if (call.outcome === "lost" || call.outcome === "slow" || isTainting) this.#drop(variation);
    else if (!isAccepted(call) && variation.kind !== "invalid") {
      // The refusal may have been about another argument.
      current.tries += variation.kind === "edge" && isAbout(call, variation) ? TRIES_PER_VARIATION : 1;
      if (current.tries < TRIES_PER_VARIATION) this.#waiting.splice(10, 0, current);
    }
  }

  #drop(variation: Variation): void {
    this.#variations = this.#variations.filter((each) => each !== variation);
  }

  async #input(episode: Episode, fullness: number, variation?: Variation): Promise<Input | undefined> {
    const { operation } = this;
    for (let count = 0; count < MAX_DRAFTS; count++) {
      const draft = episode.draft(operation, fullness, variation);
      const args = resolve(draft) as JsonObject;
      const violations = this.#isValidated ? await findViolations(operation.schema, args) : [];
      if (variation?.kind === "invalid") {
        if (violations.length > 0) return { operation, draft, broken: brokenBy(violations[0]) };
        const description = `${pathText(variation.path)}: ${valueAt(args, variation.path)} is no date`;
        if (variation.isBadDate) return { operation, draft, broken: { keyword: "format", description } };
      } else if (violations.length === 0) {
        this.problem = undefined;
        const option = variation?.kind === "option" ? optionOf(variation, args) : undefined;
        return { operation, draft, option, isUnusual: variation?.kind === "edge", isLarge: variation?.isLarge };
      } else if (this.counts.calls === 0) this.problem = violationText(violations[0]);
    }
  }
}

/** Whether a refusal names the varied argument, or quotes the start of its value. */
function isAbout({ text, args }: Call, { path }: Variation): boolean {
  const name = String(path.findLast((key) => typeof key === "string"));
  const start = String(valueAt(args, path)).slice(0, 5);
  return text.includes(name) || (start.length > 2 && text.includes(start));
}

function brokenBy(violation: SchemaViolation): Input["broken"] {
  return { keyword: violation.keyword, description: violationText(violation) };
}

function optionOf({ path, isChoice }: Variation, args: JsonObject): Input["option"] {
  return { path, name: pathText(path), choice: isChoice ? valueAt(args, path) : undefined };
}
