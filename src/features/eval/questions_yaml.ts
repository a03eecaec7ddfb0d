/** Reads questions from YAML, which adds what the model's calls must be. */
import { type Failure, OcarinaError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import type { Source } from "../../base/source.ts";
import type { Field, Fields, Shape } from "../../language/fields.ts";
import { entriesOf, itemsOf, type Node, nodeValue, scalarText } from "../../language/yaml/nodes.ts";
import { isTrue, ShapeChecker } from "../../language/shapes.ts";
import { parseYaml } from "../../language/yaml/parse.ts";
import type { CallPattern, Entry, Spelt } from "./question.ts";

const filled = (shape: Shape, doc: string): Field => ({ shape, doc, filled: true });
const needed = (shape: Shape, doc: string): Field => ({ shape, doc, filled: true, required: true });
const oneOrMany = (shape: Shape): Shape => ({ either: [shape, { list: shape }] });

const CALL: Shape = {
  either: ["text", {
    fields: { tool: needed("text", "The tool's name."), args: filled({ map: "any" }, "Values among its arguments.") },
  }],
};

const QUESTION: Fields = {
  id: { shape: "text", doc: "Its name in reports and file names." },
  question: needed("text", "What the model is asked."),
  answer: needed("text", "What the model must answer, exactly."),
  first: filled(oneOrMany(CALL), "The first call, or several that are all right."),
  tools: filled(oneOrMany(CALL), "Calls that must succeed."),
  order: filled({ list: CALL }, "Calls that must succeed one after the other."),
  resources: filled(oneOrMany("text"), "The URIs that must be read."),
  forbidden: filled(oneOrMany(CALL), "Calls that must not be tried."),
  max_calls: filled("count", "The most calls that the model may try."),
  recovery: filled("boolean", "A call must fail, and a later one succeed."),
};

const QUESTIONS: Shape = { list: { fields: QUESTION } };
const FILE: Fields = { questions: { ...needed(QUESTIONS, "A list of questions."), aliases: ["cases", "qa_pairs"] } };

const spelt = (node: Node): Spelt => ({ text: scalarText(node), span: node });

function patternOf(node: Node): CallPattern {
  const fields = entriesOf(node);
  const args = fields.get("args")?.value;
  return {
    tool: scalarText(fields.get("tool")?.value ?? node),
    args: args && nodeValue(args) as JsonObject,
    span: node,
  };
}

function entryOf(node: Node): Entry {
  const field = (name: string): Node | undefined => entriesOf(node).get(name)?.value;
  const patterns = (name: string): CallPattern[] => itemsOf(field(name)).map(patternOf);
  const [id, maxCalls, recovery] = [field("id"), field("max_calls"), field("recovery")];
  return {
    span: node,
    id: id && spelt(id),
    question: spelt(field("question")!),
    answer: spelt(field("answer")!),
    first: patterns("first"),
    tools: patterns("tools"),
    order: patterns("order"),
    forbidden: patterns("forbidden"),
    resources: itemsOf(field("resources")).map(spelt),
    maxCalls: maxCalls && { count: Number(scalarText(maxCalls)), span: maxCalls },
    recovery: isTrue(recovery) ? recovery : undefined,
  };
}

/** The questions in a YAML file: a list, alone or under `questions`. Every mistake is reported. */
export function entriesOfYaml(source: Source): Entry[] {
  const problems: Failure[] = [];
  const root = parseYaml(source, problems);
  const checker = new ShapeChecker(problems);
  const list = root?.kind === "map"
    ? checker.fields(root, FILE, "a questions file")?.entries.get("questions")?.value
    : root && checker.check(root, QUESTIONS, "questions");
  if (problems.length > 0) throw new OcarinaError(problems);
  return itemsOf(list).map(entryOf);
}
