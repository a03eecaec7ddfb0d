import assert from "node:assert/strict";
import * as fc from "fast-check";
import { fuzz } from "../../../tests/support/fuzz.ts";
import { failuresOf } from "../../base/errors.ts";
import { parseQuestions } from "./questions.ts";

const read = (text: string) => parseQuestions({ path: "questions", text });
const pairs = async (text: string) => (await read(text)).map(({ id, text, answer }) => [id, text, answer.text]);
const PAIR = "<qa_pair><question>Q</question><answer>A</answer></qa_pair>";

Deno.test("XML is read under any root, with entities, CDATA, comments and other children", async () => {
  const xml = `\n<?xml version="1.0"?>\r\n<suite xmlns="urn:x"><group>
    <qa_pair id="named"><note><answer>not this</answer></note>
      <question> a &amp; b<!-- c --> </question><answer><![CDATA[<007>]]></answer></qa_pair></group>
    <qa_pair><answer>\r\n1.10\r\n</answer><question>two\r\nlines</question><id> own </id></qa_pair>${PAIR}</suite>`;
  assert.deepEqual(await pairs(xml), [["named", "a & b", "<007>"], ["own", "two\nlines", "1.10"], ["q3", "Q", "A"]]);
});

Deno.test("YAML answers keep their spelling, and ids give distinct file names", async () => {
  const yaml = "- {id: a/b, question: Q, answer: 007}\n- {id: A B, question: Q, answer: 1.10}\n" +
    "- {id: .., question: Q, answer: True}";
  assert.deepEqual((await pairs(yaml)).map(([, , answer]) => answer), ["007", "1.10", "True"]);
  assert.deepEqual((await read(yaml)).map(({ slug }) => slug), ["a-b", "A-B-2", "question"]);
  assert.deepEqual(await pairs("questions:\n- question: Q\n  answer: A"), [["q1", "Q", "A"]]);
});

Deno.test("each error is named, with its line", async () => {
  const cases: [string, number, RegExp][] = [
    ["", 1, /has no question/],
    ["<e/>", 1, /has no question/],
    [`<e>\n${PAIR}\n</f>`, 3, /malformed XML/],
    [`<e>\n${PAIR}`, 2, /malformed XML: unclosed tag/],
    [`<e>\n<qa_pair><question>R&D?</question>\n<answer>a;\n</answer></qa_pair></e>`, 2, /a bare &/],
    [`<?xml version="1.0"?>\n<!DOCTYPE e [\n<!ENTITY a "b">]>\n<e>${PAIR}</e>`, 2, /DOCTYPE/],
    [`<e>${PAIR}\n<qa_pair><question>Q</question></qa_pair></e>`, 2, /no <answer>/],
    [`<e>${PAIR}\n<qa_pair/></e>`, 2, /no <question>/],
    [`<e><qa_pair><question>Q</question>\n<answer> </answer></qa_pair></e>`, 2, /answer is empty/],
    [`<e><qa_pair><question>Q</question><answer>A</answer>\n<answer>B</answer></qa_pair></e>`, 2, /second <answer>/],
    [`<e><qa_pair><question>Q</question><answer>\n<b>A</b></answer></qa_pair></e>`, 2, /inside a text/],
    [`<e>${PAIR}\n<qapair><question>Q</question><answer>A</answer></qapair></e>`, 2, /never be asked/],
    [`<e>${PAIR}\n<QA_Pair><Question>Q</Question><Answer>A</Answer></QA_Pair></e>`, 2, /never be asked/],
    ["- {question: Q, answer: A}\n- question: Q", 2, /needs "answer"/],
    ["- question: Q\n  answer: A\n  forbiden: [x]", 3, /unknown key "forbiden"/],
    ["- question: Q\n  answer: A\n  tools: []", 3, /tools is empty/],
    ["- question: Q\n  answer: A\n  max_calls: few", 3, /whole number/],
    ["- question: Q\n  answer: [A]", 2, /must be text/],
    ["- {id: a, question: Q, answer: A}\n- {id: a, question: Q, answer: A}", 2, /has the id "a" too/],
  ];
  for (const [text, line, pattern] of cases) {
    const [found] = await read(text).then(() => assert.fail(`accepted: ${text}`), (error) => error.failures);
    assert.match(found.message, pattern);
    assert.deepEqual([found.exit, found.at.line], [2, line], text);
  }
});

Deno.test("a damaged questions file gives whole questions or errors with a location, and nothing else", async () => {
  const yaml = "questions:\n- id: a\n  question: Q\n  answer: 1\n  first: [a, {tool: b, args: {c: [1]}}]\n" +
    "  order: [a]\n  tools: a\n  forbidden: b\n  resources: a://b\n  max_calls: 2\n  recovery: true\n";
  const xml =
    `<?xml version="1.0"?>\n<e>${PAIR}<qa_pair id="a"><question>&amp;</question><answer><![CDATA[A]]></answer></qa_pair></e>`;
  const marks = [
    ..."<>/&;{}[],:-#*!|'\"\n\t ",
    "",
    "~",
    "[]",
    "{}",
    "&a ",
    "*a",
    "<<: ",
    "<id>",
    "<!--",
    "&#0;",
    "__proto__",
  ];
  const edits = fc.array(fc.tuple(fc.nat(), fc.oneof(fc.constantFrom(...marks), fc.nat())), {
    minLength: 1,
    maxLength: 4,
  });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(yaml, xml), edits, async (sample, changes) => {
      const words = sample.match(/<\/?\w+>|\w+|[^]/g)!;
      for (const [at, put] of changes) {
        words[at % words.length] = typeof put === "string" ? put : words[put % words.length];
      }
      const questions = await read(words.join("")).catch((error) => {
        for (const { exit, at, message } of failuresOf(error)) assert.ok(exit === 2 && at, message);
        return [];
      });
      for (const { text, answer, slug, maxCalls, first } of questions) {
        assert.ok(text && answer.text && /^[\w-]+$/.test(slug) && (maxCalls?.count ?? 0) >= 0);
        for (const { tool } of first) assert.equal(typeof tool, "string");
      }
    }),
    fuzz(500),
  );
});
