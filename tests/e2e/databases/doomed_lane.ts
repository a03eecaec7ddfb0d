/** A lane that cannot pass, for lane_test.ts. It prints its database's port, then fails or waits to be killed. */
import { setTimeout as sleep } from "node:timers/promises";
import { startPostgres } from "../support/postgres.ts";
import { laneTest } from "./lane.ts";

laneTest("doomed", async (lane) => {
  const postgres = await lane.keep(startPostgres());
  console.log(`listening on ${postgres.port} in ${postgres.folder}`);
  if (Deno.args.includes("wait")) await sleep(300_000);
  // PostgreSQL logs a statement that fails, and so the password.
  await lane.step("a bad statement", async () => void await postgres.sql(`SELEC '${postgres.password}'`));
});
