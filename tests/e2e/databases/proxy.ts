/** A real ShardingSphere-Proxy on loopback, in front of a database of the lane. */
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { freePort } from "../../support/ocarina.ts";
import { type Database, databaseAt } from "../support/database.ts";
import { cached, must } from "../support/install.ts";
import { startService } from "../support/service.ts";
import { SETTINGS } from "../support/settings.ts";

const source = (name: string) => join(import.meta.dirname!, "proxy", name);

/** The class path of the Proxy and its launcher. Needs Maven and a JDK. */
export async function installProxy() {
  const jars = await cached("proxy-jars", readFileSync(source("pom.xml"), "utf8"), (folder) => {
    copyFileSync(source("pom.xml"), join(folder, "pom.xml"));
    return must(["mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=lib"], { cwd: folder });
  });
  const launcher = source("LoopbackProxy.java");
  const classes = await cached(
    "proxy-launcher",
    readFileSync(launcher, "utf8"),
    (folder) => must(["javac", "-proc:none", "-cp", join(jars, "lib/*"), "-d", folder, launcher]),
  );
  return [classes, join(jars, "lib/*")];
}

function dataSource({ dialect, host, port, user, password }: Database, database: string) {
  const url = dialect === "postgres"
    ? `jdbc:postgresql://${host}:${port}/${database}`
    : `jdbc:mysql://${host}:${port}/${database}?useSSL=false&allowPublicKeyRetrieval=true`;
  return { url, username: user, password, minPoolSize: 1, maxPoolSize: 4 };
}

/**
 * Starts the Proxy, for `await using`. It speaks the protocol of the database `behind` it. `logical` maps each of its
 * databases to physical ones, which it knows as ds_0, ds_1 and so on.
 */
export async function startProxy(behind: Database, logical: Record<string, string[]>) {
  const classPath = await installProxy();
  const port = Number(behind.dialect === "mysql" ? SETTINGS.MYSQL_PROXY_PORT : SETTINGS.POSTGRES_PROXY_PORT);
  const address = databaseAt(behind.dialect, behind.client, port || freePort(), "disable");
  const service = await startService({
    name: `proxy-${behind.dialect}`,
    signal: "KILL",
    probe: () => address.sql("SHOW SCHEMA RESOURCES", Object.keys(logical)[0]),
    prepare(folder) {
      mkdirSync(join(folder, "conf"));
      copyFileSync(source("logback.xml"), join(folder, "logback.xml"));
      const authority = {
        users: [`${behind.user}@%:${behind.password}`],
        provider: { type: "ALL_PRIVILEGES_PERMITTED" },
      };
      writeFileSync(join(folder, "conf/server.yaml"), `rules:\n  - !AUTHORITY ${JSON.stringify(authority)}\n`);
      for (const [schemaName, physical] of Object.entries(logical)) {
        const dataSources = Object.fromEntries(physical.map((name, i) => [`ds_${i}`, dataSource(behind, name)]));
        writeFileSync(join(folder, `conf/config-${schemaName}.yaml`), JSON.stringify({ schemaName, dataSources }));
      }
      const quickStart = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"];
      return ["java", ...quickStart, "-cp", [folder, ...classPath].join(delimiter), "LoopbackProxy", `${address.port}`];
    },
  });
  return { ...service, ...address };
}
