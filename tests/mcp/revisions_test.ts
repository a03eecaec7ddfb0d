import assert from "node:assert/strict";
import { REVISIONS } from "../../src/mcp/protocol/types.ts";
import { ECHO, play, speaks, stdio } from "./support.ts";

const STATELESS = ["--protocol", "2026-07-28"];

Deno.test("each revision can be pinned", async () => {
  for (const protocol of REVISIONS) await play(0, { ...stdio("one-era"), protocol }, [speaks(protocol), ECHO]);
});

Deno.test("a server of both eras is initialized, and never asked to discover", async () => {
  await play(0, stdio("one-era"), [speaks("2025-11-25"), { tool: "received", expect: { not_contains: "discover" } }]);
});

Deno.test("where initialize is refused, 2026-07-28 is spoken on a connection of its own", async () => {
  for (const quirk of ["stateless-only", "offers-stateless"]) {
    await play(0, stdio(quirk, "one-era"), [speaks("2026-07-28"), ECHO]);
  }
});

Deno.test("on -32022 the newest of the offered revisions is chosen", async () => {
  await play(0, stdio("offers-older"), [speaks("2025-03-26"), ECHO]);
});

Deno.test("an older revision in the answer to initialize is taken, unless another is pinned", async () => {
  await play(0, stdio("oldest"), [speaks("2024-11-05"), ECHO]);
  const { text } = await play(3, stdio("oldest"), [ECHO], ["--protocol", "2025-06-18"]);
  assert.match(text, /does not speak 2025-06-18.*2024-11-05/);
});

Deno.test("a server with no revision that we know is exit 3, and its own are named", async () => {
  assert.match((await play(3, stdio("offers-unknown"), [ECHO])).text, /2031-01-01/);
  assert.match((await play(3, stdio("from-the-future", "exits-on-discover"), [ECHO])).text, /2031-01-01/);
});

const WITHOUT_DISCOVER = {
  "exits-on-discover": /exited with status 1 before it answered server\/discover/,
  "ignores-discover": /ignored server\/discover/,
  "discovers-legacy": /answered server\/discover without 2026-07-28/,
};
for (const [quirk, why] of Object.entries(WITHOUT_DISCOVER)) {
  Deno.test(`a server that ${quirk} lacks that era, which is said where it is pinned`, async () => {
    await play(0, stdio(quirk), [speaks("2025-11-25")]);
    const { text } = await play(3, { ...stdio(quirk), startup_timeout: "1h" }, [ECHO], STATELESS);
    assert.match(text, /does not speak 2026-07-28/);
    assert.match(text, why);
  });
}

Deno.test("a server that takes 5 seconds to start gets the same revision", async () => {
  await Promise.all([
    play(0, stdio("slow"), [speaks("2025-11-25")]),
    play(0, stdio("slow", "one-era"), [speaks("2026-07-28"), ECHO], STATELESS),
  ]);
});

Deno.test("input_required is answered round by round, with the state sent back", async () => {
  const answer = { action: "accept", content: { sure: true } };
  await play(0, stdio(), [
    { tool: "rounds", args: { count: 100 }, expect: { json: { done: 100, answers: { one: { roots: [] } } } } },
    {
      tool: "rounds",
      args: { count: 1, method: "elicitation/create" },
      respond: { elicitation: answer },
      expect: { json: { answers: { one: answer } }, rule: "reply.requests[0].params.message == 'Sure?'" },
    },
  ], STATELESS);
});

Deno.test("input_required fails past 100 rounds, and where a question has no answer", async () => {
  const { text } = await play(1, stdio(), [
    { tool: "rounds", args: { count: 101 } },
    { tool: "rounds", args: { count: 1, method: "sampling/createMessage" } },
  ], STATELESS);
  assert.match(text, /limit of 100 rounds/);
  assert.match(text, /asked sampling\/createMessage/);
  assert.match(text, /0 passed, 2 failed/);
});

Deno.test("a refusal of our revision or headers is not the error that a step expects", async () => {
  const steps = [-32020, -32022].map((code) => ({
    tool: "reply",
    args: { error: { code, message: "no" } },
    expect: { error: true },
  }));
  assert.match((await play(1, stdio(), steps, STATELESS)).text, /0 passed, 2 failed/);
});

Deno.test("a step that looks at notifications asks for logs and progress, as its era does", async () => {
  const rule = "size(reply.notifications) == 0";
  await play(0, stdio(), [{ tool: "received", expect: { contains: ["logging/setLevel", "progressToken"], rule } }]);
  const expect = { contains: ['logLevel":"debug', "progressToken"], not_contains: "setLevel", rule };
  await play(0, stdio(), [{ tool: "received", expect }], STATELESS);
});
