/** The secrets in a server's command line or URL. */
import { secretsIn } from "./names.ts";
import type { Redactor } from "./redactor.ts";

/** A secret, and the name of the variable, flag or header whose value it is. */
export type NamedSecret = { name: string; value: string };

function namedValues(word: string, previous: string): string[][] {
  const pairs = [...word.matchAll(/(?:^|[?&])([\w-]+)(?:=|: )([^&]+)/g)].map((match) => match.slice(1));
  if (/^--?[\w-]+$/.test(previous) && !word.startsWith("-")) pairs.push([previous, word]);
  // Configs for `mcp-remote` leave out the space after a header's name, because some clients split an argument there.
  const header = previous === "--header" ? /^([\w-]+):(\S.*)/.exec(word) : null;
  return header ? [...pairs, header.slice(1)] : pairs;
}

/** Finds them by their names: `--api-key X`, `--token=X`, `TOKEN=X`, `?key=X` and `--header Authorization:X`. */
export function secretsInWords(words: readonly string[]): NamedSecret[] {
  const pairs = words.flatMap((word, index) => namedValues(word, words[index - 1] ?? ""));
  return pairs.flatMap(([name, text]) => secretsIn(name, text).map((value) => ({ name, value })));
}

export function addSecrets(secrets: readonly NamedSecret[], redactor: Redactor): void {
  for (const { name, value } of secrets) redactor.add(value, `the value of ${name}`, name);
}
