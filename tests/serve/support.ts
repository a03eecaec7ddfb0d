/** Rondos to serve, in front of the lab server. */
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fixture, folder, serverBlock } from "../support/ocarina.ts";

/** A rondo's `server` line. Each start of the server adds its process id to `pids` in the working folder. */
export const labServer = (more = {}) =>
  `server: ${serverBlock(["sh", "-c", 'echo $$ >> pids; exec "$@"', "sh", ...fixture("lab.ts")], more)}\n`;

/** A folder with these rondos under `tools`, each on the lab server unless it has a `server` line. */
export function tools(rondos: Record<string, string>) {
  const dir = folder(Object.fromEntries(
    Object.entries(rondos).map((
      [name, text],
    ) => [`tools/${name}.yaml`, (/^server:/m.test(text) ? "" : labServer()) + text]),
  ));
  const has = (name: string) => existsSync(join(dir.path, name));
  const pids = () => has("pids") ? readFileSync(join(dir.path, "pids"), "utf8").trim().split("\n").map(Number) : [];
  return { ...dir, has, pids, here: { cwd: dir.path } };
}

/** Says its argument back, by way of the server. */
export const SAY = `params: [{name: text, required: true}]
rondo: [{tool: say, args: {text: "{{text}}"}, echo: said}]
return: said
`;

/** Makes the file `mark`, then waits for the file `go`. Its `always` makes `cleaned`. */
export const GATED = `params: [{name: mark, default: begun}]
rondo:
  - block:
      - run: [sh, -c, 'touch "$0"; for i in $(seq 3000); do test -e go && exit; sleep 0.05; done; exit 1', "{{mark}}"]
      - run: [touch, finished]
    always:
      - run: [touch, cleaned]
`;

/** Needs no server: gives its argument back. */
export const LOCAL = `params: [{name: text, default: hi}]
rondo: [{assert: "true"}]
return: text
`;
