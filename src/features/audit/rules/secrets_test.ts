import assert from "node:assert/strict";
import { Redactor } from "../../../secrets/redactor.ts";
import { findSecrets, isDefaultCredential } from "./secrets.ts";

const RANDOM = "q7Lm2Vx9Kd4Rt8Wn3Bz6Hc1J";

function found(text: string) {
  const redactor = new Redactor();
  redactor.addNamed({
    SHOP_TOKEN: RANDOM,
    DB_PASSWORD: "postgres",
    SORT_KEY: "created_at",
    TOKEN_URL: "https://a.invalid/v1",
  });
  return findSecrets(text, redactor).map(({ what }) => what);
}

Deno.test("a token, a URL's password and a variable's value are secrets", () => {
  assert.deepEqual(found(`use ghp_${RANDOM.toLowerCase()}`), ["a GitHub token"]);
  assert.deepEqual(found("postgres://admin:swordfish@db.internal/shop"), ["a URL's password"]);
  assert.deepEqual(found("postgres://admin:Tr0ub4dor3@localhost/shop"), ["a URL's password"]);
  assert.deepEqual(found(`signed in with ${RANDOM}`), ["the value of SHOP_TOKEN"]);
});

Deno.test("examples, and variables with ordinary values, are none", () => {
  const texts = [
    `ghp_${"x".repeat(36)}`,
    "AKIAIOSFODNN7EXAMPLE",
    "sk-proj-your-api-key-goes-here",
    "postgres://user:password@db.internal/shop",
    "mysql://root:root@db/shop",
    "https://alice:wonder@example.com",
    "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0NTY3ODkwIn0.abcdef",
    "Queries postgres, sorted by created_at. See https://a.invalid/v1",
  ];
  assert.deepEqual(texts.filter((text) => found(text).length > 0), []);
});

Deno.test("a random default is a secret only under a credential's name", () => {
  const defaultOf = (name: string, text: string) => isDefaultCredential(text, ["properties", name, "default"]);
  assert.ok(defaultOf("apiKey", RANDOM));
  assert.ok(!defaultOf("page_token", RANDOM) && !defaultOf("api_key", "YOUR_API_KEY_0123456"));
});
