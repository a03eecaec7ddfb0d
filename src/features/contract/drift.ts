/** Compares a locked contract with a live one. */
import { type JsonObject, withDoubles } from "../../base/json.ts";
import { LISTS } from "../../mcp/client/catalog.ts";
import type { Change } from "../../schema/compare/change.ts";
import { definitionChanges } from "./definition_changes.ts";
import { type Contract, LOCKED_KINDS, lockedForm } from "./lock_form.ts";

/** A change, with the server and the item that changed. */
export interface Drift extends Change {
  server: string;
  /** `tool`, `prompt`, `resource template` or `server`. */
  kind: string;
  name: string;
}

/** What a lock without a version would contain of a tool. Go Ocarina rounds its numbers to doubles. */
function legacyForm(tool: JsonObject): JsonObject {
  return lockedForm(withDoubles(tool) as JsonObject, ["description", "inputSchema"]);
}

/** Every change to one server, by list and by name. */
export function driftOf(server: string, locked: Contract, live: Contract, legacy: boolean): Drift[] {
  function changesOf(was: JsonObject | undefined, now: JsonObject | undefined): Change[] {
    if (!was) return [{ verdict: "new", path: "", message: "is not in the lock" }];
    if (!now) return [{ verdict: "breaking", path: "", message: "is gone" }];
    return legacy ? definitionChanges(legacyForm(was), legacyForm(now)) : definitionChanges(was, now);
  }
  return (legacy ? ["tools" as const] : LOCKED_KINDS).flatMap((list) =>
    [...new Set([...locked[list].keys(), ...live[list].keys()])].sort().flatMap((name) => {
      const changes = changesOf(locked[list].get(name), live[list].get(name));
      return changes.map((change) => ({ server, kind: LISTS[list].noun, name, ...change }));
    })
  );
}

/** The change for a server that only the lock has, or only the rondo. */
export function serverDrift(server: string, locked: boolean): Drift {
  const message = locked ? "is gone from the rondo" : "is not in the lock, so nothing of it was checked";
  return { server, kind: "server", name: server, verdict: locked ? "breaking" : "new", path: "", message };
}

/** How many tools, prompts and resource templates some contracts have. */
export function countsOf(contracts: Iterable<Contract>): [noun: string, count: number][] {
  const all = [...contracts];
  return LOCKED_KINDS.map((kind) => [LISTS[kind].noun, all.reduce((sum, each) => sum + each[kind].size, 0)]);
}
