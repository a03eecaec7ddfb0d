/** Runs docs/guides/eval.md with a scripted endpoint. The lane `model` runs its local model. */
import assert from "node:assert/strict";
import { blocksOf, readersFolder } from "../support/manual.ts";
import { assertExit } from "../support/ocarina.ts";
import { calls, scripted } from "./scripted_model.ts";

const PAGE = "docs/guides/eval.md";

Deno.test("the guide's question can be answered, and its frozen case replays", async () => {
  await using model = scripted([calls(["search_issues", { query: "dark mode" }]), "2"]);
  using dir = readersFolder(PAGE);
  const env = { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: undefined };
  const [ask, replay] = blocksOf(PAGE, "sh").filter(({ options }) => options.test === "tests/eval/guide_test.ts");
  assertExit(await dir.shell(ask.text, { env }), 0);
  assert.match(model.toolResults(1)[0], /"id":2/);
  assertExit(await dir.shell(replay.text), 0);
});
