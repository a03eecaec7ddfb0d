/** Every command. Each is loaded only when it runs. */
import type { CommandEntry, CommandTable } from "./command.ts";

/** The commands by the job that they do, in the order of the help. */
export const JOBS: Record<string, Record<string, CommandEntry>> = {
  "Test a server": {
    init: { summary: "Write a first rondo for a server", load: () => import("./commands/init.ts") },
    hum: { summary: "Call one tool, or list a server's tools", load: () => import("./commands/hum.ts") },
    play: { summary: "Play rondos against their servers", load: () => import("./commands/play.ts") },
    validate: { summary: "Check rondos against the server's schemas", load: () => import("./commands/validate.ts") },
  },
  "Find bugs without writing tests": {
    fuzz: { summary: "Look for bugs with generated calls", load: () => import("./commands/fuzz.ts") },
    check: { summary: "Check a server against the MCP specification", load: () => import("./commands/check.ts") },
  },
  "Vet servers, and notice when they change": {
    audit: { summary: "Audit what a server tells a model", load: () => import("./commands/audit.ts") },
    lock: { summary: "Pin a server's contract, or check it for drift", load: () => import("./commands/lock.ts") },
    diff: {
      summary: "Compare a rondo's calls with the server, with coverage",
      load: () => import("./commands/diff.ts"),
    },
    docs: { summary: "Write a server's reference as Markdown", load: () => import("./commands/docs.ts") },
  },
  "Measure": {
    load: { summary: "Load-test a server with a rondo", load: () => import("./commands/load.ts") },
    eval: { summary: "Score whether a model can use a server", load: () => import("./commands/eval.ts") },
    merge: { summary: "Join the JSON reports of shards", load: () => import("./commands/merge.ts") },
  },
  "Act as a server": {
    record: { summary: "Record a client's traffic as a rondo", load: () => import("./commands/record.ts") },
    mock: { summary: "Serve a recording as a server", load: () => import("./commands/mock.ts") },
    serve: { summary: "Serve rondos as tools", load: () => import("./commands/serve.ts") },
  },
  "Set up": {
    login: { summary: "Log in to a server with OAuth", load: () => import("./commands/login.ts") },
    logout: { summary: "Forget a server's tokens", load: () => import("./commands/logout.ts") },
    schema: { summary: "Print the JSON Schema of rondos, for editors", load: () => import("./commands/schema.ts") },
    completion: {
      summary: "Print a shell's completion script",
      load: async () => ({ command: (await import("./commands/completion.ts")).createCommand(COMMANDS) }),
    },
  },
};

export const COMMANDS: CommandTable = new Map(Object.values(JOBS).flatMap((commands) => Object.entries(commands)));
