/** The calls between one start of the server and its end. A short history keeps memory flat, and findings easy to repeat. */
import type { JsonObject } from "../../base/json.ts";
import type { ListKind, Session } from "../../mcp/protocol/types.ts";
import { coerce } from "../../schema/coerce.ts";
import type { Random } from "../../schema/generate/random.ts";
import { MADE_UP_WORD } from "../../schema/generate/values.ts";
import { type Call, type DraftObject, type Input, isAccepted, isRefused, Known, knownIn } from "./call.ts";
import type { Caller } from "./caller.ts";
import type { Detector, Lab, ObservedWrite } from "./detector.ts";
import type { Change, Drafter, Given } from "./inputs/drafter.ts";
import { findInArguments } from "./inputs/harvest.ts";
import { isIdentifier, meaningOf } from "./names.ts";
import type { Operation } from "./operations.ts";
import { Pool } from "./inputs/pool.ts";
import { type Reader, readersOf } from "./inputs/readers.ts";

/** Thrown in place of a call that cannot be made any more. */
export class EpisodeOver extends Error {}

/** What outlasts an episode. */
export interface Campaign {
  operations: readonly Operation[];
  random: Random;
  drafter: Drafter;
  given: Given;
  detectors: readonly Detector[];
  isSecret(text: string): boolean;
  /** Throws {@link EpisodeOver} where the run has no calls or no time left. */
  beforeCall(): Promise<void> | undefined;
  afterCall(call: Call): void;
  /** Whether a read may be used to look at what other calls did. One that hangs or crashes may not. */
  isReliable(operation: Operation): boolean;
}

export class Episode implements Lab {
  readonly session: Session;
  readonly random: Random;
  readonly operations: readonly Operation[];
  readonly givenNames: ReadonlySet<string>;
  /** The server has taken an invalid write, and may hold data that breaks other tools. */
  isTainted = false;
  readonly #pool: Pool;

  constructor(private readonly campaign: Campaign, readonly caller: Caller) {
    this.session = caller.session;
    this.random = campaign.random;
    this.operations = campaign.operations;
    this.givenNames = new Set(campaign.given.values.keys());
    this.#pool = new Pool(campaign.isSecret);
  }

  draft(operation: Operation, fullness: number, change?: Change): DraftObject {
    return this.campaign.drafter.draft(operation, this.#pool, fullness, change);
  }

  async send(input: Input): Promise<Call> {
    const { campaign } = this;
    await campaign.beforeCall();

    const call = await this.caller.send(input);
    campaign.afterCall(call);
    campaign.drafter.learn(call);
    if (isAccepted(call) && !call.broken && !call.isMisleading) this.#pool.learn(call);
    else if (isRefused(call)) this.#pool.doubt(call);
    for (const detector of campaign.detectors) {
      const pending = detector.onCall?.(call);
      if (pending) await pending;
    }
    // A server that hangs may be stuck for good.
    const isTainted = (call.broken || call.isMisleading) && isAccepted(call) && call.operation.action !== "read";
    if (!this.session.alive || call.failure?.code === "timeout") throw new EpisodeOver();
    if (isTainted) this.isTainted = true;
    return call;
  }

  async sendAtOnce(inputs: readonly Input[]): Promise<Call[]> {
    const sending = inputs.map((input) => this.send(input));
    // None may still be running when the episode ends.
    await Promise.allSettled(sending);
    return await Promise.all(sending);
  }

  async list(kind: ListKind): Promise<JsonObject[]> {
    await this.campaign.beforeCall();
    return (await this.session.list(kind, this.caller.limits)).items;
  }

  readersOf(input: Input, kind?: Operation["kind"]): Reader[] {
    return this.#readersOf(input.operation, subjectOfDraft(input.operation, input.draft), kind);
  }

  #readersOf(operation: Operation, subject: readonly Known[], kind?: Operation["kind"]): Reader[] {
    const { campaign } = this;
    const reads = this.operations.filter((each) =>
      each.action === "read" && each.kind === (kind ?? each.kind) && campaign.isReliable(each)
    );
    const given = Object.fromEntries(
      reads.flatMap(({ view }) =>
        view.propertyNames.filter((name) => campaign.given.values.has(name))
          .map((name) => [name, coerce(campaign.given.values.get(name)!, view.property(name))])
      ),
    );
    return readersOf(reads, { subject, nouns: operation.nouns, given }, this.random);
  }

  /** Makes a write between reads, and shows them to the detectors. */
  async observeWrite(input: Input): Promise<Call> {
    const isNew = input.operation.action === "create" && knownIn(input.draft).length === 0;
    const earlier: { reader: Reader; before: Call }[] = [];
    const readers = isNew && this.random.chance(0.7) ? [] : this.readersOf(input);
    for (const reader of readers) earlier.push({ reader, before: await this.send(reader) });
    const write = await this.send(input);
    const inReply = write.found.slice(0, 30).map(({ known }) => known).filter(({ meaning }) => isIdentifier(meaning));
    const inArguments = [...subjectOfDraft(input.operation, input.draft), ...findInArguments(write)];
    const subject = input.operation.action === "create" ? [...inReply, ...inArguments] : [...inArguments, ...inReply];
    const observed: ObservedWrite = { write, subject, reads: [] };
    for (const { reader, before } of earlier) observed.reads.push({ reader, before, after: await this.send(reader) });
    const isUnread = ({ operation, role }: Reader): boolean =>
      !earlier.some(({ reader }) => reader.operation === operation || (role === "list" && reader.role === "list"));
    for (const reader of isAccepted(write) ? this.#readersOf(input.operation, subject).filter(isUnread) : []) {
      observed.reads.push({ reader, after: await this.send(reader) });
    }
    for (const detector of this.campaign.detectors) await detector.onWrite?.(observed, this);
    return write;
  }
}

/** The known values of a draft, each also under the name that this tool has for it. */
function subjectOfDraft({ nouns, action }: Operation, draft: DraftObject): Known[] {
  // A search should stop finding a deleted thing by its texts.
  const texts = knownIn(action === "delete" ? draft : undefined).flatMap(({ context, origin }) =>
    [...context].filter((text) => MADE_UP_WORD.test(text)).map((text) =>
      new Known(text, meaningOf("", []), { call: origin.call }, context)
    )
  );
  const values = Object.entries(draft).flatMap(([name, value]) =>
    knownIn(value).flatMap((
      known,
    ) => [new Known(known.value, meaningOf(name, nouns), known.origin, known.context), known])
  );
  return [...values, ...texts];
}
