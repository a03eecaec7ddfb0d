/** A real PostgreSQL on loopback, with its data in a temporary folder. */
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../../support/ocarina.ts";
import { databaseAt } from "./database.ts";
import { apt, must } from "./install.ts";
import { startService } from "./service.ts";
import { SETTINGS } from "./settings.ts";

const DEBIAN_VERSIONS = "/usr/lib/postgresql";

/** The folder with PostgreSQL's programs: the one in the settings, or else Debian's newest. */
async function programs() {
  if (SETTINGS.POSTGRES_BIN) return SETTINGS.POSTGRES_BIN;
  const newest = () =>
    (existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS) : []).sort((a, b) => Number(b) - Number(a))
      .map((version) => join(DEBIAN_VERSIONS, version, "bin")).find((bin) => existsSync(join(bin, "initdb")));
  if (!newest()) await apt("postgresql");
  return newest()!;
}

/** PostgreSQL refuses to run as root. */
async function unprivileged() {
  if (Deno.uid() !== 0) return undefined;
  return { uid: Number(await must(["id", "-u", "nobody"])), gid: Number(await must(["id", "-g", "nobody"])) };
}

/** Starts PostgreSQL with one empty database, for `await using`. `env` has the variables that MCP Toolbox reads. */
export async function startPostgres() {
  const bin = await programs();
  const owner = await unprivileged();
  const address = databaseAt("postgres", join(bin, "psql"), Number(SETTINGS.POSTGRES_PORT) || freePort(), "disable");
  const { host, port, user, password, database, sql } = address;
  const service = await startService({
    name: "postgres",
    user: owner,
    signal: "QUIT",
    probe: () => sql(`CREATE DATABASE ${database}`, "postgres"),
    async prepare(folder) {
      writeFileSync(join(folder, "password"), password);
      const asOwner = owner ? ["runuser", "-u", "nobody", "--"] : [];
      const options = ["--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"];
      await must([...asOwner, join(bin, "initdb"), "-D", "data", "-U", user, ...options], { cwd: folder });
      return [join(bin, "postgres"), "-D", "data", "-h", host, "-p", `${port}`, "-k", "", "-c", "fsync=off"];
    },
  });
  const env = {
    POSTGRES_HOST: host,
    POSTGRES_PORT: `${port}`,
    POSTGRES_USER: user,
    POSTGRES_PASSWORD: password,
    POSTGRES_DATABASE: database,
  };
  return { ...service, ...address, env };
}
