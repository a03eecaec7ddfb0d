import assert from "node:assert/strict";
import type { Json } from "../../../base/json.ts";
import { compileRemovablePath } from "../../../language/expr/path/remove.ts";
import { Redactor } from "../../../secrets/redactor.ts";
import { compareContent } from "./content.ts";

const spell = (value: Json): string => JSON.stringify(value);
const reply = (result: Json, blocks: Json[]) => ({ text: spell({ result }), content: blocks.map(spell) });

Deno.test("ignore covers the blocks that only repeat a wrapped value, and no others", () => {
  const rules = { ignore: ["result.#.at", "result.at"].map((path) => compileRemovablePath(path)), mask: [] };
  const [early, late] = [{ id: 1, at: "09:00" }, { id: 1, at: "10:00" }];
  const differs = (stored: ReturnType<typeof reply>, live: ReturnType<typeof reply>): boolean =>
    compareContent(stored, live, rules, new Redactor()) !== undefined;
  const itemByItem = reply([early, early], [early, early]);
  assert.equal(differs(itemByItem, reply([late, late], [late, late])), false);
  assert.equal(differs(reply([early], [[early]]), reply([late], [[late]])), false);
  assert.equal(differs(reply(early, [early]), reply(late, [late])), false);

  assert.equal(differs(itemByItem, reply([early, early], [early, { ...early, id: 2 }])), true);
  assert.equal(differs(itemByItem, reply([early, early], [early])), true);
  assert.equal(differs(itemByItem, reply([early, early], [[early, early]])), true);
  assert.equal(differs(reply([early], ["one item"]), reply([early], [early])), true);
});
