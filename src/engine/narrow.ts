/** `grab` and `capture`: they pick the part of an output that `echo` and the step's own checks see. */
import { failuresOf, OcarinaError, runError } from "../base/errors.ts";
import { applyPath } from "../language/expr/path.ts";
import { expandPath } from "../language/expr/path_template.ts";
import type { Variables } from "../language/expr/template.ts";
import type { Call } from "../language/plan.ts";
import { parseOutput } from "../language/v1/text_view.ts";
import { Value } from "../language/value.ts";

function grab({ path, span }: NonNullable<Call["grab"]>, output: Value, variables: Variables): Value {
  const json = parseOutput(output);
  if (json === undefined) {
    const hint = "capture picks a value out of prose";
    throw runError("grab needs JSON, and the output is not JSON", { span, actual: output.text, hint });
  }
  try {
    return Value.fromJson(applyPath("parts" in path ? expandPath(path, variables) : path, json), "reply");
  } catch (error) {
    throw new OcarinaError(failuresOf(error, span).map((each) => ({ ...each, actual: each.actual ?? output.text })));
  }
}

export function narrow(call: Call, output: Value, variables: Variables): Value {
  const grabbed = call.grab ? grab(call.grab, output, variables) : output;
  if (!call.capture) return grabbed;
  const { regex, span } = call.capture;
  const captured = regex.firstGroup(grabbed.text);
  if (captured !== undefined) return Value.fromText(captured, "reply");
  throw runError(`capture found no match for ${regex.source}`, { span, actual: grabbed.text });
}
