/** The only part of an audit that talks to a server. It lists, and reads the resources of MCP Apps. It calls no tool. */
import { EDITOR_CLIENT } from "../../mcp/client/client_profile.ts";
import { connect } from "../../mcp/client/connect.ts";
import type { ConnectOptions, ServerSpec } from "../../mcp/protocol/types.ts";
import { type Definitions, readDefinitions } from "./definitions.ts";
import type { Inspection } from "./finding.ts";
import { inspectApps } from "./rules/apps.ts";

export type Reading = { definitions: Definitions; apps: Inspection; startedAt: number; durationMs: number };

export async function readServer(spec: ServerSpec, options: ConnectOptions): Promise<Reading> {
  const { host } = options;
  const startedAt = host.clock.now();
  const { capabilities, extensions } = EDITOR_CLIENT;
  const session = await connect({ ...spec, extensions }, { ...options, capabilities });
  try {
    const definitions = await readDefinitions(session, host);
    const apps = await inspectApps(definitions, session, host.signal);
    return { definitions, apps, startedAt, durationMs: host.clock.now() - startedAt };
  } finally {
    await session.close();
  }
}
