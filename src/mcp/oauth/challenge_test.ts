import assert from "node:assert/strict";
import { addsScope, parseChallenge, scopeUnion } from "./challenge.ts";

Deno.test("the Bearer challenge is read among others, quoted or not", () => {
  const header = 'Basic realm="Bearer scope=no", bearer Error=insufficient_scope, ' +
    'error_description="needs \\"scope=x\\"", scope = "a b",resource_metadata="https://h/m?a=1,2", DPoP scope="c"';
  assert.deepEqual(parseChallenge(header), {
    error: "insufficient_scope",
    scope: "a b",
    resource_metadata: "https://h/m?a=1,2",
  });
  for (const empty of [null, "", "Bearer", 'Bearer scope=""', 'Basic scope="a"']) {
    assert.equal(parseChallenge(empty).scope, undefined);
  }
});

Deno.test("scopes are sets", () => {
  assert.equal(scopeUnion(" a  b", undefined, "b c"), "a b c");
  assert.equal(scopeUnion("", undefined), undefined);
  assert.deepEqual([addsScope("a b", "b a"), addsScope("a", undefined), addsScope(undefined, "a")], [
    false,
    false,
    true,
  ]);
});
