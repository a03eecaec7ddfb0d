/** Every command. Each is loaded only when it runs. */
import type { CommandTable } from "./command.ts";

export const COMMANDS: CommandTable = new Map(Object.entries({
  play: { summary: "Play rondos against their servers", load: () => import("./commands/play.ts") },
  hum: { summary: "Call one tool, or list a server's tools", load: () => import("./commands/hum.ts") },
  init: { summary: "Write a first rondo for a server", load: () => import("./commands/init.ts") },
  validate: { summary: "Check rondos against the server's schemas", load: () => import("./commands/validate.ts") },
  lock: { summary: "Pin a server's contract, or check it for drift", load: () => import("./commands/lock.ts") },
  diff: { summary: "Compare a rondo's calls with the server, with coverage", load: () => import("./commands/diff.ts") },
  docs: { summary: "Write a server's reference as Markdown", load: () => import("./commands/docs.ts") },
  check: { summary: "Check a server against the MCP specification", load: () => import("./commands/check.ts") },
  audit: { summary: "Audit what a server tells a model", load: () => import("./commands/audit.ts") },
  fuzz: { summary: "Look for bugs with generated calls", load: () => import("./commands/fuzz.ts") },
  record: { summary: "Record a client's traffic as a rondo", load: () => import("./commands/record.ts") },
  mock: { summary: "Serve a recording as a server", load: () => import("./commands/mock.ts") },
  serve: { summary: "Serve rondos as tools", load: () => import("./commands/serve.ts") },
  load: { summary: "Load-test a server with a rondo", load: () => import("./commands/load.ts") },
  merge: { summary: "Join the JSON reports of shards", load: () => import("./commands/merge.ts") },
  eval: { summary: "Score whether a model can use a server", load: () => import("./commands/eval.ts") },
  login: { summary: "Log in to a server with OAuth", load: () => import("./commands/login.ts") },
  logout: { summary: "Forget a server's tokens", load: () => import("./commands/logout.ts") },
  schema: { summary: "Print the JSON Schema of rondos, for editors", load: () => import("./commands/schema.ts") },
  completion: {
    summary: "Print a shell's completion script",
    load: async () => ({ command: (await import("./commands/completion.ts")).createCommand(COMMANDS) }),
  },
}));
