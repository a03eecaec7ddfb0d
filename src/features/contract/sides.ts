/** `diff --old --new`: compares two sides, each a live server or a lock. */
import { usageError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { type Drift, driftBesideMasks, serverDrift } from "./drift.ts";
import type { Contract, LockVersion } from "./lock_form.ts";

/** A live server counts as a lock of the latest version, with one server. Both sides are masked in the same way. */
export type Side = { label: string; version: LockVersion; servers: ReadonlyMap<string, Contract>; isLive: boolean };

/** A server that has both sides, or only one. */
export type Pair = { name: string; old?: Contract; now?: Contract };

/** A live server is compared with a lock's only server, or else with the one of its name. */
function contractFor(live: Side, other: Side): Contract {
  const [name] = live.servers.keys();
  const contract = other.servers.size === 1 ? [...other.servers.values()][0] : other.servers.get(name);
  if (contract) return contract;
  const names = [...other.servers.keys()];
  const problem = name === "default" ? "has several servers" : `has no server named "${name}"`;
  const hint = `put one of ${names.join(", ")} before the live server, as in '${names[0]}=SERVER'`;
  throw usageError(`${other.label} ${problem}`, { hint });
}

/** Two locks are compared by their servers' names, except that a rondo's only server has none. */
export function pairServers(old: Side, now: Side): Pair[] {
  if (old.isLive) return [{ name: "default", old: [...old.servers.values()][0], now: contractFor(old, now) }];
  if (now.isLive) return [{ name: "default", old: contractFor(now, old), now: [...now.servers.values()][0] }];
  const names = new Set([...old.servers.keys(), ...now.servers.keys()]);
  if (old.servers.size === 1 && now.servers.size === 1 && names.has("default")) {
    return [{ name: "default", old: [...old.servers.values()][0], now: [...now.servers.values()][0] }];
  }
  return [...names].map((name) => ({ name, old: old.servers.get(name), now: now.servers.get(name) }));
}

/** A reader of release notes wants to know what a new tool is for, and the start of its description says so. */
function describeNew({ description }: JsonObject): { message: string; now?: string } {
  const [firstLine] = typeof description === "string" ? description.trim().split("\n") : [""];
  return { message: "was added", now: firstLine || undefined };
}

/** Compares what a lock of `version` has. */
export function driftOfPair({ name, old, now }: Pair, version: LockVersion): Drift[] {
  if (!old) return [serverDrift(name, "new", "was added")];
  if (!now) return [serverDrift(name, "breaking", "is gone")];
  return driftBesideMasks(name, old, now, { version, describeNew });
}
