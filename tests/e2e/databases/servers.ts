/** The two real MCP servers, and the environment in which the example rondos find them and their database. */
import { delimiter, dirname, join } from "node:path";
import type { Database } from "../support/database.ts";
import { node22, npm, toolbox } from "../support/install.ts";
import { SETTINGS } from "../support/settings.ts";

/** Installs DBHub and MCP Toolbox. Gives the folders that put `dbhub` and `toolbox` on PATH. */
export async function installServers() {
  const dbhub = npm("dbhub", `@bytebase/dbhub@${SETTINGS.DBHUB_VERSION}`);
  const [node, modules, toolboxBinary] = await Promise.all([node22(), dbhub, toolbox()]);
  return [dirname(node), join(modules, ".bin"), dirname(toolboxBinary)];
}

/** The environment for rondos whose MCP server connects to `front`. `physical` is the database behind a Proxy. */
export async function environment(front: Database, physical = front, database = front.database) {
  const dsn = new URL(front.dsn);
  dsn.pathname = database;
  // The clients' folders have much else, which must not hide the machine's own programs.
  const path = [...await installServers(), dirname(Deno.execPath()), Deno.env.get("PATH"), dirname(front.client)];
  return {
    PATH: path.join(delimiter),
    DSN: dsn.href,
    DB_DIALECT: front.dialect,
    DB_HOST: front.host,
    DB_PORT: `${front.port}`,
    DB_USER: front.user,
    DB_PASSWORD: front.password,
    DB_NAME: database,
    PHYSICAL_PORT: `${physical.port}`,
    PHYSICAL_NAME: physical.database,
  };
}
