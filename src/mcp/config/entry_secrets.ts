/** The secrets of a config's server, whether they are written into its entry or filled in. */
import { addSecrets, type NamedSecret, secretsInWords } from "../../secrets/command_words.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { findShapes } from "../../secrets/shapes.ts";
import { urlPasswords } from "../../secrets/url_passwords.ts";
import type { ServerSpec } from "../protocol/types.ts";

/** A lock masks only the secrets that it is told of, and `GH_PAT=ghp_…` has no name that says so. */
function tokensIn(name: string, text: string): NamedSecret[] {
  // The redactor has rules of its own for these, which may be very short.
  const passwordStarts = urlPasswords(text).map(({ start }) => start);
  const tokens = findShapes(text).filter(({ start }) => !passwordStarts.includes(start));
  return tokens.map(({ start, end }) => ({ name, value: text.slice(start, end) }));
}

/** Connecting adds most of these too. By then another server, or an error, may have shown one. */
export function addSecretsOfServer(spec: ServerSpec, redactor: Redactor): void {
  const isProgram = spec.transport === "stdio";
  const named = (isProgram ? spec.env : spec.headers) ?? {};
  const words = isProgram ? [spec.command, ...spec.args] : [spec.url];
  redactor.addNamed(named);
  for (const word of words) redactor.addUrlPasswords(word);
  addSecrets([
    ...spec.secrets ?? [],
    ...secretsInWords(words),
    ...Object.entries(named).flatMap(([name, value]) => tokensIn(name, value)),
    ...words.flatMap((word) => tokensIn(isProgram ? "args" : "url", word)),
  ], redactor);
}
