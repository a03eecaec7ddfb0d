import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SaxesParser } from "saxes";
import { assertExit } from "../../support/ocarina.ts";
import { startPostgres } from "../support/postgres.ts";
import { example, laneTest, redRondo } from "./lane.ts";
import { startMysql } from "./mysql.ts";
import { environment } from "./servers.ts";

const DATABASES = {
  PostgreSQL: {
    start: startPostgres,
    sleep: "pg_sleep",
    sleepers: "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
    says: { dbhub: /terminated unexpectedly/, toolbox: /unexpected EOF/ },
  },
  MySQL: {
    start: startMysql,
    sleep: "sleep",
    sleepers: "SELECT count(*) FROM information_schema.processlist WHERE state = 'User sleep'",
    says: { dbhub: /Connection lost/, toolbox: /invalid connection/ },
  },
};

const SERVERS = {
  dbhub: `dbhub --config '${example("config/dbhub.toml")}' --transport stdio`,
  toolbox: `toolbox --config '${example("config/toolbox.conf")}' --disable-version-check --stdio`,
};

for (const [title, { start, sleep: sleepFunction, sleepers, says }] of Object.entries(DATABASES)) {
  laneTest(`${title} stops in the middle of a run`, async (lane) => {
    const database = await lane.keep(Promise.resolve(start()));
    const env = await environment(database);
    let ended = false;
    const runs = (["dbhub", "toolbox"] as const).map((name) => {
      const reports = ["junit", "markdown", "html"].flatMap((format) => ["--report", `${format}=${name}.${format}`]);
      const variables = ["-e", `sleep=${sleepFunction}`, "-e", `marker=${name}.cleaned`];
      const args = [redRondo("outage.yaml"), "--server", SERVERS[name], "--trace", ...variables, ...reports];
      return [name, lane.play(args, env).finally(() => ended = true)] as const;
    });
    while (!ended && await database.sql(sleepers) !== "2") await sleep(200);
    await database.stop();

    for (const [name, run] of runs) {
      await lane.step(name, async () => {
        const result = await run;
        assertExit(result, 1);
        assert.deepEqual(result.failed.map((step) => step.name), ["a slow query"]);
        assert.match(result.failed[0].message!, says[name]);
        assert.ok(existsSync(join(lane.work.path, `${name}.cleaned`)), "`always` did not run");
        assert.ok(!existsSync(join(lane.work.path, `${name}.cleaned.reached`)), "the block went on");

        const [junit, markdown, html] = ["junit", "markdown", "html"].map((kind) => lane.work.read(`${name}.${kind}`));
        new SaxesParser().write(junit).close();
        assert.match(html, /<\/html>\s*$/);
        for (const text of [result.text, result.json, junit, markdown, html]) {
          assert.match(text, says[name]);
          assert.ok(!text.includes(database.password), text);
        }
        assert.ok(result.passed[1].includes(`${database.user}:***@`), result.passed[1]);
      });
    }
  });
}
