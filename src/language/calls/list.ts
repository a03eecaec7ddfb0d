/** `list` and `list_resources`. Both fetch every page, and show the pages to checks as one reply. */
import { runError } from "../../base/errors.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import { LIST_METHODS } from "../../mcp/client/listing.ts";
import { resourceUri } from "../../mcp/protocol/result_text.ts";
import type { ListKind, Session } from "../../mcp/protocol/types.ts";
import { nonEmpty, optional } from "../field.ts";
import { scalarText } from "../yaml/nodes.ts";
import { type CallResponse, type CallType, joinReplies, type PreparedCall, readJson, responseOf } from "./call_type.ts";

function prepareListing(session: Session, kind: ListKind, pick: (item: JsonObject) => Json): PreparedCall {
  const [method, key] = LIST_METHODS[kind];
  return {
    method,
    async send(options): Promise<CallResponse> {
      const { items, incomplete, error, replies } = await session.list(kind, options);
      if (incomplete && !error) throw runError(incomplete);
      const result = error ? undefined : { ...replies.at(-1)?.result, [key]: items };
      return responseOf({ ...joinReplies(replies), result }, readJson(() => items.map(pick)));
    },
  };
}

export const list: CallType<{ kind: "list"; list: ListKind }> = {
  field: nonEmpty({ choice: Object.keys(LIST_METHODS) }, "Lists these definitions."),
  includesConnecting: true,
  compile: (node) => ({ kind: "list", list: scalarText(node) as ListKind }),
  prepare: async (target, { connect }) => prepareListing(await connect(), target.list, (item) => item),
};

export const listResources: CallType<{ kind: "list_resources" }> = {
  field: optional("any", "Lists the URIs of all resources."),
  includesConnecting: true,
  compile: () => ({ kind: "list_resources" }),
  label: () => "",
  prepare: async (_target, { connect }) => prepareListing(await connect(), "resources", resourceUri),
};
