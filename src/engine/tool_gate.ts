/** @deprecated Import it from mcp/protocol/result_text.ts. */
export { isReadOnly } from "../mcp/protocol/result_text.ts";
