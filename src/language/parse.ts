/** From a file's text to a rondo whose fields are all known and well shaped. */
import { createFailure, EXIT, type Failure, failuresOf } from "../base/errors.ts";
import type { Source } from "../base/source.ts";
import { RONDO } from "./fields.ts";
import type { Mapping } from "./yaml/nodes.ts";
import { ShapeChecker } from "./shapes.ts";
import { parseYaml } from "./yaml/parse.ts";

/** Parses a rondo. Every mistake goes to `problems`; the rest is returned, so that later passes can find theirs. */
export function parseRondo(source: Source, problems: Failure[]): Mapping | undefined {
  const found: Failure[] = [];
  const rondo = parse(source, found);
  for (const each of found) problems.push({ ...each, hint: pastedHint(each) ?? each.hint });
  return rondo;
}

/** What copying from a page or a chat leaves in a file, and the eye passes over. */
function pastedHint({ at }: Failure): string | undefined {
  const line = at?.sourceLine ?? "";
  if (/^\s*```/.test(line)) return "remove the ``` lines of Markdown";
  return /(^[ -]*|:)\u00a0/.test(line)
    ? "this line has a no-break space (U+00A0); replace it with a plain one"
    : undefined;
}

function parse(source: Source, problems: Failure[]): Mapping | undefined {
  try {
    const root = parseYaml(source, problems);
    if (root?.kind === "map") return new ShapeChecker(problems).fields(root, RONDO, "a rondo");
    const message = root ? `${source.path} is not a rondo` : `${source.path} is empty`;
    const hint = 'a rondo is a map with its steps under "rondo:"';
    problems.push(createFailure(EXIT.usage, message, { span: root ?? { source, start: 0, end: 0 }, hint }));
  } catch (error) {
    problems.push(...failuresOf(error));
  }
  return undefined;
}
