import assert from "node:assert/strict";
import { finalAnswer } from "./conversation.ts";

Deno.test("the answer is the last response tag, else the reply, and never the thinking", () => {
  const replies = [
    [" 42\n", "42"],
    ["<response>1</response> no: <response>\n2 </response> <feedback>fine</feedback>", "2"],
    ["I will use <response> tags. <response>3</response>", "3"],
    ["<think><response>4</response></think>5", "5"],
    ["<response>6</response> perhaps</think>\n7", "7"],
    ["<thinking>cut off at <response>8</response>", ""],
    ["<response>9", "<response>9"],
    ["<response></response>", ""],
  ];
  for (const [reply, answer] of replies) assert.equal(finalAnswer(reply), answer, reply);
});
