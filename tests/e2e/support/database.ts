/** How to reach a database on loopback, as the lanes' user: by a DSN, and with the database's own client. */
import { must } from "./install.ts";
import { SETTINGS } from "./settings.ts";

export type Dialect = "postgres" | "mysql";

/**
 * `client` is the path of `psql` or `mysql`. `sql` runs statements through it, and gives a line per row with tabs
 * between cells. `tls` is the DSN's `sslmode`.
 */
export function databaseAt(dialect: Dialect, client: string, port: number, tls: "require" | "disable") {
  const { DB_USER: user, DB_PASSWORD: password, DB_NAME: database } = SETTINGS;
  const host = "127.0.0.1";
  const options = dialect === "postgres"
    ? ["-XqAt", "-F\t", "-vON_ERROR_STOP=1", "-h", host, "-p", `${port}`, "-U", user]
    : ["--no-defaults", "--default-character-set=utf8mb4", "-BN", "-h", host, "-P", `${port}`, "-u", user];
  const sql = async (statements: string, on = database) => {
    const env = { PGPASSWORD: password, PGCLIENTENCODING: "UTF8", MYSQL_PWD: password };
    return (await must([client, ...options, on], { stdin: statements, env, timeoutMs: 120_000 })).trimEnd();
  };
  const dsn = `${dialect}://${user}:${encodeURIComponent(password)}@${host}:${port}/${database}?sslmode=${tls}`;
  return { dialect, host, port, user, password, database, dsn, client, sql };
}

export type Database = ReturnType<typeof databaseAt>;
