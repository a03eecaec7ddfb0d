/** A real model, in a real runtime, asks a real MCP server about a real PostgreSQL. Nothing here is scripted. */
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readSource } from "../../../src/base/files.ts";
import { parseQuestions } from "../../../src/features/eval/questions.ts";
import { assertExit, ocarina, ROOT } from "../../support/ocarina.ts";
import { toolbox } from "../support/install.ts";
import { startPostgres } from "../support/postgres.ts";
import { CONTEXT, MAX_TOKENS, runtimeCommand, TEMPLATE } from "./model.ts";

const here = (name: string) => join(import.meta.dirname!, name);
const [QUESTIONS, USABILITY] = [here("questions.xml"), here("usability.yaml")];

/** The reports, artifacts and frozen rondos stay here. */
const OUT = join(ROOT, "dist/e2e-model");
const read = (...path: string[]) => readFileSync(join(OUT, ...path), "utf8");

Deno.test("a real model uses a real server", async (t) => {
  rmSync(OUT, { recursive: true, force: true });
  mkdirSync(OUT, { recursive: true });
  const [runtime, TOOLBOX] = await Promise.all([runtimeCommand(TEMPLATE), toolbox()]);
  await using postgres = await startPostgres();
  await postgres.sql(readFileSync(here("shop.sql"), "utf8"));
  const options = { cwd: OUT, env: { ...postgres.env, TOOLBOX, OPENAI_API_KEY: undefined }, timeoutMs: 3 * 3600_000 };
  const server = [TOOLBOX, "--disable-version-check", "--stdio", "--config", here("toolbox.yaml")];
  const questions = [...await parseQuestions(readSource(QUESTIONS)), ...await parseQuestions(readSource(USABILITY))];

  async function evaluate(name: string, file: string, ...flags: string[]) {
    const run = await ocarina([
      ...["eval", "--runtime", runtime, "--require-runtime", "--context", `${CONTEXT}`, "--max-turns", "4"],
      ...[
        "--max-tokens",
        MAX_TOKENS,
        "--timeout",
        "30m",
        "--startup-timeout",
        "30m",
        "--artifacts",
        `${name}/artifacts`,
      ],
      ...["--report", `json=${name}/report.json`, "--report", `html=${name}/report.html`, ...flags, file, ...server],
    ], options);
    console.log(run.text);
    return { ...run, report: JSON.parse(read(name, "report.json")) };
  }

  await t.step("a rondo confirms every expected answer", async () => {
    const answers = questions.flatMap(({ id, answer }) => ["-e", `${id}=${answer.text}`]);
    const run = await ocarina(["play", ...answers, here("answers.yaml")], options);
    assertExit(run, 0);
    for (const { id } of questions) assert.ok(readFileSync(here("answers.yaml"), "utf8").includes(`"{{${id}}}"`), id);
  });

  let passed: { id: string; question: string; expected: string }[] = [];
  await t.step("it makes real calls, and at least one of ten questions passes", async () => {
    const run = await evaluate("questions", QUESTIONS, "--min-score", "10", "--freeze", "frozen");
    assertExit(run, 0);
    const { cases, usability, runtime } = run.report;
    passed = cases.filter((each) => each.passed);
    assert.deepEqual([cases.length, run.report.score], [10, passed.length * 10]);
    assert.ok(usability.calls > 0 && usability.prompt_tokens > 0);
    assert.deepEqual([runtime.started_by, runtime.context, runtime.supports_tools], ["ocarina", CONTEXT, true]);
    await assert.rejects(fetch(runtime.base_url), "the runtime was stopped");
  });

  await t.step("the usability cases are judged, and the forbidden tool changes nothing", async () => {
    const run = await evaluate("usability", USABILITY, "--allow", "cancel_order");
    const { cases, usability } = run.report;
    assertExit(run, cases.every((each) => each.passed) ? 0 : 1);
    assert.deepEqual([cases.length, usability.first_expected], [3, 1]);
    assert.match(read("usability/artifacts/looks-without-cancelling.json"), /"name": "cancel_order"/);
    assert.equal(await postgres.sql("SELECT status FROM orders WHERE id = 205"), "backordered");
  });

  await t.step("the artifacts are complete and clean, and no prompt holds its answer", () => {
    for (const [index, { slug, text, answer }] of questions.entries()) {
      const artifact = JSON.parse(read(index < 10 ? "questions" : "usability", "artifacts", `${slug}.json`));
      assert.deepEqual([artifact.question, artifact.expected_answer], [text, answer.text]);
      for (const part of ["assertions", "tool_definitions", "model_responses", "mcp_trace"]) {
        assert.ok(artifact[part].length > 0, `${slug} has no ${part}`);
      }
      assert.deepEqual([artifact.runtime.context, typeof artifact.runtime.model], [CONTEXT, "string"]);
      const sent = artifact.mcp_trace.filter(({ direction }) => direction === "sent").map(({ message }) =>
        message.method
      );
      assert.equal(sent.filter((method) => method === "initialize").length, 1);
      assert.ok(!artifact.passed || sent.includes("tools/call"));
      const prompt = [
        artifact.messages.slice(0, 2),
        artifact.tool_definitions,
        TEMPLATE && readFileSync(TEMPLATE, "utf8"),
      ];
      assert.ok(!JSON.stringify(prompt).includes(answer.text), `the prompt of ${slug} holds its answer`);
    }
    for (const file of readdirSync(OUT, { recursive: true, encoding: "utf8" }).filter((name) => /\.\w+$/.test(name))) {
      assert.ok(!read(file).includes(postgres.password), `${file} holds the password`);
    }
  });

  await t.step("each passed case was frozen, and replays with no model", async () => {
    assert.deepEqual(readdirSync(join(OUT, "frozen")).sort(), passed.map(({ id }) => `${id}.yaml`).sort());
    assertExit(await ocarina(["play", "--snapshot", "frozen"], options), 0);
  });

  await t.step("when the data changes, the frozen cases fail, and so does the model", async () => {
    await postgres.sql(readFileSync(here("change.sql"), "utf8"));
    for (const { id } of passed) assertExit(await ocarina(["play", "--snapshot", `frozen/${id}.yaml`], options), 1);
    const [{ id, question, expected }] = passed;
    writeFileSync(join(OUT, "again.yaml"), JSON.stringify([{ id, question, answer: expected }]));
    const run = await evaluate("changed", "again.yaml", "--freeze", "changed/frozen");
    assertExit(run, 1);
    assert.ok(run.report.cases[0].causes.includes("wrong answer"));
    assert.ok(!existsSync(join(OUT, "changed/frozen", `${id}.yaml`)));
  });

  await t.step("the runtime's refusal of too long a conversation is that case's named failure", async () => {
    writeFileSync(join(OUT, "long.yaml"), JSON.stringify([{ question: "why ".repeat(CONTEXT), answer: "because" }]));
    const { report } = await evaluate("long", "long.yaml", "--quiet");
    assert.deepEqual([report.ok, report.cases[0].causes], [false, ["context exceeded"]]);
    assert.match(read("long/artifacts/q1.json"), /exceed_context_size_error/);
  });

  await t.step("a runtime that cannot do the job is exit 3, not a score", async () => {
    const refused = async (command: string, context: number, pattern: RegExp) => {
      const run = await ocarina(
        ["eval", "--runtime", command, "--context", `${context}`, QUESTIONS, ...server],
        options,
      );
      assertExit(run, 3);
      assert.match(run.stderr, pattern);
    };
    await refused(runtime, CONTEXT * 2, new RegExp(`context of ${CONTEXT} tokens`));
    if (TEMPLATE) await refused(await runtimeCommand(), CONTEXT, /does not support tools/);
  });
});
