/** A server may keep some tools from a client that lacks a capability, so its lists depend on who asks. */
import type { Capabilities, ServerSpec } from "../protocol/types.ts";

/** The type of an MCP App's resource. */
export const APP_TYPE = "text/html;profile=mcp-app";

/** What a client declares in the handshake. */
export type ClientProfile = { capabilities: Capabilities; extensions?: ServerSpec["extensions"] };

/** As a rondo without `respond` connects. */
export const PLAIN_CLIENT: ClientProfile = { capabilities: {} };

/** Declares all that an editor may have, and so sees the tools that an editor's model would. */
export const EDITOR_CLIENT: ClientProfile = {
  capabilities: { elicitation: true, sampling: true },
  extensions: { "io.modelcontextprotocol/ui": { mimeTypes: [APP_TYPE] } },
};
