import assert from "node:assert/strict";
import { type Json, type JsonObject, tryParseJson } from "../../base/json.ts";
import { Inbox, type OpenRequest } from "./inbox.ts";

/** The kind of each message in a frame, with the id and the basis of its match. */
function receive(open: OpenRequest[], frame: Json, origin?: JsonObject): string {
  const found: string[] = [];
  const inbox = new Inbox(({ kind, match }) => {
    found.push(match ? `${kind} ${JSON.stringify(match.request.id)} ${match.basis}` : kind);
    if (kind === "reply" && match) inbox.requests.delete(match.request);
  });
  open.forEach((request) => inbox.requests.add(request));
  const text = typeof frame === "string" ? frame : JSON.stringify(frame);
  inbox.frame(text, tryParseJson(text), origin);
  return found.join(", ");
}

const TWO = [{ id: 1, progressToken: "a" }, { id: 2 }];
const QUESTION = { jsonrpc: "2.0", id: 1, method: "elicitation/create" };
const reply = (id: Json): JsonObject => ({ jsonrpc: "2.0", id, result: {} });
const notification = (params = {}): JsonObject => ({ jsonrpc: "2.0", method: "notifications/x", params });

Deno.test("a reply matches by its id, of the same type where both are open", () => {
  assert.equal(receive(TWO, reply("1")), "reply 1 exact");
  assert.equal(receive([{ id: "1" }], reply(1)), 'reply "1" exact');
  assert.equal(receive([{ id: 1 }, { id: "1" }], [reply("1"), reply(1)]), 'reply "1" exact, reply 1 exact');
  assert.equal(receive(TWO, [reply(1), reply(1)]), "reply 1 exact, reply");
  assert.equal(receive(TWO, reply(3), { id: 1 }), "reply");
  assert.equal(receive(TWO, { jsonrpc: "2.0", id: null, error: {} }, { id: 1 }), "reply 1 exact");
  assert.equal(receive(TWO, { jsonrpc: "2.0", id: null, error: "bad" }, { id: 1 }), "reply 1 exact");
  assert.equal(receive(TWO, '{"jsonrpc":"2.0","id":2,"result":NaN}'), "invalid 2 exact");
  assert.equal(receive(TWO, "Welcome!"), "invalid");
});

Deno.test("a notification matches by its HTTP origin, its subscription or its token, and else by timing", () => {
  const subscription = (id: number) => notification({ _meta: { "io.modelcontextprotocol/subscriptionId": id } });
  assert.equal(receive(TWO, notification(), { id: 1 }), "notification 1 exact");
  assert.equal(receive(TWO, [subscription(1), subscription(3)]), "notification 1 exact, notification");
  assert.equal(receive(TWO, notification({ progressToken: "a" })), "notification 1 exact");
  assert.equal(receive(TWO, [reply(1), notification({ progressToken: "a" })]), "reply 1 exact, notification");
  assert.equal(receive(TWO, notification()), "notification 2 newest");
  assert.equal(receive([{ id: 1 }], notification()), "notification 1 only");
  assert.equal(receive([], notification()), "notification");
});

Deno.test("a question matches by its HTTP origin, and else the newest request that expects one", () => {
  assert.equal(receive(TWO, QUESTION, { id: 1 }), "question 1 exact");
  assert.equal(receive(TWO, QUESTION), "question 2 newest");
  assert.equal(receive([{ id: 1, expectsQuestion: true }, { id: 2 }], QUESTION), "question 1 only");
});
