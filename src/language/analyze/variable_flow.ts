/** Follows variables through a plan without running it, to find names that are read where nothing has set them. */
import type { Env } from "../../process/host.ts";
import { templatesIn } from "../expr/template_value.ts";
import type { Plan, Reader } from "../plan.ts";
import { type Names, namesOf, type Unset, UnsetNames } from "./unset_names.ts";
import { type Descend, selects, type TagFilter, traverse, type Visit } from "./walk.ts";

/** What the flow found. */
export interface Flow {
  unset: Unset[];
  /** The servers that a run is sure to need. */
  servers: Set<string>;
}

/** What a run would be given. Without `env`, environment variables are not looked at. */
export interface FlowInputs extends TagFilter {
  given: Iterable<string>;
  env?: Env;
}

interface Place {
  names: Names;
  /** The files whose `defaults` apply. */
  defaults: readonly Names[];
  filter: TagFilter;
  certain: boolean;
}

const CEL_OWN = ["output", "reply"];

/** Follows every selected step in order. */
export function followVariables(plan: Plan, inputs: FlowInputs): Flow {
  const [unset, servers, root] = [new UnsetNames(inputs.env), new Set<string>(), namesOf(plan, inputs.given, true)];

  function enterFile(names: Names, { defaults, certain, filter }: Omit<Place, "names">): Place {
    unset.read(names.plan.secrets, names, certain, [...names.plan.writes]);
    return { names, certain, filter, defaults: names.plan.defaults ? [...defaults, names] : defaults };
  }

  function followCall({ step, server }: Visit, { names, certain, defaults }: Place, isLocal: boolean): void {
    const read = (readers: readonly Reader[]): void =>
      readers.forEach((reader) => unset.read([reader], names, certain, "cel" in reader ? CEL_OWN : []));
    read(step.reads);
    // A motif that is validated by itself may name a server that only its caller has.
    const block = isLocal ? undefined : plan.servers.get(server!);
    if (block) unset.read(templatesIn(block.fields), root, certain, ["free_port"]);
    if (block && certain) servers.add(block.name);
    if (step.echo) names.set.add(step.echo);
    read(step.checkReads);
    for (const owner of defaults) unset.read(owner.plan.defaults!.reads, owner, false, CEL_OWN);
  }

  function followAction(visit: Visit, place: Place, descend: Descend<Place>): void {
    const { action, reads, echo } = visit.step, { names, certain, filter } = place;
    if (action.kind === "call") followCall(visit, place, action.target.kind === "run");
    else if (action.kind === "block") {
      // Once a step of the block was selected, its rescue and its clean-up need no tags of their own.
      const cleanUp = action.block.length > 0 ? { skipTags: filter.skipTags } : filter;
      descend((part) =>
        part === "block" ? place : { ...place, filter: cleanUp, certain: certain && part === "always" }
      );
    } else if (action.kind === "set") {
      for (const [name, expression] of action.assignments) {
        unset.read([expression], names, certain);
        names.set.add(name);
      }
    } else if (action.kind === "motif") {
      unset.read(reads, names, false);
      descend(() => enterFile(namesOf(action.plan, action.with.keys(), false), place), [certain, filter.tags]);
    } else unset.read(reads, names, certain);
    if (echo) names.set.add(echo);
  }

  traverse(plan, enterFile(root, { defaults: [], certain: true, filter: inputs }), (visit, place, descend) => {
    const { step, tags } = visit, { loop, when } = step, { names } = place;
    if (!selects(step, tags, place.filter)) return;
    const hadItem = names.set.has("item");
    let { certain } = place;
    if (loop) {
      unset.read(templatesIn(loop.items), names, certain);
      certain &&= loop.items.kind === "list" && loop.items.items.length > 0;
      names.set.add("item");
    }
    if (when) unset.read([when], names, certain);
    followAction(visit, { ...place, certain: certain && !when }, descend);
    if (loop && !hadItem) names.set.delete("item");
  });
  return { unset: unset.all, servers };
}
