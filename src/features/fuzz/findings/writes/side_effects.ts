/** Calls that should change nothing: a read-only tool's, an idempotent tool's second, a dry run, and a refused one. */
import { sameJson } from "../../../../base/json_compare.ts";
import { isReadOnly, toolHints } from "../../../../mcp/protocol/result_text.ts";
import { snakeCase } from "../../../../schema/generate/field.ts";
import { type Call, type Input, isAccepted, resolve, scalarsIn } from "../../call.ts";
import { type CreateDetector, createQuota, type Lab, type ObservedWrite } from "../../detector.ts";
import { chooseReaders } from "../../inputs/readers.ts";
import type { KindId } from "../../kinds.ts";
import { topicOf } from "../../observe.ts";
import type { Step, Suspicion } from "../../proof/suspicion.ts";
import { type Change, changesBetween } from "../changes.ts";
import { listIn } from "../lists.ts";
import { isOwnId } from "../records.ts";
import { isDryRun } from "./dry_runs.ts";

const MAX_RESTLESS = 1000;
/** An order that is random may come out the same a few times. */
const CONTROL_READS = 12;

/** These are meant to show every call. */
const JOURNAL = /audit|(?:^|_)(?:logs?|history|activity|metrics|usage|health)(?:_|$)/;

interface Experiment {
  kind: KindId;
  /** The start of the message. */
  what: string;
  /** The annotation that makes the promise. To take it away is a fix too. */
  hint?: string;
  first?: Call;
  before: Call;
  culprit: Call;
  after: Call;
}

/** `restless` has what was seen to change by itself, as a read and a path. */
async function judge(
  { kind, what, hint, first, before, culprit, after }: Experiment,
  lab: Lab,
  restless: Set<string>,
): Promise<Suspicion | undefined> {
  if (!isAccepted(before) || !isAccepted(after) || JOURNAL.test(snakeCase(after.operation.name))) return undefined;
  const changes = changesBetween(before, after);
  if (changes.length === 0) return undefined;
  const again = await lab.send({ operation: after.operation, draft: after.draft });
  const keyOf = ({ grab }: Change): string => `${after.operation.name} ${grab}`;
  for (const each of changesBetween(after, again)) if (restless.size < MAX_RESTLESS) restless.add(keyOf(each));
  const change = changes.find((each) => !restless.has(keyOf(each)));
  if (!change) return undefined;
  const { grab } = change;
  const tool = culprit.operation.name;
  const firstStep = first && { call: first, mayBeRefused: first.isUnusual };
  const opening: Step[] = [...firstStep ? [firstStep] : [], { call: before, fields: { grab, echo: "before" } }];
  const check = { grab, expect: { rule: "output == before" } };
  const lookUp = { fields: { list: "tools", grab: `#(name==${JSON.stringify(tool)})`, echo: "tool" } };
  const when = hint && `has(tool.annotations) && has(tool.annotations.${hint}) && tool.annotations.${hint}`;
  const values = `from ${JSON.stringify(change.before)} to ${JSON.stringify(change.after)}`;
  return {
    kind,
    tool,
    message: `${what} changes ${grab ?? "the output"} in ${after.operation.name} ${values}`,
    steps: [
      ...hint ? [lookUp] : [],
      ...opening,
      { call: culprit, fields: { expect: kind === "not-read-only" ? undefined : { is_error: "any" } } },
      { call: after, fields: { when, ...check } },
    ],
    // The same time passes, and nothing is called.
    control: [...opening, { fields: { sleep: "100ms" } }, { call: after, fields: { ...check, loop: CONTROL_READS } }],
  };
}

/** To make a refused call succeed is a fix too. */
function withRefusalOnly([before, { call }, after]: Step[]): Step[] {
  return [before, { call, mayBeRefused: true, fields: { expect: undefined } }, { ...after, needsRefusal: true }];
}

const READ_ONLY = { kind: "not-read-only", what: "it is marked read-only, and", hint: "readOnlyHint" } as const;

