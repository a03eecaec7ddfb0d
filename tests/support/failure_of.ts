import { failuresOf } from "../../src/base/errors.ts";

/** What a function throws, as `EXIT message; hint`. */
export function failureOf(run: () => unknown) {
  try {
    run();
  } catch (error) {
    const [{ exit, message, hint = "" }] = failuresOf(error);
    return `${exit} ${message}; ${hint}`;
  }
  return "no failure";
}
