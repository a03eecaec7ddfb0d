/** Which names the parts of a plan read. */
import { candidates } from "../expr/template.ts";
import type { Plan, Reader } from "../plan.ts";

/** The names that every rondo has. */
export const BUILT_IN = ["tmp_dir", "rondo_dir"] as const;

/** Every name that a reader may look up. */
function namesIn(reader: Reader): readonly string[] {
  if ("cel" in reader) return [...reader.cel.names, ...reader.cel.dotted];
  return reader.parts.flatMap((part) => typeof part === "string" ? [] : candidates(part.name));
}

const cache = new WeakMap<Plan, ReadonlySet<string>>();

/** Every name that a file reads, without its motifs, which see none of its variables. */
export function namesRead(plan: Plan): ReadonlySet<string> {
  let names = cache.get(plan);
  if (!names) {
    const declared = [...plan.params.map(({ name }) => name), ...(plan.returns ? [plan.returns.name] : [])];
    cache.set(plan, names = new Set([...plan.readers.flatMap(namesIn), ...declared]));
  }
  return names;
}

/** The names that a file reads and does not set itself. */
export function inputsOf(plan: Plan): string[] {
  const own = new Set([...plan.writes, ...BUILT_IN, "output", "reply", "env", "free_port"]);
  return [...namesRead(plan)].filter((name) => !own.has(name) && (plan.keys.has(name) || /^[^\s.[]+$/.test(name)));
}
