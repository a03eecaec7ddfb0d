/** A server from the command line as a rondo's `server`, with its secrets left to the environment. */
import type { Host } from "../base/host.ts";
import { secretsIn } from "../base/redactor_names.ts";
import type { ServerSpec } from "../mcp/types.ts";
import { TemplateText, type Writable } from "../rondo/write.ts";

/** The block, and the environment variables that it needs and that are not set. */
export interface ServerBlock {
  block: Writable;
  /** What each should hold. */
  unset: Map<string, string>;
}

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

/** `named` is the configured name that the spec came from, unless flags changed it. */
export function serverBlock(spec: ServerSpec, named: string | undefined, host: Host): ServerBlock {
  const unset = new Map<string, string>();
  if (named !== undefined) return { block: named, unset };
  const isSecret = (text: string): boolean => host.redactor.mask(text, true) !== text;
  const variables = Object.entries(host.env).filter((entry): entry is [string, string] =>
    /^\w+$/.test(entry[0]) && isSecret(entry[1] ?? "")
  )
    .sort(([, a], [, b]) => b.length - a.length);
  const safe = (text: string, fallback: string, what: string): Writable => {
    if (!isSecret(text)) return text;
    const [name, value] = variables.find(([, value]) => text.includes(value)) ?? [];
    const around = value === undefined ? [text] : text.split(value);
    if (!around.some((part) => isSecret(part) || part.includes("{{")) && name) {
      return new TemplateText(around.join(`{{env.${name}}}`));
    }
    unset.set(fallback, what);
    return new TemplateText(`{{env.${fallback}}}`);
  };
  const { protocol } = spec;
  if (spec.transport === "stdio") {
    const args = spec.args.map((word, index) =>
      safe(word, `MCP_SECRET_${index + 1}`, `the server's argument ${index + 1}`)
    );
    const env = spec.env &&
      Object.fromEntries(Object.entries(spec.env).map(([name, value]) => [name, safe(value, name, "its value")]));
    return {
      block: { command: spec.command, args: args.length > 0 ? args : undefined, env, cwd: spec.cwd, protocol },
      unset,
    };
  }
  const headers = spec.headers && Object.fromEntries(
    Object.entries(spec.headers).map((
      [name, value],
    ) => [name, safe(value, `MCP_${name.toUpperCase().replace(/\W/g, "_")}`, `the value of the header ${name}`)]),
  );
  const transport = spec.transport === "sse" ? "sse" : undefined;
  return { block: { url: safe(spec.url, "MCP_SECRET_URL", "the server's URL"), transport, headers, protocol }, unset };
}
