/** Loads a questions file, XML or YAML. */
import { createFailure, EXIT, type Failure, OcarinaError, usageError } from "../../base/errors.ts";
import { lineOf, type Source } from "../../base/source.ts";
import type { Entry, Question } from "./question.ts";

async function entriesOf(source: Source): Promise<Entry[]> {
  if (source.text.trim() === "") return [];
  return /^\s*</.test(source.text) || /\.xml$/i.test(source.path)
    ? (await import("./questions_xml.ts")).entriesOfXml(source)
    : (await import("./questions_yaml.ts")).entriesOfYaml(source);
}

function slugOf(id: string, taken: Set<string>): string {
  const stem = id.replace(/[^\p{L}\p{N}_]+/gu, "-").slice(0, 60).replace(/^-|-$|\p{Surrogate}/gu, "") || "question";
  let slug = stem;
  for (let count = 2; taken.has(slug.toLowerCase()); count++) slug = `${stem}-${count}`;
  taken.add(slug.toLowerCase());
  return slug;
}

/** The questions in a file. One without an id is `q1`, `q2` and so on, by its place. */
export async function questionsOf(source: Source): Promise<Question[]> {
  const entries = await entriesOf(source);
  if (entries.length === 0) {
    throw usageError(`${source.path} has no question`, {
      span: { source, start: 0, end: 1 },
      hint: "write <qa_pair> elements with a <question> and an <answer>, or a YAML list with the same fields",
    });
  }
  const problems: Failure[] = [];
  const lines = new Map<string, number>();
  const slugs = new Set<string>();
  const questions = entries.map(({ id: given, question, answer, ...rest }, index): Question => {
    const id = given?.text.trim() || `q${index + 1}`;
    for (const [name, { text, span }] of Object.entries({ question, answer })) {
      if (text.trim() === "") problems.push(createFailure(EXIT.usage, `the ${name} is empty`, { span }));
    }
    if (lines.has(id)) {
      const message = `the question on line ${lines.get(id)} has the id "${id}" too`;
      problems.push(createFailure(EXIT.usage, message, { span: given?.span ?? rest.span }));
    }
    lines.set(id, lineOf(rest.span));
    return {
      ...{ first: [], tools: [], order: [], forbidden: [], resources: [] },
      ...rest,
      id,
      slug: slugOf(id, slugs),
      text: question.text.trim(),
      answer: { text: answer.text.trim(), span: answer.span },
    };
  });
  if (problems.length > 0) throw new OcarinaError(problems);
  return questions;
}
