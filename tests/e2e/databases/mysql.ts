/** A real MySQL on loopback, with its data in a temporary folder. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../../support/ocarina.ts";
import { databaseAt } from "../support/database.ts";
import { conda, must } from "../support/install.ts";
import { startService } from "../support/service.ts";
import { SETTINGS } from "../support/settings.ts";

/** Starts MySQL with one empty database, for `await using`. */
export async function startMysql() {
  const version = SETTINGS.MYSQL_VERSION;
  const bin = SETTINGS.MYSQL_BIN || await conda("mysql", `mysql-server=${version}`, `mysql-client=${version}`);
  const address = databaseAt("mysql", join(bin, "mysql"), Number(SETTINGS.MYSQL_PORT) || freePort(), "require");
  const { host, port, user, password, database, sql } = address;
  const service = await startService({
    name: "mysql",
    signal: "KILL",
    probe: () => sql("SELECT 1"),
    async prepare(folder) {
      const mysqld = [join(bin, "mysqld"), "--no-defaults", `--datadir=${folder}/data`, "--skip-log-bin"];
      mysqld.push("--innodb-redo-log-capacity=8M", "--performance-schema=OFF", `--tmpdir=${folder}`);
      if (Deno.uid() === 0) mysqld.push("--user=root");
      await must([...mysqld, "--initialize-insecure"]);
      const setUp = [
        "DROP USER root@localhost;",
        `CREATE USER '${user}' IDENTIFIED BY '${password.replace(/['\\]/g, "\\$&")}';`,
        `GRANT ALL ON *.* TO '${user}';`,
        `CREATE DATABASE ${database};`,
      ];
      writeFileSync(join(folder, "init.sql"), setUp.join("\n"));
      const listen = [`--bind-address=${host}`, `--port=${port}`, `--socket=${folder}/socket`, "--mysqlx=OFF"];
      return [...mysqld, ...listen, `--init-file=${folder}/init.sql`];
    },
  });
  return { ...service, ...address };
}
