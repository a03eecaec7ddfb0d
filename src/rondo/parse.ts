/** From a file's text to a rondo whose fields are all known and well shaped. */
import { EXIT, type Failure, failure, failuresOf } from "../base/errors.ts";
import type { Source } from "../base/source.ts";
import { RONDO } from "./fields.ts";
import type { Mapping } from "./nodes.ts";
import { ShapeChecker } from "./shapes.ts";
import { parseYaml } from "./yaml.ts";

/** Parses a rondo. Every mistake goes to `problems`; the rest is returned, so that later passes can find theirs. */
export function parseRondo(source: Source, problems: Failure[]): Mapping | undefined {
  try {
    const root = parseYaml(source, problems);
    if (root?.kind === "map") return new ShapeChecker(problems).fields(root, RONDO, "a rondo");
    const message = root ? `${source.path} is not a rondo` : `${source.path} is empty`;
    const hint = 'a rondo is a map with its steps under "rondo:"';
    problems.push(failure(EXIT.mistake, message, { span: root ?? { source, start: 0, end: 0 }, hint }));
  } catch (error) {
    problems.push(...failuresOf(error));
  }
  return undefined;
}
