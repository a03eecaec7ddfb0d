/** Finds out, before any of them runs, what some steps will wait for on each server. */
import { usesServer } from "../../language/analyze/walk.ts";
import type { Target } from "../../language/calls/table.ts";
import { constantOf } from "../../language/expr/template.ts";
import type { LeafAction, Step } from "../../language/plan.ts";
import { enterCleanup, enterStep, type StepContext } from "../../language/step_context.ts";
import { SERVER_NOTIFICATIONS } from "../../mcp/protocol/notifications.ts";

/** Steps, with the context that they will run in. */
export type StepList = [steps: readonly Step[], context: StepContext];

/** A test, a hook or a whole rondo. */
export interface WaitScope {
  lists: StepList[];
  /** The servers to which earlier tests or hooks have left a session. */
  connected?: readonly string[];
}

/** Stands for every method that no revision has. */
const OTHER_METHODS = "other";

export const groupOf = (method: string): string => SERVER_NOTIFICATIONS.includes(method) ? method : OTHER_METHODS;

export interface Awaited {
  /** By the name of the server. */
  methods: Map<string, Set<string>>;
  /** Whether the first step that uses a server is a wait. */
  startsWithWait: boolean;
}

export function waitOf(action: LeafAction): (Target & { kind: "wait" | "wait_none" }) | undefined {
  const target = action.kind === "call" ? action.target : undefined;
  return target?.kind === "wait" || target?.kind === "wait_none" ? target : undefined;
}

/** The actions that the tags select, in the written order, each with its server. */
function* actionsOf(
  [steps, outer]: StepList,
  entered: Map<Step, Set<string>>,
): Generator<[LeafAction, string | undefined]> {
  for (const step of steps) {
    const context = enterStep(step, outer);
    if (!context) continue;
    const { action } = step;
    if (action.kind === "block") {
      yield* actionsOf([action.block, context], entered);
      yield* actionsOf([[...action.rescue, ...action.always], enterCleanup(action, context)], entered);
    } else if (action.kind === "motif") {
      // A motif may include itself.
      const key = JSON.stringify([context.server, [...new Set(context.tags)].sort(), context.filter.tags]);
      const keys = entered.get(step) ?? new Set();
      if (keys.has(key)) continue;
      entered.set(step, keys.add(key));
      yield* actionsOf([action.plan.steps, context], entered);
    } else yield [action, context.server];
  }
}

export function findAwaited(lists: readonly StepList[]): Awaited {
  const methods = new Map<string, Set<string>>();
  let first: LeafAction | undefined;
  for (const [action, server] of lists.flatMap((list) => [...actionsOf(list, new Map())])) {
    if (usesServer(action)) first ??= action;
    const wait = waitOf(action);
    if (!wait) continue;
    const method = constantOf(wait.name);
    // A template may turn out to be any method.
    const possible = method === undefined ? [...SERVER_NOTIFICATIONS, OTHER_METHODS] : [groupOf(method)];
    methods.set(server!, new Set([...methods.get(server!) ?? [], ...possible]));
  }
  return { methods, startsWithWait: first !== undefined && waitOf(first) !== undefined };
}

/** Whether an action can cause notifications, so that a later `wait` looks back no further than its start. */
function startsWindow(action: LeafAction): boolean {
  return action.kind === "restart" || (action.kind === "call" && !waitOf(action));
}

/** Whether some steps have such an action, and whether one of them goes to a server. */
export function findCalls(list: StepList): { hasCall: boolean; callsServer: boolean } {
  const calls = [...actionsOf(list, new Map())].map(([action]) => action).filter(startsWindow);
  return { hasCall: calls.length > 0, callsServer: calls.some(usesServer) };
}
