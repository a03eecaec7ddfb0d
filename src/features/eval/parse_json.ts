import { type Json, tryParseJson } from "../../base/json.ts";
import { isTooDeep } from "../../mcp/protocol/messages.ts";

/** Returns `undefined` if the text is not JSON, or nests too deeply to be forwarded, masked and written. */
export function parseUntrustedJson(text: string): Json | undefined {
  const value = tryParseJson(text);
  return isTooDeep(text, value) ? undefined : value;
}
