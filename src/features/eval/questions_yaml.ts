/** Reads questions from YAML, which can also set requirements for the model's calls. */
import { type Failure, OcarinaError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import type { Source } from "../../base/source.ts";
import { nonEmpty, oneOrMany, optional, required } from "../../language/field.ts";
import type { Fields, Shape } from "../../language/fields.ts";
import { entriesOf, isOn, itemsOf, type Node, nodeValue, scalarText } from "../../language/yaml/nodes.ts";
import { ShapeChecker } from "../../language/shapes.ts";
import { parseYaml } from "../../language/yaml/parse.ts";
import { respellingWarnings } from "../../language/yaml/respelled.ts";
import type { CallPattern, LocatedText, QuestionEntry } from "./question.ts";

const CALL_FIELDS: Fields = {
  tool: required("text", "The tool's name."),
  args: nonEmpty({ map: "any" }, "Values among its arguments."),
};
const CALL: Shape = { either: ["text", { fields: CALL_FIELDS }] };

const QUESTION: Fields = {
  id: optional("text", "Its name in reports and file names."),
  question: required("text", "What the model is asked."),
  answer: required("text", "What the model must answer, exactly."),
  first: nonEmpty(oneOrMany(CALL), "The first call, or several that are all right."),
  tools: nonEmpty(oneOrMany(CALL), "Calls that must succeed."),
  order: nonEmpty({ list: CALL }, "Calls that must succeed one after the other."),
  resources: nonEmpty(oneOrMany("text"), "The URIs that must be read."),
  forbidden: nonEmpty(oneOrMany(CALL), "Calls that must not be tried."),
  max_calls: nonEmpty("count", "The most calls that the model may try."),
  recovery: nonEmpty("boolean", "A call must fail, and a later one succeed."),
};

const QUESTIONS: Shape = { list: { fields: QUESTION } };
const FILE: Fields = { questions: { ...required(QUESTIONS, "A list of questions."), aliases: ["cases", "qa_pairs"] } };

const locatedText = (node: Node): LocatedText => ({ text: scalarText(node), span: node });

function patternOf(node: Node, warnings: Failure[]): CallPattern {
  const fields = entriesOf(node);
  const args = fields.get("args")?.value;
  if (args) warnings.push(...respellingWarnings(args));
  const tool = scalarText(fields.get("tool")?.value ?? node);
  return { tool, args: args && nodeValue(args) as JsonObject, span: node };
}

function entryOf(node: Node, warnings: Failure[]): QuestionEntry {
  const field = (name: string): Node | undefined => entriesOf(node).get(name)?.value;
  const patterns = (name: string): CallPattern[] => itemsOf(field(name)).map((each) => patternOf(each, warnings));
  const id = field("id");
  const maxCalls = field("max_calls");
  return {
    span: node,
    id: id && locatedText(id),
    question: locatedText(field("question")!),
    answer: locatedText(field("answer")!),
    first: patterns("first"),
    tools: patterns("tools"),
    order: patterns("order"),
    forbidden: patterns("forbidden"),
    resources: itemsOf(field("resources")).map(locatedText),
    maxCalls: maxCalls && { count: Number(scalarText(maxCalls)), span: maxCalls },
    recovery: isOn(field("recovery")) ? field("recovery") : undefined,
  };
}

/** The file is a list, either alone or under `questions`. */
export function parseYamlEntries(source: Source, warnings: Failure[]): QuestionEntry[] {
  const failures: Failure[] = [];
  const root = parseYaml(source, failures);
  const checker = new ShapeChecker(failures, warnings);
  const list = root?.kind === "map"
    ? checker.fields(root, FILE, "a questions file")?.entries.get("questions")?.value
    : root && checker.check(root, QUESTIONS, "questions");
  if (failures.length > 0) throw new OcarinaError(failures);
  return itemsOf(list).map((node) => entryOf(node, warnings));
}
