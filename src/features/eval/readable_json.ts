/** JSON from a model or its endpoint. */
import { type Json, tryParseJson } from "../../base/json.ts";
import { isTooDeep } from "../../mcp/protocol/messages.ts";

/** A text's JSON, or `undefined` where it is none or nests too deep to be sent on, masked and written. */
export function readableJson(text: string): Json | undefined {
  const value = tryParseJson(text);
  return isTooDeep(text, value) ? undefined : value;
}
