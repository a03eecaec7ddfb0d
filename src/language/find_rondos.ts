/** From files and folders to the plans of their rondos. */
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { distinctFailures, type Failure, failuresOf, OcarinaError, usageError } from "../base/errors.ts";
import { describeFileError } from "../base/files.ts";
import { fileIdentity, type LoadOptions, loadPlan } from "./load.ts";
import type { RootPlan } from "./plan.ts";

interface Found {
  path: string;
  /** It was named on the command line, so it is a rondo even where another includes it. */
  named: boolean;
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

function* filesUnder(folder: string, above: readonly string[] = []): Generator<string> {
  const identity = fileIdentity(folder);
  if (above.includes(identity)) return;
  let names: string[];
  try {
    names = readdirSync(folder).sort();
  } catch (error) {
    throw usageError(`cannot read ${folder}: ${describeFileError(error)}`);
  }
  for (const name of names) {
    const path = join(folder, name);
    // `._name` and `.#name` are what macOS and Emacs leave beside a file.
    if (!isFolder(path)) yield* /^(?!\.[_#]).*\.ya?ml$/is.test(name) ? [path] : [];
    else if (!/^(\..*|node_modules|motifs)$/s.test(name)) yield* filesUnder(path, [...above, identity]);
  }
}

/** The files that some paths stand for, by identity, each once. */
export function findFiles(paths: readonly string[]): Map<string, Found> {
  const found = new Map<string, Found>();
  for (const given of paths) {
    const named = !isFolder(given);
    const files = named ? [given] : [...filesUnder(given)];
    if (files.length === 0) {
      throw usageError(`${given} holds no rondo`, { hint: "rondos are its *.yaml and *.yml files" });
    }
    for (const path of files) {
      const identity = fileIdentity(path);
      found.set(identity, {
        path: found.get(identity)?.path ?? path,
        named: named || found.get(identity)?.named === true,
      });
    }
  }
  return found;
}

/** Loads every rondo, leaving out a folder's files that another includes. Throws the mistakes of all together. */
export async function loadRondos(paths: readonly string[], options: LoadOptions = {}): Promise<RootPlan[]> {
  if (paths.length === 0) throw usageError("no rondo is given", { hint: "name a rondo's file, or a folder of them" });
  const loaded: (Found & { identity: string; motifs: Set<string>; plan?: RootPlan; failures: Failure[] })[] = [];
  for (const [identity, found] of findFiles(paths)) {
    const motifs = new Set<string>();
    const onMotif = (motif: string): void => {
      if (motif !== identity) motifs.add(motif);
      options.onMotif?.(motif);
    };
    try {
      loaded.push({
        ...found,
        identity,
        motifs,
        plan: await loadPlan(found.path, { ...options, onMotif }),
        failures: [],
      });
    } catch (error) {
      loaded.push({ ...found, identity, motifs, failures: failuresOf(error) });
    }
  }
  // Only a file that is played can make another a motif: two that include only each other are not both left out.
  const includedBy = (files: typeof loaded): Set<string> => new Set(files.flatMap(({ motifs }) => [...motifs]));
  const byAny = includedBy(loaded);
  const motifs = includedBy(loaded.filter(({ named, identity }) => named || !byAny.has(identity)));
  const rondos = loaded.filter(({ named, identity }) => named || !motifs.has(identity));
  const failures = distinctFailures(rondos.flatMap((each) => each.failures));
  if (failures.length > 0) throw new OcarinaError(failures);
  for (const { path, plan, named, identity } of loaded) {
    if (named || !motifs.has(identity) || !plan?.servers.size) continue;
    rondos[0].plan!.warnings.push(
      `${path} has a server of its own, but is left out as another's motif: name it, or move it into a folder named motifs`,
    );
  }
  return rondos.map(({ plan }) => plan!);
}
