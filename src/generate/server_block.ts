/** A server from the command line as a rondo's `server`, with its secrets left to the environment. */
import type { Host } from "../base/host.ts";
import type { JsonObject } from "../base/json.ts";
import { secretsIn } from "../base/redactor_names.ts";
import type { ServerSpec } from "../mcp/types.ts";
import { SecretTemplates } from "../rondo/secret_templates.ts";
import type { Writable } from "../rondo/write.ts";

/** Tells the redactor of the secrets in a command line: `--api-key X`, `--token=X`, `TOKEN=X` and `?key=X`. */
export function learnSecrets(words: readonly string[], host: Host): void {
  words.forEach((word, index) => {
    const flag = /^--?[\w-]+$/.exec(words[index - 1] ?? "");
    const pairs = [...word.matchAll(/(?:^|[?&])([\w-]+)(?:=|: )([^&]+)/g)].map(([, name, value]) => [name, value]);
    for (const [name, value] of flag && !word.startsWith("-") ? [...pairs, [flag[0], word]] : pairs) {
      for (const secret of secretsIn(name, value)) host.redactor.add(secret, `the value of ${name}`);
    }
    host.redactor.addUrlPasswords(word);
  });
}

/** The block, and the variables that it needs and nobody has set. `named` is the configured name to use instead. */
export function serverBlock(
  spec: ServerSpec,
  named: string | undefined,
  host: Host,
): { block: Writable; unset: string[] } {
  if (named !== undefined) return { block: named, unset: [] };
  const secrets = new SecretTemplates(host, host.env);
  const fields: JsonObject = spec.transport === "stdio"
    ? { command: spec.command, args: spec.args.length > 0 ? spec.args : undefined, env: spec.env, cwd: spec.cwd }
    : { url: spec.url, transport: spec.transport === "sse" ? "sse" : undefined, headers: spec.headers };
  return { block: secrets.of({ ...fields, protocol: spec.protocol }), unset: secrets.invented };
}
