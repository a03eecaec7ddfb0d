/** A first rondo for a server: every step in it has passed, and checks something. */
import type { Host } from "../../process/host.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import type { Catalog } from "../../mcp/client/catalog.ts";
import { findViolations } from "../../schema/validate.ts";
import { violationText } from "../../schema/violation.ts";
import type { Discovery } from "../../mcp/protocol/types.ts";
import { blockYaml, type Writable } from "../../language/yaml/write.ts";
import { isReadOnly } from "../../mcp/protocol/result_text.ts";
import { firstChecks } from "./first_checks.ts";
import { promptStep, toolStep } from "./steps.ts";
import { type Bench, tryTwice } from "./trial.ts";

/** How many names a list step looks for, and how many prompts and resources are tried. */
const [MOST_NAMES, MOST_PROMPTS, MOST_RESOURCES] = [30, 10, 3];

/** A step, and why it is only a comment, where it is. */
interface Entry {
  step: JsonObject;
  outputSchema?: Json;
  remark?: string;
}

/** A rondo's text, and what is in it. */
export interface FirstRondo {
  text: string;
  steps: number;
  toolsCalled: number;
  toolsLeft: number;
}

const isPublic = (value: Json, host: Host): boolean => !host.redactor.hasSecret(value);

function discoverySteps({ serverInfo }: Discovery, catalog: Catalog, host: Host): Entry[] {
  const { name } = serverInfo;
  const expect = typeof name === "string" && isPublic(name, host)
    ? { json: { serverInfo: { name } } }
    : { contains: "protocolVersion" };
  const lists = (["tools", "prompts", "resources", "resource_templates"] as const).flatMap((list): Entry[] => {
    const names = [...catalog[list].keys()].slice(0, MOST_NAMES).filter((each) => isPublic(each, host));
    if (names.length === 0) return [];
    // Resources come and go with a server's data.
    if (list.startsWith("resource")) return [{ step: { list, expect: { rule: "size(output) > 0" } } }];
    return [{ step: { list, grab: "#.name", expect: { contains: names.map((each) => JSON.stringify(each)) } } }];
  });
  return [{ step: { discover: true, expect } }, ...lists];
}

async function toolEntry(tool: JsonObject): Promise<Entry> {
  const step = toolStep(tool);
  if (!isReadOnly(tool)) return { step, remark: "Not called: it is not marked read-only." };
  const [violation] = await findViolations(tool.inputSchema ?? {}, step.args ?? {}).catch(() => []);
  return {
    step,
    outputSchema: tool.outputSchema,
    remark: violation && `Not called: it needs real arguments (${violationText(violation)}).`,
  };
}

function entryText({ step, remark }: Entry, host: Host): string {
  if (remark === undefined) return blockYaml([step], "  ");
  const lines = blockYaml([host.redactor.maskForExport(step)]).trimEnd().split("\n");
  const reason = host.redactor.shorten(remark, { maxLength: 160, oneLine: true, forExport: true });
  return [`# ${reason}`, ...lines].map((line) => `  # ${line}`.trimEnd() + "\n").join("");
}

/** Tries the read-only tools, and some prompts and resources. `head` is the comment lines at the top. */
export async function firstRondo(
  head: string[],
  server: Writable,
  discovery: Discovery,
  catalog: Catalog,
  bench: Bench,
): Promise<FirstRondo> {
  const { host } = bench;
  const entries: Entry[] = [];
  for (const tool of catalog.tools.values()) entries.push(await toolEntry(tool));
  entries.push(
    ...[...catalog.prompts.values()].slice(0, MOST_PROMPTS).map((prompt) => ({ step: promptStep(prompt) })),
    ...[...catalog.resources.keys()].slice(0, MOST_RESOURCES).map((resource) => ({ step: { resource } })),
  );
  for (const entry of entries) {
    if (Object.values(entry.step)[0] === "") entry.remark = "Not called: its name is empty.";
    if (!isPublic(entry.step, host)) entry.remark ??= "Not called: it holds a secret.";
  }
  const tried = entries.filter(({ remark }) => remark === undefined);
  const trials = await tryTwice(tried.map(({ step }) => step), bench);
  tried.forEach((entry, index) => {
    const trial = trials[index];
    if ("problem" in trial) entry.remark = `Did not pass as written: ${trial.problem}`;
    else if (entry.step.prompt && !trial.outputs.some((output) => output.endsWith('"messages":[]}'))) {
      entry.step.expect = { rule: "size(output.messages) > 0" };
    } else entry.step.expect = firstChecks(trial.outputs, entry.outputSchema, host);
  });
  const live = [...discoverySteps(discovery, catalog, host), ...entries.filter(({ remark }) => remark === undefined)];
  const left = entries.filter(({ remark }) => remark !== undefined);
  const steps = [...live, ...left].map((entry) => entryText(entry, host)).join("\n");
  const toolsLeft = left.filter(({ step }) => "tool" in step).length;
  return {
    text: `${head.map((line) => `# ${line}\n`).join("")}${blockYaml({ server })}\nrondo:\n${steps}`,
    steps: live.length,
    toolsCalled: catalog.tools.size - toolsLeft,
    toolsLeft,
  };
}
