import assert from "node:assert/strict";
import * as fc from "fast-check";
import { fuzz } from "../../tests/support/fuzz.ts";
import { withoutSources } from "./masks.ts";
import { sameMaskedText } from "./match_masks.ts";
import { Redactor } from "./redactor.ts";

function knowing(env: Record<string, string>) {
  const redactor = new Redactor();
  redactor.addNamed(env);
  return redactor;
}

Deno.test("a mask names each variable that holds the whole secret", () => {
  const redactor = knowing({ B_KEY: "created", A_KEY: "created", LONG_KEY: "created_at", DB: "x://u:hunter2@h" });
  redactor.addUrlPasswords("x://u:hunter2@h x://u:hunter3@h");
  assert.equal(
    redactor.maskForComparison("created created_at hunter2 hunter3"),
    "***{secret:A_KEY,B_KEY} ***{secret:LONG_KEY} ***{secret:DB} ***{secret:url}",
  );
});

Deno.test("a stored mask is not masked again, and a secret that a server puts into one is", () => {
  const redactor = knowing({ PASSWORD: "secret", A_KEY: "hunter2" });
  assert.equal(redactor.maskStored("***{secret:PASSWORD} secret"), "***{secret:PASSWORD} ***{secret:PASSWORD}");
  assert.doesNotMatch(redactor.maskForComparison("***{secret:hunter2}"), /hunter2/);
});

Deno.test("masked texts match after a rotation and in their bare form, and only for the same words", async () => {
  const words = fc.array(fc.constantFrom("A", "B", "*", " ", "x"), { maxLength: 8 });
  const masked = (all: string[], A: string, B: string) =>
    knowing({ A_KEY: A, B_KEY: B }).maskForComparison(all.map((word) => ({ A, B })[word] ?? word).join(""));
  await fc.assert(
    fc.property(words, words, (one, other) => {
      const stored = masked(one, "created", "updated");
      const live = masked(one, "rotated", "changed");
      assert.ok(sameMaskedText(stored, live, { exact: true }));
      assert.ok(sameMaskedText(withoutSources(stored), live));
      const hasStars = [...one, ...other].includes("*");
      if (!hasStars) assert.equal(sameMaskedText(stored, masked(other, "rotated", "changed")), `${one}` === `${other}`);
    }),
    fuzz(300),
  );
});
