/** `validate`: finds what is wrong with rondos, and with their calls, without calling any tool. */
import { createFailure, EXIT } from "../../base/errors.ts";
import type { UndefinedName } from "../../language/analyze/undefined_names.ts";
import { firstServerCall } from "../../language/analyze/walk.ts";
import type { Findings } from "./findings.ts";
import { Inspection, type LoadedRondos } from "./inspection.ts";

interface ValidateOptions {
  strict: boolean;
  /** No server is asked, the environment is not looked at, and `-e` or `--data` may still give an input. */
  offline: boolean;
}

function reportUndefined(found: UndefinedName, { offline }: ValidateOptions, findings: Findings): void {
  const { kind, name, unconditional, failure } = found;
  if (kind === "env") {
    if (!offline) findings.add(unconditional ? "error" : "warning", failure);
  } else if (kind === "input" && offline) {
    const message = `the variable "${name}" is not defined, so -e or --data must give it`;
    findings.add("warning", { ...failure, message });
  } else findings.add("error", failure);
}

export async function validateRondos(rondos: LoadedRondos, options: ValidateOptions): Promise<Inspection> {
  const inspection = new Inspection(rondos, options);
  const { findings } = inspection;
  for (const plan of rondos.plans) {
    const span = plan.servers.size === 0 ? firstServerCall(plan)?.span : undefined;
    const message = "this file has no server, so it runs only as a motif or with --server";
    if (span) findings.add("warning", createFailure(EXIT.usage, message, { span }));
    for (const outline of rondos.outlines(plan)) {
      for (const found of outline.undefinedNames) reportUndefined(found, options, findings);
      await inspection.add(options.offline ? { ...outline, calls: [] } : outline);
    }
  }
  return inspection;
}
