/** `resource`: reads a resource. Its output is the text of its parts. */
import { joinBlocks, resourceBlocks } from "../../mcp/protocol/result_text.ts";
import { expand, type Template } from "../expr/template.ts";
import { nonEmpty } from "../field.ts";
import { Value } from "../value.ts";
import { type CallType, prepareRequest } from "./call_type.ts";

export const resource: CallType<{ kind: "resource"; name: Template }> = {
  field: nonEmpty("text", "Reads the resource at this URI."),
  compile: (node, compiler) => ({ kind: "resource", name: compiler.template(node) }),
  async prepare({ name }, { connect, variables }) {
    return prepareRequest(await connect(), "resources/read", { uri: expand(name, variables) }, (result) => {
      const blocks = resourceBlocks(result);
      return { output: Value.fromText(joinBlocks(blocks), "reply"), blocks };
    });
  },
};
