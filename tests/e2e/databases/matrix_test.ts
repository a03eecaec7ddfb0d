import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { blocksOf, readersFolder } from "../../support/manual.ts";
import { assertExit, freePort } from "../../support/ocarina.ts";
import { startPostgres } from "../support/postgres.ts";
import { startService } from "../support/service.ts";
import { example, type Lane, laneTest, type Part } from "./lane.ts";
import { startMysql } from "./mysql.ts";
import { installProxy, startProxy } from "./proxy.ts";
import { environment, installServers } from "./servers.ts";

/** `mistake` and `drift` are edits of the config. `faults` are the MUST checks that the pinned version fails. */
const SERVERS = {
  dbhub: {
    config: "config/dbhub.toml",
    stdio: ["--transport", "stdio"],
    http: ["--transport", "http", "--host", "127.0.0.1", "--port"],
    steps: 12,
    mistake: { from: 'source = "shop"', to: 'source = "no_such_source"' },
    drift: { from: 'name = "execute_sql"', to: 'name = "execute_sql"\nreadonly = true', shows: /readOnlyHint/ },
    faults: { stdio: ["version-unsupported"], http: [] },
  },
  toolbox: {
    config: "config/toolbox.conf",
    stdio: ["--disable-version-check", "--stdio"],
    http: ["--disable-version-check", "--address", "127.0.0.1", "--port"],
    steps: 14,
    mistake: { from: "source: shop", to: "source: no_such_source" },
    drift: { from: "name: list_tables", to: "name: describe_tables", shows: /list_tables/ },
    faults: {
      stdio: ["cache-hints", "meta-optional"],
      http: [
        "cache-hints",
        "http-name-encoded",
        "http-origin",
        "http-rebinding",

        "meta-optional",
      ],
    },
  },
};

function cell(lane: Lane, title: string, name: keyof typeof SERVERS, env: Record<string, string>) {
  const server = SERVERS[name];
  const rondo = `${name}.yaml`;
  const command = [name, "--config", example(server.config)];
  const withConfig = (change: "mistake" | "drift") => {
    const { from, to } = server[change];
    lane.work.write(`${change}/${server.config}`, lane.work.read(server.config).replace(from, to));
    return ["-e", `config=${change}/${server.config}`];
  };
  async function check(transport: "stdio" | "http", target: string[]) {
    const result = await lane.ocarina(["check", "--output", "json", ...target], env);
    const { checks } = JSON.parse(result.stdout) as { checks: { id: string; status: string }[] };
    const having = (status: string) => [...new Set(checks.filter((c) => c.status === status).map((c) => c.id))].sort();
    assert.deepEqual(having("fail"), server.faults[transport]);
    assert.ok(having("pass").length >= 10, result.text);
    assertExit(result, server.faults[transport].length > 0 ? 1 : 0);
  }

  const parts: Part[] = [
    [`${title}: the rondo passes over stdio and HTTP`, async () => {
      const proxy = name === "dbhub" ? ["-e", `proxy=${env.DB_PORT !== env.PHYSICAL_PORT}`] : [];
      const result = await lane.play([rondo, ...proxy], env);
      assertExit(result, 0);
      assert.equal(result.passed.length, 2 * server.steps);
    }],
    [`${title}: a bad config is exit 3, in the server's words`, async () => {
      const result = await lane.play([rondo, ...withConfig("mistake")], env);
      assertExit(result, 3);
      assert.deepEqual(result.passed, []);
      assert.equal(result.failed.length, 2);
      for (const failure of JSON.parse(result.json).failures) assert.match(failure, /no_such_source/);
      assert.match(result.text, /no_such_source/);
      assert.ok(!(result.text + result.json).includes(env.DB_PASSWORD));
    }],
    [`${title}: the lock holds until the config changes a tool`, async () => {
      assertExit(await lane.ocarina(["lock", rondo], env), 0);
      assertExit(await lane.ocarina(["lock", "--check", rondo], env), 0);
      const drifted = await lane.ocarina(["lock", "--check", "--breaking", ...withConfig("drift"), rondo], env);
      assertExit(drifted, 1);
      assert.match(drifted.text, server.drift.shows);
    }],
    [`${title}: check over stdio`, () => check("stdio", [...command, ...server.stdio])],
    [`${title}: check over HTTP`, async () => {
      const port = freePort();
      const service = await lane.keep(startService({
        name,
        signal: "KILL",
        env,
        prepare: () => [...command, ...server.http, `${port}`],
        probe: async () => (await Deno.connect({ hostname: "127.0.0.1", port })).close(),
      }));
      await check("http", [`http://127.0.0.1:${port}/mcp`]).finally(service.stop);
    }],
  ];
  return lane.steps(parts);
}

for (const [database, start] of [["PostgreSQL", startPostgres], ["MySQL", startMysql]] as const) {
  laneTest(`the matrix on ${database}`, async (lane) => {
    const [physical] = await Promise.all([lane.keep(Promise.resolve(start())), installServers(), installProxy()]);
    await physical.sql(readFileSync(example("shop.sql"), "utf8"));
    const proxy = await lane.keep(startProxy(physical, { [physical.database]: [physical.database] }));
    cpSync(example("."), lane.work.path, { recursive: true });
    await cell(lane, "DBHub", "dbhub", await environment(physical));
    await cell(lane, "MCP Toolbox", "toolbox", await environment(physical));
    await cell(lane, "DBHub on the Proxy", "dbhub", await environment(proxy, physical));
    if (physical.dialect !== "postgres") return;
    await lane.step("the guide's rondo passes, and cleans up", async () => {
      const page = "docs/guides/database.md";
      using dir = readersFolder(page);
      assertExit(await dir.shell(blocksOf(page, "sh")[0].text, { env: await environment(physical) }), 0);
      assert.equal(await physical.sql("SELECT to_regclass('notes') IS NULL"), "t");
    });
  });
}
