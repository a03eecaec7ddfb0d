/** The settings of the lanes' databases. An environment variable overrides each: `E2E_` and then its name. */
const DEFAULTS = {
  DB_USER: "ocarina",
  DB_PASSWORD: "lane-pw-7f3a91c4",
  DB_NAME: "shop",
  /** An empty port is a free one. */
  POSTGRES_PORT: "",
  MYSQL_PORT: "",
  POSTGRES_PROXY_PORT: "",
  MYSQL_PROXY_PORT: "",
  /** The folders with a database's programs. Where one is empty, the lane installs them. */
  POSTGRES_BIN: "",
  MYSQL_BIN: "",
  MYSQL_VERSION: "9.6",
  DBHUB_VERSION: "2.1.0",
  TOOLBOX_VERSION: "1.15.0",
  /** Where a failed lane keeps its logs, from the project's root. */
  LOGS: "dist/e2e-logs",
};

/** The settings in force. */
export const SETTINGS = Object.fromEntries(
  Object.entries(DEFAULTS).map(([name, value]) => [name, Deno.env.get(`E2E_${name}`) ?? value]),
) as typeof DEFAULTS;
