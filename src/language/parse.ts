import { type Failure, failuresOf, usageError } from "../base/errors.ts";
import type { Source } from "../base/source.ts";
import { LATEST_VERSION, RONDO } from "./fields.ts";
import { ShapeChecker } from "./shapes.ts";
import { type Mapping, scalarText } from "./yaml/nodes.ts";
import { parseYaml } from "./yaml/parse.ts";
import { pastedTextHint } from "./yaml/pasted_text.ts";

/** A later version may have fields that this one does not know, so nothing else about such a file is reported. */
function refuseLaterVersion(root: Mapping): void {
  const node = root.entries.get("version")?.value;
  const version = node && scalarText(node);
  if (!(Number(version) > LATEST_VERSION)) return;
  const message = `this rondo is version ${version}, and this Ocarina reads up to version ${LATEST_VERSION}`;
  throw usageError(message, { span: node, hint: "upgrade Ocarina" });
}

/**
 * Parses a rondo, and checks the names and shapes of its fields. Every error is added to `problems`. The valid part is
 * returned, so that later passes can report their errors too.
 */
export function parseRondo(source: Source, problems: Failure[], warnings?: Failure[]): Mapping | undefined {
  const found: Failure[] = [];
  let rondo: Mapping | undefined;
  try {
    const root = parseYaml(source, found);
    if (root?.kind !== "map") {
      const span = root ?? { source, start: 0, end: 0 };
      const hint = 'a rondo is a map with its steps under "rondo:"';
      throw usageError(`${source.path} is ${root ? "not a rondo" : "empty"}`, { span, hint });
    }
    refuseLaterVersion(root);
    rondo = new ShapeChecker(found, warnings).fields(root, RONDO, "a rondo");
  } catch (error) {
    found.push(...failuresOf(error));
  }
  for (const each of found) problems.push({ ...each, hint: pastedTextHint(each.at?.sourceLine ?? "") ?? each.hint });
  return rondo;
}
