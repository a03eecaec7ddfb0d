/** A real PostgreSQL on loopback, with its data in a temporary folder. */
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../../support/ocarina.ts";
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

/**
 * Starts PostgreSQL with one empty database, for `await using`. `sql` runs statements through `psql`, and gives a line
 * per row with tabs between cells. `env` has the POSTGRES_* variables that MCP Toolbox reads.
 */
export async function startPostgres() {
  const bin = await programs();
  const owner = await unprivileged();
  const { DB_USER: user, DB_PASSWORD: password, DB_NAME: database } = SETTINGS;
  const [host, port] = ["127.0.0.1", Number(SETTINGS.POSTGRES_PORT) || freePort()];
  const client = join(bin, "psql");
  const sql = async (statements: string, on = database) => {
    const argv = [client, "-XqAt", "-F\t", "-vON_ERROR_STOP=1", "-h", host, "-p", `${port}`, "-U", user, on];
    return (await must(argv, { stdin: statements, env: { PGPASSWORD: password } })).trimEnd();
  };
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
  const dsn = `postgres://${user}:${encodeURIComponent(password)}@${host}:${port}/${database}?sslmode=disable`;
  const env = {
    POSTGRES_HOST: host,
    POSTGRES_PORT: `${port}`,
    POSTGRES_USER: user,
    POSTGRES_PASSWORD: password,
    POSTGRES_DATABASE: database,
  };
  return { ...service, host, port, user, password, database, dsn, env, client, sql };
}
