/** Calls that should change nothing: a read-only tool's, an idempotent tool's second, a dry run, and a refused one. */
import { isReadOnly, toolHints } from "../../../../mcp/protocol/result_text.ts";
import { snakeCase } from "../../../../schema/generate/field.ts";
import { type Call, type Input, isAccepted, resolve } from "../../call.ts";
import { type CreateDetector, createQuota, type Lab } from "../../detector.ts";
import type { KindId } from "../../kinds.ts";
import type { Step, Suspicion } from "../../proof/suspicion.ts";
import { type Change, changesBetween } from "../changes.ts";

const MAX_RESTLESS = 1000;
/** An order that is random may come out the same a few times. */
const CONTROL_READS = 12;

/** These are meant to show every call. */
const JOURNAL = /audit|(?:^|_)(?:logs?|history|activity|metrics|usage|health)(?:_|$)/;

export const DRY_RUN = /^(?:dry_run|preview|validate_only|simulate)$/;

export function isDryRun({ args }: Call): boolean {
  return Object.entries(args).some(([name, value]) =>
    DRY_RUN.test(snakeCase(name)) ? value === true : /^confirm/.test(name) && value === false
  );
}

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
  const opening: Step[] = [...first ? [{ call: first }] : [], { call: before, fields: { grab, echo: "before" } }];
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

export const sideEffects: CreateDetector = ({ report }) => {
  const quota = createQuota(8);
  const restless = new Set<string>();

  async function experiment(
    input: Input,
    lab: Lab,
    about: Pick<Experiment, "kind" | "what" | "hint" | "first">,
  ): Promise<void> {
    const isSameCall = ({ operation, draft }: Input): boolean =>
      operation === input.operation && JSON.stringify(resolve(draft)) === JSON.stringify(resolve(input.draft));
    const readers = lab.readersOf(input).filter((reader) => !isSameCall(reader));
    if (readers.length === 0) return;
    // With several reads, one of them could be the tool that changes things.
    const reader = lab.random.pick(readers);
    const before = await lab.send(reader);
    const culprit = await lab.send(input);
    const suspicion = await judge({ ...about, before, culprit, after: await lab.send(reader) }, lab, restless);
    if (suspicion) report(suspicion);
  }

  return {
    async probe(call, lab) {
      const { operation } = call;
      if (!isAccepted(call) || operation.kind !== "tool" || call.isUnusual) return;
      if (isReadOnly(operation.definition)) {
        if (!quota(operation.name)) return;
        const input = { operation, draft: lab.draft(operation, lab.random.pick([0, 0.5])) };
        await experiment(input, lab, {
          kind: "not-read-only",
          what: "it is marked read-only, and",
          hint: "readOnlyHint",
        });
      } else if (toolHints(operation.definition).idempotentHint === true && quota(operation.name)) {
        const about = { what: "it is marked idempotent, and its second call", hint: "idempotentHint", first: call };
        await experiment({ operation, draft: call.draft }, lab, { kind: "not-idempotent", ...about });
      }
    },

    async onWrite({ write, reads }, lab) {
      const isRefused = write.outcome === "refused";
      if (!isRefused && !(isAccepted(write) && isDryRun(write))) return;
      const what = isRefused ? `a call that is refused (${write.text})` : "a dry run";
      for (const { before, after } of reads) {
        const suspicion = before &&
          await judge({ kind: "unwanted-write", what, before, culprit: write, after }, lab, restless);
        if (!suspicion) continue;
        // To make the call succeed is a fix too.
        if (isRefused) suspicion.steps = withRefusalOnly(suspicion.steps);
        return report(suspicion);
      }
    },
  };
};

function withRefusalOnly([before, { call }, after]: Step[]): Step[] {
  return [before, { call, mayBeRefused: true, fields: { expect: undefined } }, {
    ...after,
    fields: { ...after.fields, when: "!accepted" },
  }];
}
