import assert from "node:assert/strict";
import * as fc from "fast-check";
import { parseEvents } from "js-yaml";
import { fuzz } from "../../../tests/support/fuzz.ts";
import { failuresOf } from "../../base/errors.ts";
import { readEventParts } from "./events.ts";
import { entriesOf, itemsOf, nodeValue } from "./nodes.ts";
import { Packer } from "./packed.ts";
import { parseYaml } from "./parse.ts";

const LONG = "x".repeat(9000);
const PIECES = [
  `- {tool: ${LONG}, args: [1, "b"]}`,
  `- tool: &a !raw ${LONG}\n  args: *a`,
  `- |+\n  ${LONG}\n  - text\n`,
  `- "${LONG}\n- inside quotes"`,
  `- [${LONG},\n- a]`,
  `- a:\n  - ${LONG}\n  - b`,
  `- ${LONG}\n  - continued`,
  `- - ${LONG}\n  - b`,
  "- ",
  "# comment",
];
const TOP_LEVEL = ["other:", "text: |", "map:\n key:", "key: value", "---", "---\nnext:", "? key\n:", "?", "..."];

function attempt(read: () => unknown): unknown {
  try {
    return read();
  } catch {
    return "invalid";
  }
}

Deno.test("a file that is parsed in parts gives the events of the whole file", async () => {
  const piece = fc.oneof({ weight: 6, arbitrary: fc.constantFrom(...PIECES) }, fc.constantFrom(...TOP_LEVEL));
  const heading = fc.constantFrom("rondo:", "rondo:", "rondo: &all", " rondo:", "-", "a:\n b:", "--- \nrondo:");
  const pieces = fc.array(piece, { minLength: 3, maxLength: 9 });
  const margin = fc.constantFrom("", "  ");
  const property = fc.property(heading, pieces, margin, fc.constantFrom("\n", "\r\n"), (first, rest, indent, eol) => {
    const lines = rest.map((each) => TOP_LEVEL.includes(each) ? each : each.replace(/^/gm, indent));
    const text = [first, ...lines].join("\n").replaceAll("\n", eol);
    // A document's own event says how it ends, which is not known at its first part, and is not used.
    const comparable = (event: { directives?: unknown }) => event.directives ? "document" : event;
    const inParts = attempt(() => [...readEventParts({ path: "r.yaml", text })].flat().map(comparable));
    assert.deepEqual(inParts, attempt(() => parseEvents(text, {}).map(comparable)));
  });
  await fc.assert(property, fuzz(300));
});

Deno.test("a syntax error late in a long file has its line", () => {
  const text = `rondo:\n${"  - {tool: echo}\n".repeat(5000)}  - tool: a: b\n  - {tool: echo}\n`;
  assert.throws(() => parseYaml({ path: "r.yaml", text }), (error) => failuresOf(error)[0].at?.line === 5002);
});

Deno.test("a packed mapping has the same entries", () => {
  const text = 'a: &x [1, "two", {b: !raw c}, []]\nd: *x\ne: |\n  text\nf:\n  g:\n';
  const source = { path: "r.yaml", text };
  const mapping = parseYaml(source)!;
  assert.deepEqual(new Packer(source).pack(mapping).entries, entriesOf(mapping));
});

Deno.test("an anchor late in a long list is known to be aliased", () => {
  const text = `# ${"large ".repeat(400_000)}\nrondo:\n${
    "- {a: 1}\n".repeat(3000)
  }- &last {a: 2}\n- {b: *last}\nafter: *last\n`;
  const root = parseYaml({ path: "r.yaml", text })!;
  const items = itemsOf(entriesOf(root).get("rondo")!.value);
  assert.notEqual(items[2999].constructor, Object, "this item is packed");
  assert.equal(items[3000].aliased, true);
  assert.deepEqual(items.slice(2999).map(nodeValue), [{ a: 1 }, { a: 2 }, { b: { a: 2 } }]);
});

Deno.test("an error names what a paste has left in its line, or in the line before", () => {
  const cases = {
    "version:\u00a02\r\n\r\nserver: a\r\n": /^the line before has a no-break space/,
    "- id:\u00a0a\n  question: b\n": /^the line before has a no-break space/,
    "```yaml\nversion: 1\n```\n": /^remove the ``` lines/,
  };
  for (const [text, hint] of Object.entries(cases)) {
    assert.throws(() => parseYaml({ path: "f.yaml", text }), (error) => hint.test(failuresOf(error)[0].hint), text);
  }
});
