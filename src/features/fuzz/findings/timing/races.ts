/** Whether calls that are made at once add up as they do in turn. */
import { type Call, type Input, isAccepted } from "../../call.ts";
import { type CreateDetector, createQuota, type Lab } from "../../detector.ts";
import type { Step, Suspicion } from "../../proof/suspicion.ts";
import { type Change, changesBetween } from "../changes.ts";

const CALLS = 3;
/** Calls that are sent at once may still miss each other, so a rondo tries more than once. */
const ROUNDS = 3;

/** A number, or the length of a list, that is in the output once. */
const isCount = ({ grab, before, after }: Change): boolean =>
  Number.isInteger(before) && Number.isInteger(after) && grab !== undefined && !grab.includes("#.");

const growthOf = ({ before, after }: Change): number => Number(after) - Number(before);

async function compare(input: Input, reader: Input, lab: Lab): Promise<Suspicion | undefined> {
  const start = await lab.send(reader);
  const inTurn: Call[] = [];
  while (inTurn.length < CALLS && inTurn.every(isAccepted)) inTurn.push(await lab.send(input));
  const middle = await lab.send(reader);
  if (!inTurn.every(isAccepted)) return undefined;
  const counts = changesBetween(start, middle).filter((change) => isCount(change) && growthOf(change) % CALLS === 0);
  if (counts.length === 0) return undefined;
  const atOnce = await lab.sendAtOnce(inTurn.map(() => input));
  const end = await lab.send(reader);
  if (!atOnce.every(isAccepted)) return undefined;
  // One more call must count again, or the list has only reached the size of its page.
  await lab.send(input);
  const later = changesBetween(end, await lab.send(reader));
  for (const expected of counts) {
    const { grab } = expected;
    const actual = changesBetween(middle, end).find((change) => change.grab === grab);
    if (!actual || growthOf(actual) === growthOf(expected) || !later.some((change) => change.grab === grab)) continue;
    const steps = (parallel: true | undefined): Step[] => [
      { call: start, fields: { grab, echo: "start" } },
      { call: inTurn[0], fields: { loop: ROUNDS * CALLS } },
      { call: middle, fields: { grab, echo: "middle" } },
      ...Array.from({ length: ROUNDS }, () => ({ call: atOnce[0], fields: { loop: CALLS, parallel } })),
      { call: end, fields: { grab, expect: { rule: "output - middle == middle - start" } } },
    ];
    const where = `${grab} in ${reader.operation.name}`;
    const message = `${CALLS} calls in turn change ${where} by ${growthOf(expected)}, and at once by ${
      growthOf(actual)
    }`;
    return { kind: "race", tool: input.operation.name, message, steps: steps(true), control: steps(undefined) };
  }
}

export const races: CreateDetector = ({ report }) => {
  const quota = createQuota(3);
  return {
    async probeWrite({ write, reads }, lab) {
      const { operation, draft } = write;
      if (!isAccepted(write) || write.isUnusual || write.respond || operation.action === "delete") return;
      const counting = reads.find(({ before, after }) => before && changesBetween(before, after).some(isCount));
      const suspicion = counting && quota(operation.name) && await compare({ operation, draft }, counting.reader, lab);
      if (suspicion) report(suspicion);
    },
  };
};
