/** `discover`: what the server said about itself when we connected. It sends nothing. */
import { nonEmpty } from "../field.ts";
import { Value } from "../value.ts";
import { isOn } from "../yaml/nodes.ts";
import { type CallType, localReply } from "./call_type.ts";

export const discover: CallType<{ kind: "discover" }> = {
  field: nonEmpty("boolean", "Gives what the server said of itself."),
  compile(node, compiler) {
    if (!isOn(node)) compiler.build.error(node, "discover can only be true");
    return { kind: "discover" };
  },
  includesConnecting: true,
  label: () => "",
  async prepare(_target, { connect }) {
    const session = await connect();
    const result = { ...session.discovery };
    return { send: () => Promise.resolve({ reply: localReply(result), output: Value.fromResult(result) }) };
  },
};
