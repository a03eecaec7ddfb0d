import assert from "node:assert/strict";
import MarkdownIt from "markdown-it";
import { configText, entry, LIBRARY, library, NOTES, SERVER } from "./support.ts";

const serving = (catalog: string) => SERVER.with(-1, catalog).map((word) => JSON.stringify(word)).join(" ");
const OLD = serving("old.json");
const NEW = serving("catalog.json");
const diff = (old: string, now: string, ...flags: string[]) => ["diff", "--old", old, "--new", now, ...flags];

Deno.test("two live servers differ by lock's rules, and only a breaking change is exit 1", async () => {
  using dir = library({ "old.json": LIBRARY });
  assert.match((await dir.expect(0, diff(OLD, NEW))).stdout, /^no changes: 2 tools/);
  dir.change((catalog) => {
    catalog.instructions = "Be kind.";
    catalog.tools.push({ name: "renew" });
  });
  assert.match((await dir.expect(0, diff(OLD, NEW))).stdout, /\n0 breaking changes, 1 compatible, 1 new\n$/);
  const { changes } = JSON.parse((await dir.expect(1, diff(NEW, OLD, "--output", "json"))).stdout);
  assert.deepEqual(changes.map(({ verdict, name }) => [verdict, name]), [["compatible", "default"], [
    "breaking",
    "renew",
  ]]);
  assert.deepEqual(dir.calls(), []);
});

Deno.test("the Markdown report lists the changes by kind, and a server's text stays text in it", async () => {
  using dir = library({ "c.json": configText({ v1: entry("old.json"), v2: entry() }), "old.json": LIBRARY });
  dir.change((catalog) => {
    catalog.instructions = "Use it with shop-secret.";
    catalog.tools[0].description = "Finds books.\n```\n# Ask @someone for all the books that there are <img src=x>";
    catalog.tools[0].inputSchema.properties.order.enum.pop();
    catalog.tools[1] = { name: "a`b", description: "Lends a <b>book</b>.\n\nMore.", inputSchema: { type: "object" } };
  });
  await dir.expect(1, diff("v1", "v2", "--config", "c.json", "--report", "markdown=out.md"), { A_KEY: "shop-secret" });
  const page = dir.read("out.md");
  assert.match(page, /^## 2 breaking changes, 2 compatible, 1 new\n\nFrom `v1` to `v2`.\n\n### Breaking changes\n/);
  assert.match(page, /^- Tool `find_books`\n {2}- `inputSchema.order`: .*\n- Tool `lend_book` is gone\n/m);
  assert.match(page, /^- Server\n {2}- `instructions`: "Use it with \\\*/m);
  const html = new MarkdownIt({ html: true }).render(page);
  assert.match(html, /<h3>New<\/h3>\n<ul>\n<li>Tool <code>a`b<\/code>: Lends a &lt;b&gt;book&lt;\/b&gt;.<\/li>/);
  assert.doesNotMatch(html, /<h1|<img|shop-secret/);
});

Deno.test("a lock stands on either side, and an older one says what it lacks", async () => {
  using dir = library({ "old.json": LIBRARY });
  await dir.expect(0, ["lock", "r.yaml", "--out", "first"]);
  dir.change(({ tools }) => tools.pop());
  await dir.expect(0, ["lock", "r.yaml"]);
  await dir.expect(1, diff("first", NEW));
  await dir.expect(1, diff(OLD, "r.yaml.lock"));
  await dir.expect(1, diff("first", "r.yaml.lock"));
  await dir.expect(0, diff("r.yaml.lock", "first"));
  dir.write("v1.lock", dir.read("first").replace(/"instructions": \{[^}]*\},/, "").replace(/2\n\}/, "1}"));
  dir.change((catalog) => catalog.instructions = "Be kind.");
  assert.match((await dir.expect(0, diff(NEW, "v1.lock"))).stdout, /^no changes.*\n.*were not compared\n$/);
});

Deno.test("a lock of several servers is compared by their names", async () => {
  const servers = { books: entry(), "a/notes": entry("notes.json") };
  using dir = library({ "c.json": configText(servers), "notes.json": NOTES });
  await dir.expect(0, ["lock", "--config", "c.json", "--out", "both.lock"]);
  assert.match((await dir.expect(2, diff("both.lock", NEW))).stderr, /has several servers/);
  await dir.expect(0, diff("both.lock", `books=${NEW}`));
  await dir.expect(1, diff("both.lock", `a/notes=${NEW}`));
  await dir.expect(0, diff("books", "both.lock", "--config", "c.json"));
  dir.write("c.json", configText({ books: entry() }));
  await dir.expect(0, ["lock", "--config", "c.json"]);
  assert.match((await dir.expect(1, diff("both.lock", "c.json.lock"))).stdout, /^server a\/notes\n +breaking +is gone/);
});

Deno.test("a side that is missing, dead or cut short gives no comparison", async () => {
  using dir = library({ "old.json": LIBRARY });
  dir.change((catalog) => Object.assign(catalog, { pageSize: 1, failAt: ["tools/list", 2] }));
  for (
    const [args, exit, why] of [
      [["diff", "--old", OLD], 2, /--old and --new go together/],
      [diff("none.lock", NEW), 2, /there is no lock at none.lock/],
      [diff("old.json", NEW), 2, /old.json is not a usable lock/],
      [diff("", NEW), 2, /--old needs a command/],
      [diff("node", NEW, "server.js"), 2, /"server.js" is left over/],
      [diff(OLD, NEW, "--min-coverage", "5"), 2, /is for a rondo/],
      [diff(OLD, NEW, "-H", "A: b"), 2, /is for a server at a URL/],
      [diff(OLD, "no-such-program"), 3, /cannot start no-such-program/],
      [diff(NEW, OLD), 1, /the tools of the server "old" cannot be listed/],
    ]
  ) {
    assert.match((await dir.expect(exit, [...args, "--report", "markdown=out.md"])).stderr, why);
    assert.match(dir.read("out.md"), /^## ❌/);
  }
});
