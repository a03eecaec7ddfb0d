import assert from "node:assert/strict";
import * as fc from "fast-check";
import MarkdownIt from "markdown-it";
import { SaxesParser } from "saxes";
import { fuzz } from "../../tests/support/fuzz.ts";
import { AWKWARD, caseOf, maskedRun, runOf, runWithText } from "../../tests/support/results.ts";
import { createFailure } from "../base/errors.ts";
import { oneLine } from "../base/text.ts";
import type { RunResult } from "../results/result.ts";
import { annotations } from "./annotations.ts";
import { FORMATS } from "./formats.ts";

const formats = Object.fromEntries(
  await Promise.all([...FORMATS].map(async ([name, { load }]) => [name, await load()])),
);
const render = (format: string, run: RunResult, secrets: string[] = []): string =>
  [...formats[format].render(maskedRun(run, secrets))].join("");
const markdown = new MarkdownIt({ html: true, linkify: true });

const awkwardText = fc.array(
  fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom(AWKWARD, ...AWKWARD.split(" "), "\x9b", "- ", "1. ", "\\", "_", "`"),
  ),
  { maxLength: 4 },
).map((parts) => `${parts.join("")}x`);

function forAwkwardText(check: (text: string) => void) {
  return fc.assert(fc.property(awkwardText, check), { ...fuzz(100), examples: [[AWKWARD]] });
}

Deno.test("JUnit is well-formed, with the same elements, whatever the text", async () => {
  await forAwkwardText((text) => {
    const parser = new SaxesParser();
    const names: string[] = [];
    const xml = render("junit", runWithText(text));
    parser.on("opentag", (tag) => names.push(tag.name));
    parser.write(xml).close();
    assert.equal(names.join(" "), "testsuites testsuite testcase testcase failure testcase skipped testcase skipped");
    assert.doesNotMatch(xml, /^\s*::|##\[/m);
  });
});

Deno.test("Markdown and HTML have the same elements whatever the text", async () => {
  const tags = (html: string) => html.match(/<\/?\w+/g)!.filter((tag) => !tag.endsWith("span")).join("");
  const plain = runWithText("plain");
  await forAwkwardText((text) => {
    const page = markdown.render(render("markdown", runWithText(text)));
    assert.equal(tags(page), tags(markdown.render(render("markdown", plain))));
    assert.ok(page.includes(`<li>${markdown.utils.escapeHtml(oneLine(text, 300).trim())}</li>`));
    assert.equal(tags(render("html", runWithText(text))), tags(render("html", plain)));
  });
});

Deno.test("JSON gives the text back", async () => {
  await forAwkwardText((text) => {
    const json = render("json", runWithText(text));
    assert.equal(JSON.parse(json).steps[0].name, text);
    assert.doesNotMatch(json, /##\[|[\x7f-\x9f]/);
    assert.equal(json.split("\n").length, JSON.stringify(JSON.parse(json), undefined, 2).split("\n").length + 1);
  });
});

Deno.test("an annotation is one line whatever the text, and its path starts at the repository", async () => {
  await forAwkwardText((text) => {
    const lines = /^::error file=[^,:\r\n]+,line=1,col=1,title=[^,:\r\n]+::[^\r\n]+\n::warning [^\r\n]+\n$/;
    assert.match(annotations(runWithText(text), { cwd: "/" }), lines);
  });
  const run = runOf([
    caseOf("a, b", { failures: [createFailure(1, "100%\nwrong")], file: "/repo/ci/a.yaml", line: 3 }),
  ]);
  assert.equal(
    annotations(run, { cwd: "/repo/ci", workspace: "/repo" }),
    "::error file=ci/a.yaml,line=3,title=a%2C b::100%25%0A   |  wrong\n",
  );
});

Deno.test("no format shows a part of a secret, wherever it cuts", () => {
  const secret = `hunter2"<&*_>hunter2`;
  for (const lead of [0, 70, 105, 150, 190, 290, 390, 1990, 3990, 19_965, 19_990]) {
    const run = runWithText("x".repeat(lead) + secret + "y".repeat(100));
    for (const name of FORMATS.keys()) assert.doesNotMatch(render(name, run, [secret]), /hunt/, name);
    assert.doesNotMatch(annotations(maskedRun(run, [secret]), { cwd: "/" }), /hunt/);
  }
});

Deno.test("a secret that appears only once JSON is indented or compared is masked", () => {
  const key = '{\n  "type": "account",\n  "key_id": "hunter2"\n}';
  const output = JSON.stringify({ padding: "x".repeat(200), ...JSON.parse(key), more: 1 }).replace(',"more":1', "");
  assert.doesNotMatch(render("html", runOf([caseOf("a", { output })]), [key]), /hunter2/);

  const failures = [
    createFailure(1, "differs", { expected: `{"a": 1${" ".repeat(80)}}`, actual: '{"a": ["hunter", 2]}' }),
  ];
  assert.doesNotMatch(render("junit", runOf([caseOf("a", { failures })]), ['["hunter",2]']), /hunter/);
});

Deno.test("an annotation and a failure give the column in the file, also after a secret", () => {
  const at = { file: "a.yaml", line: 1, column: 20, length: 4, sourceLine: "k: hunter2-hunter2 here" };
  const run = runOf([caseOf("a", { failures: [createFailure(1, "wrong", { at })] })]);
  assert.match(annotations(maskedRun(run, ["hunter2-hunter2"]), { cwd: "/" }), /col=20,.*a\.yaml:1:20/);
});

Deno.test("a secret that is one of our words leaves the JSON's structure alone", () => {
  const run = runOf([caseOf("ok")], { json: { ok: false, exit: 9, checks: [{ status: "pass", message: "pass" }] } });
  const report = JSON.parse(render("json", run, ["ok", "pass", "s"]));
  assert.deepEqual([report.ok, report.exit, report.steps[0].name, report.steps[0].status], [true, 0, "***", "ok"]);
  assert.deepEqual(report.checks, [{ status: "pass", message: "***" }]);
});

Deno.test("Markdown stays under the size that GitHub takes, and counts what it leaves out", () => {
  const failures = [createFailure(1, "é".repeat(1000))];
  const text = render("markdown", runOf(Array.from({ length: 5000 }, (_, n) => caseOf(`step ${n}`, { failures }))));
  assert.ok(Buffer.byteLength(text) < 1024 * 1024);
  assert.equal(text.match(/^#### /gm)!.length + Number(/… and (\d+) more/.exec(text)![1]), 5000);
});

Deno.test("a chart has coordinates for any series", () => {
  const all: [number, number][][] = [[], [[0, 0]], [[5, 5]], [[1, -3], [2, NaN], [3, 1e-9]], [[1e12, 1], [1e12, 2]]];
  for (const kind of ["lines", "bars"] as const) {
    const sections = all.map((points) => ({
      kind,
      title: "t",
      xLabel: "x",
      yLabel: "y",
      series: [{ name: "s", points }],
    }));
    for (const format of ["html", "markdown"]) {
      assert.doesNotMatch(render(format, runOf([], { sections })), /NaN|Infinity|undefined/);
    }
  }
});
