/** Says how an input breaks its tool's schema. */
import { findViolations, schemaProblem } from "../../../schema/validate.ts";
import { violationText } from "../../../schema/violation.ts";
import { type Input, resolve } from "../call.ts";

/** Nothing breaks a schema that cannot be used. The variables of a URI are ours to encode, and are not judged. */
export async function findBreach({ operation: { kind, schema }, draft }: Input): Promise<Input["broken"]> {
  if (kind === "resource" || schemaProblem(schema) !== undefined) return undefined;
  const [violation] = await findViolations(schema, resolve(draft));
  return violation && { keyword: violation.keyword, description: violationText(violation) };
}
