/** `--save`: writes each finding as a rondo. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../../../base/atomic_write.ts";
import { attempt } from "../../../base/errors.ts";
import { readSource } from "../../../base/files.ts";
import { isObject, type Json } from "../../../base/json.ts";
import { SecretTemplates } from "../../../language/yaml/secret_templates.ts";
import { blockYaml, TemplateText, type Writable } from "../../../language/yaml/write.ts";
import type { Host } from "../../../process/host.ts";
import { headFor, type Target } from "../target.ts";
import { type Finding, messageOf, rondoBody } from "./prove.ts";

const MARK = "# Found by ocarina fuzz";

export interface SaveOptions {
  host: Host;
  target: Target;
  folder: string;
  seed: number;
  timeoutMs: number;
}

function withoutSecrets(
  value: Writable | undefined,
  key: string,
  templates: SecretTemplates,
  host: Host,
): Writable | undefined {
  if (value instanceof TemplateText) {
    return host.redactor.hasSecret(value.text) ? withoutSecrets(value.text, key, templates, host) : value;
  }
  if (Array.isArray(value)) return value.map((item) => withoutSecrets(item, key, templates, host)!);
  if (!isObject(value)) return templates.of({ [key]: value as Json })[key];
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, withoutSecrets(item, name, templates, host)]),
  );
}

/** Gives each finding's path. A file is replaced only if it is an earlier run's, and still has that run's first line. */
export function saveFindings(
  findings: readonly Finding[],
  { host, target, folder, seed, timeoutMs }: SaveOptions,
): string[] {
  const templates = new SecretTemplates(host, host.env);
  const paths: string[] = [];
  const isFree = (path: string): boolean =>
    !paths.includes(path) && (!existsSync(path) || attempt(() => readSource(path).text.startsWith(MARK)) === true);
  for (const finding of findings) {
    const { suspicion, script, proof } = finding;
    const tool = host.redactor.shorten(suspicion.tool, { maxLength: 60, forExport: true }).replace(/[^\w-]+/g, "_");
    let path = join(folder, `${tool}-${suspicion.kind}.yaml`);
    for (let number = 2; !isFree(path); number++) path = join(folder, `${tool}-${suspicion.kind}-${number}.yaml`);
    const message = host.redactor.shorten(messageOf(finding), { maxLength: 300, oneLine: true, forExport: true });
    const comments = [
      `${MARK} --seed ${seed}`,
      `# ${message.replace(/[\p{C}\u2028\u2029]/gu, " ")}`,
      ...proof === "reproduced" ? [] : ["# This rondo was not seen to fail."],
      ...suspicion.needsStrict ? ["# Play it with --strict."] : [],
    ];
    const body = rondoBody(suspicion, script, timeoutMs);
    const fields = { version: 2, ...headFor(body.tests[0].steps, target.head(folder)), ...body };
    writeAtomically(path, `${comments.join("\n")}\n${blockYaml(withoutSecrets(fields, "", templates, host)!)}`);
    paths.push(path);
  }
  return paths;
}
