/** @deprecated Import these from mcp/protocol/result_text.ts. */
import { type JsonObject, sortedJson } from "../base/json.ts";
import * as results from "../mcp/protocol/result_text.ts";

export {
  isErrorResult,
  joinBlocks as joined,
  resourceBlocks,
  toolResultText as toolOutput,
  wrappedResult as loneResult,
} from "../mcp/protocol/result_text.ts";
export const promptOutput = (result: JsonObject): string => sortedJson(results.promptOutput(result));
export const completionOutput = (result: JsonObject): string => sortedJson(results.completionOutput(result));
