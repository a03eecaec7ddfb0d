/** Whether a server announces the changes that it has promised to announce. */
import { isObject } from "../../../../base/json.ts";
import type { ListKind, Session } from "../../../../mcp/protocol/types.ts";
import { type Call, type Input, isAccepted } from "../../call.ts";
import { uriOf } from "../../caller.ts";
import { type CreateDetector, createQuota, type Lab } from "../../detector.ts";
import { chooseReaders } from "../../inputs/readers.ts";
import { topicOf } from "../../observe.ts";
import { uriPhrase } from "../../proof/steps.ts";
import type { Step, Suspicion } from "../../proof/suspicion.ts";
import { changesBetween } from "../changes.ts";

const LISTS: ListKind[] = ["tools", "prompts", "resources"];
const WAIT = "1s";

function declares({ discovery }: Session, kind: string, feature: string): boolean {
  const capability = discovery.capabilities[kind];
  return isObject(capability) && capability[feature] === true;
}

const hasHeard = (calls: readonly Call[], method: string): boolean =>
  calls.some(({ notifications }) => notifications.some((each) => each.method === method));

function suspicionOf(write: Call, what: string, method: string, opening: Step[], look: Step): Suspicion {
  const lookWith = (fields: Step["fields"]): Step => ({ ...look, fields: { ...look.fields, ...fields } });
  return {
    kind: "no-notification",
    tool: write.operation.name,
    cause: `${write.operation.name} ${method}`,
    message: `it changes ${what}, and no ${method} follows`,
    steps: [...opening, { call: write }, { fields: { wait: method, timeout: WAIT } }],
    failsWith: ["timeout", "check_failed"],
    control: [lookWith({ echo: "before" }), { call: write }, lookWith({ expect: { rule: "output != before" } })],
  };
}

async function watchLists(input: Input, lab: Lab): Promise<Suspicion[]> {
  const { session } = lab;
  const kinds = LISTS.filter((kind) => declares(session, kind, "listChanged"));
  const methodOf = (kind: ListKind): string => `notifications/${kind}/list_changed`;
  const namesIn = async (kind: ListKind): Promise<string> =>
    (await lab.list(kind)).map(({ uri, name }) => uri ?? name).sort().join("\n");
  if (kinds.length === 0) return [];
  await (await session.subscriptions()).listen(kinds.map(methodOf));
  const before: string[] = [];
  for (const kind of kinds) before.push(await namesIn(kind));
  const write = await lab.send(input);
  const suspicions: Suspicion[] = [];
  for (const [index, kind] of isAccepted(write) ? kinds.entries() : []) {
    if (await namesIn(kind) === before[index] || hasHeard([write], methodOf(kind))) continue;
    suspicions.push(suspicionOf(write, `the list of ${kind}`, methodOf(kind), [], { fields: { list: kind } }));
  }
  return suspicions;
}

const isResource = ({ operation }: Input): boolean => operation.kind === "resource";

async function watchResource(input: Input, lab: Lab): Promise<Suspicion[]> {
  const reader = chooseReaders(lab.readersOf(topicOf(input)).filter(isResource), input.operation.nouns, lab.random).at(
    0,
  );
  if (!reader || !declares(lab.session, "resources", "subscribe")) return [];
  const before = await lab.send(reader);
  const subscriptions = await lab.session.subscriptions();
  const uri = uriOf(before);
  const { reply, declined } = isAccepted(before)
    ? await subscriptions.subscribe(uri)
    : { reply: undefined, declined: true };
  if (declined || reply?.error) return [];
  const write = await lab.send(input);
  const after = await lab.send(reader);
  const method = "notifications/resources/updated";
  if (!isAccepted(write) || !isAccepted(after) || hasHeard([write, after], method)) return [];
  if (changesBetween(before, after).length === 0 || changesBetween(after, await lab.send(reader)).length > 0) return [];
  return [
    suspicionOf(write, `the subscribed resource ${uri}`, method, [{ fields: { subscribe: uriPhrase(before) } }], {
      call: before,
    }),
  ];
}

export const notifications: CreateDetector = ({ report }) => {
  const quota = createQuota(4);
  return {
    async probe(call, lab) {
      const { operation } = call;
      if (operation.action === "read" || !isAccepted(call) || !quota(operation.name)) return;
      for (const watch of [watchLists, watchResource]) {
        for (const suspicion of await watch({ operation, draft: lab.draft(operation, 0.3) }, lab)) report(suspicion);
      }
    },
  };
};