/** A getter that marks a thing as seen changes it only once, so this comes before every other read of it. */
export const firstReads: CreateDetector = ({ report }) => {
  const quota = createQuota(6);
  const restless = new Set<string>();
  return {
    async probe(list, lab) {
      const { operation, history } = list;
      const isLatest = list.index === history.length - 1;
      if (operation.action !== "read" || !isLatest || !listIn(list)?.items.length || !quota(operation.name)) return;
      const named = new Set(history.flatMap(({ args }) => scalarsIn(args)));
      const unread = list.found.filter((each) => isOwnId(each) && each.known.meaning.attribute === "id")
        .map(({ known }) => known).filter(({ value }) => !named.has(String(value)));
      for (const id of unread.slice(-2)) {
        const getters = lab.readersOf({ subject: [id], sent: {} }).filter(({ role }) => role === "getter");
        const getter = getters.find((each) => isReadOnly(each.operation.definition));
        if (!getter) return;
        const before = await lab.send({ operation, draft: list.draft });
        const culprit = await lab.send(getter);
        const after = await lab.send({ operation, draft: list.draft });
        report(await judge({ ...READ_ONLY, before, culprit, after }, lab, restless));
      }
    },
  };
};

export const sideEffects: CreateDetector = ({ report }) => {
  const [readQuota, repeatQuota] = [createQuota(20), createQuota(60)];
  const restless = new Set<string>();

  async function watchRead({ operation }: Call, lab: Lab): Promise<void> {
    const input = { operation, draft: lab.draft(operation, lab.random.pick([0, 0.5, 1])) };
    const isSameCall = (other: Input): boolean =>
      other.operation === operation && sameJson(resolve(other.draft), resolve(input.draft));
    const readers = lab.readersOf(topicOf(input)).filter((reader) => !isSameCall(reader));
    if (readers.length === 0 || !await lab.isValid(input)) return;
    // With several reads, one of them could be the tool that changes things.
    const reader = lab.random.pick(chooseReaders(readers, operation.nouns, lab.random));
    const before = await lab.send(reader);
    const culprit = await lab.send(input);
    const after = await lab.send(reader);
    report(await judge({ ...READ_ONLY, before, culprit, after }, lab, restless));
  }

  async function repeatWrite({ write: first, reads }: ObservedWrite, lab: Lab): Promise<void> {
    const { operation, draft, isUnusual } = first;
    const watched = ["getter", "list"].flatMap((role) => reads.find(({ reader }) => reader.role === role) ?? []);
    const culprit = await lab.send({ operation, draft, isUnusual });
    const what = "it is marked idempotent, and its second call";
    const about = { kind: "not-idempotent", what, hint: "idempotentHint", first, culprit } as const;
    for (const { reader, after: before } of watched) {
      report(await judge({ ...about, before, after: await lab.send(reader) }, lab, restless));
    }
  }

  async function compareAroundIdleWrite({ write, reads }: ObservedWrite, lab: Lab): Promise<void> {
    const what = isAccepted(write) ? "a dry run" : `a call that is refused (${write.text})`;
    for (const { before, after } of reads) {
      const experiment = before && { kind: "unwanted-write", what, before, culprit: write, after } as const;
      const suspicion = experiment && await judge(experiment, lab, restless);
      if (suspicion) {
        return report(isAccepted(write) ? suspicion : { ...suspicion, steps: withRefusalOnly(suspicion.steps) });
      }
    }
  }

  return {
    async probe(call, lab) {
      const { definition, name } = call.operation;
      if (isAccepted(call) && isReadOnly(definition) && readQuota(name)) await watchRead(call, lab);
    },

    async probeWrite(observed, lab) {
      const { write } = observed;
      const { definition, name } = write.operation;
      if (write.outcome === "refused" || (isAccepted(write) && isDryRun(write))) {
        await compareAroundIdleWrite(observed, lab);
      } else if (isAccepted(write) && toolHints(definition).idempotentHint === true && repeatQuota(name)) {
        await repeatWrite(observed, lab);
      }
    },
  };
};
