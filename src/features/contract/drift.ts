/** Compares a locked contract with a live one. */
import { type Json, type JsonObject, withDoubles } from "../../base/json.ts";
import { LISTS } from "../../mcp/client/catalog.ts";
import type { Change } from "../../schema/compare/change.ts";
import { alignMaskedText, alignMasks } from "../../secrets/match_masks.ts";
import { definitionChanges } from "./definition_changes.ts";
import type { Lock } from "./lock_file.ts";
import {
  type Contract,
  contractOf,
  createContract,
  fieldsIn,
  LOCK_VERSION,
  LOCKED_KINDS,
  lockedForm,
  type LockedKind,
  type LockVersion,
} from "./lock_form.ts";

/** A change, with the server and the item that changed. */
export interface Drift extends Change {
  server: string;
  /** `tool`, `prompt`, `resource template` or `server`. */
  kind: string;
  name: string;
}

export interface DriftOptions {
  /** Only what a lock of this version has is compared. The default is the latest. */
  version?: LockVersion;
  /** What the server has and a lock of that version cannot have is reported as new. */
  exact?: boolean;
  /** The change for a definition that only the live side has. */
  describeNew?(definition: JsonObject): Pick<Change, "message" | "now">;
}

const NOT_LOCKED = "is not in the lock";

/** A change to a server itself, and not to one of its definitions. */
export function serverDrift(server: string, verdict: Change["verdict"], message: string, path = ""): Drift {
  return { server, kind: "server", name: server, path, verdict, message };
}

/** The changes to the fields that a lock of the version has. The instructions count as a field of their server. */
function lockedChanges(was: JsonObject, now: JsonObject, fields: readonly string[], options: DriftOptions): Change[] {
  const { version = LOCK_VERSION, exact } = options;
  if (version === LOCK_VERSION) return definitionChanges(was, now);
  // Go Ocarina rounds its numbers to doubles.
  const formOf = (item: JsonObject) => lockedForm(version === 0 ? withDoubles(item) as JsonObject : item, fields);
  const unlocked = exact ? Object.keys(now).filter((key) => now[key] !== undefined && !fields.includes(key)) : [];
  return [
    ...definitionChanges(formOf(was), formOf(now)),
    ...unlocked.map((path): Change => ({ verdict: "new", path, message: NOT_LOCKED })),
  ];
}

/** Every change to one server: to its instructions, and then by list and by name. */
export function driftOf(server: string, locked: Contract, live: Contract, options: DriftOptions = {}): Drift[] {
  const { version = LOCK_VERSION, exact, describeNew } = options;
  function changesOf(kind: LockedKind, name: string): Change[] {
    const was = locked[kind].get(name);
    const now = live[kind].get(name);
    if (!was) return [{ verdict: "new", path: "", message: NOT_LOCKED, ...describeNew?.(now!) }];
    if (!now) return [{ verdict: "breaking", path: "", message: "is gone" }];
    return lockedChanges(was, now, fieldsIn(version, kind), options);
  }
  const ofServer = lockedChanges(
    { instructions: locked.instructions },
    { instructions: live.instructions },
    [],
    options,
  );
  const ofLists = LOCKED_KINDS.filter((kind) => exact || fieldsIn(version, kind).length > 0).flatMap((kind) =>
    [...new Set([...locked[kind].keys(), ...live[kind].keys()])].sort().flatMap((name) =>
      changesOf(kind, name).map((change) => ({ server, kind: LISTS[kind].noun, name, ...change }))
    )
  );
  return [...ofServer.map((change) => ({ server, kind: "server", name: server, ...change })), ...ofLists];
}

/** As {@link driftOf}, but masks that may stand for the same secret are no change. */
export function driftBesideMasks(server: string, locked: Contract, live: Contract, options: DriftOptions): Drift[] {
  if (driftOf(server, locked, live, options).length === 0) return [];
  const aligned = createContract((kind) => {
    const definitions = alignMasks(Object.fromEntries(locked[kind]), Object.fromEntries(live[kind]));
    return Object.entries(definitions as Record<string, JsonObject>);
  }, alignMaskedText(locked.instructions ?? "", live.instructions ?? ""));
  return driftOf(server, locked, aligned, options);
}

/** `mask` masks the secrets of this run in what the lock has stored. */
export type CompareOptions = { exact?: boolean; mask(value: Json): Json };

/** Every distinct change to one server since a lock was written. Rows of data may give it several live contracts. */
export function compareServer(lock: Lock, server: string, live: readonly Contract[], options: CompareOptions): Drift[] {
  const stored = lock.servers.get(server);
  if (!stored) return [serverDrift(server, "new", `${NOT_LOCKED}, so nothing of it was checked`)];
  const locked = contractOf(stored, options.mask);
  const driftOptions = { version: lock.version, exact: options.exact };
  const all = live.flatMap((contract) => driftBesideMasks(server, locked, contract, driftOptions));
  return [...new Map(all.map((each) => [JSON.stringify(each), each])).values()];
}

/** The changes to all the servers of a lock and of a rondo. */
export function compareLock(lock: Lock, live: ReadonlyMap<string, Contract[]>, options: CompareOptions): Drift[] {
  return [...new Set([...lock.servers.keys(), ...live.keys()])].flatMap((server) => {
    const contracts = live.get(server);
    if (contracts) return compareServer(lock, server, contracts, options);
    return [serverDrift(server, "breaking", "is gone from the rondo")];
  });
}
