import assert from "node:assert/strict";
import { ReplyPoll } from "./reply_poll.ts";

const TURN_MS = 0.005;

/** An event loop whose clock moves only with its turns. `call` makes a request, and gives the turns that were polled. */
function simulate() {
  let time = 0;
  let next: (() => void) | undefined;
  const poll = new ReplyPoll({ now: () => time, onNextTurn: (callback) => next = callback });
  function turnUntil(end: number): number {
    let turns = 0;
    for (; next && time < end; turns++) {
      const callback = next;
      next = undefined;
      time += TURN_MS;
      callback();
    }
    return turns;
  }
  function call(replyMs: number): number {
    poll.onRequest();
    const turns = turnUntil(time + replyMs);
    poll.onReply();
    assert.ok(turnUntil(time + 1) <= 1, "the loop may sleep again after the reply");
    return turns;
  }
  const polledOf = (count: number, replyMs: number): number =>
    Array.from({ length: count }, () => call(replyMs)).filter((turns) => turns > 0).length;
  return { call, polledOf };
}

Deno.test("a short run is not polled, and then each reply of a quick server is", () => {
  const { polledOf } = simulate();
  assert.equal(polledOf(10, 0.05), 0);
  polledOf(10, 0.05);
  assert.equal(polledOf(1000, 0.05), 1000);
});

Deno.test("a server that is slow, or whose replies need no waiting, is seldom polled", () => {
  assert.ok(simulate().polledOf(10_000, 1) < 100);
  assert.ok(simulate().polledOf(10_000, TURN_MS) < 100);
});

Deno.test("a poll ends by itself where no reply comes", () => {
  const { call, polledOf } = simulate();
  polledOf(20, 0.05);
  const turns = call(60_000);
  assert.ok(turns > 0 && turns * TURN_MS < 0.2);
});

Deno.test("polling goes on after a slow reply, and comes back once a slow server is quick", () => {
  const { call, polledOf } = simulate();
  polledOf(20, 0.05);
  call(1);
  assert.ok(polledOf(100, 0.05) > 95);
  polledOf(5000, 1);
  polledOf(300, 0.05);
  assert.equal(polledOf(100, 0.05), 100);
});
