/** A server's reference, as Markdown. */
import { isObject, type Json, type JsonObject, textOf } from "../../base/json.ts";
import { plural, truncate } from "../../base/text.ts";
import { type Catalog, LIST_KINDS, LISTS } from "../../mcp/client/catalog.ts";
import { viewOf } from "../../schema/view.ts";
import type { Discovery, ListKind } from "../../mcp/protocol/types.ts";
import { blockYaml } from "../../language/yaml/write.ts";
import { anchors, code, fenced, inline, paragraphs, table } from "./markdown_text.ts";
import { schemaTable } from "./schema_table.ts";
import { promptStep, toolStep } from "./steps.ts";

type Blocks = (string | undefined | false)[];

const text = (value: Json | undefined): string => textOf(value ?? null);
const stepBlock = (step: JsonObject): string => fenced(blockYaml([step]), "yaml");

/** Each hint's words where it is true, and where it is false. */
const HINTS: Record<string, [string, string]> = {
  readOnlyHint: ["read-only", "not read-only"],
  destructiveHint: ["destructive", "not destructive"],
  idempotentHint: ["idempotent", "not idempotent"],
  openWorldHint: ["open world", "closed world"],
};

function hintsOf({ annotations, execution }: JsonObject): string[] {
  const hints = Object.entries(isObject(annotations) ? annotations : {}).filter(([name]) => name !== "title")
    .map(([name, value]) =>
      Object.hasOwn(HINTS, name) && typeof value === "boolean"
        ? HINTS[name][value ? 0 : 1]
        : inline(`${name}: ${text(value)}`)
    );
  const tasks = isObject(execution) ? text(execution.taskSupport) : "";
  return tasks && tasks !== "forbidden" ? [...hints, inline(`tasks ${tasks}`)] : hints;
}

function intro(item: JsonObject, heading: string): Blocks {
  const title = text(item.title ?? (isObject(item.annotations) ? item.annotations.title : undefined) ?? item.name);
  const hints = hintsOf(item);
  return [
    title !== heading && title.trim() !== "" && `**${inline(title)}**`,
    paragraphs(text(item.description)),
    hints.length > 0 && `Hints: ${hints.join(", ")}.`,
  ];
}

function resourceFacts({ mimeType, size }: JsonObject): string {
  return [mimeType && `Type: ${code(text(mimeType))}.`, size && `Size: ${inline(text(size))} bytes.`].filter(Boolean)
    .join(" ");
}

const BODIES: Record<ListKind, (item: JsonObject) => Blocks> = {
  tools: (tool) => [
    schemaTable(tool.inputSchema, "Parameter") ?? "It names no parameters.",
    isObject(tool.outputSchema) &&
    (schemaTable(tool.outputSchema, "Output field") ??
      `Output: ${viewOf(tool.outputSchema).types?.join(" or ") ?? "any JSON"}.`),
    stepBlock(toolStep(tool)),
  ],
  prompts(prompt) {
    const rows = [prompt.arguments].flat().filter(isObject).map((
      { name, required, description },
    ) => [code(text(name)), required === true ? "yes" : "no", inline(text(description))]);
    return [rows.length > 0 && table(["Argument", "Required", "Description"], rows), stepBlock(promptStep(prompt))];
  },
  resources: (resource) => [resourceFacts(resource), stepBlock({ resource: resource.uri })],
  resource_templates: (template) => [resourceFacts(template), stepBlock({ resource: template.uriTemplate })],
};

const capital = (word: string): string => word[0].toUpperCase() + word.slice(1);

function summary({ description }: JsonObject): string {
  return inline(truncate(text(description).trim().slice(0, 500).split(/(?<=[.!?])\s+(?=\p{Lu})|\n\s*\n/u)[0], 140));
}

/** How much a catalog holds, such as `3 tools, 1 prompt`. */
export function contentsOf(catalog: Catalog): string {
  return LIST_KINDS.filter((kind) => kind === "tools" || catalog[kind].size > 0).map((kind) =>
    plural(catalog[kind].size, LISTS[kind].noun)
  ).join(", ");
}

/** The whole page. `mask` takes the secrets out of what the server said. */
export function referenceOf(discovery: Discovery, catalog: Catalog, mask: (value: Json) => Json): string {
  const masked = (item: JsonObject): JsonObject =>
    Object.fromEntries(Object.entries(item).map(([key, value]) => [key, mask(value ?? null)]));
  const { name, title, version, description, websiteUrl } = masked(discovery.serverInfo);
  const [anchorOf, heading] = [anchors(), text(title || name || "MCP server")];
  anchorOf(heading);
  const facts = [
    name && `${code(text(name))}${version ? ` ${inline(text(version))}` : ""}`,
    `protocol ${discovery.protocolVersion}`,
  ];
  const blocks: Blocks = [
    `# ${inline(heading)}`,
    paragraphs(text(description)),
    `${facts.filter(Boolean).join(", ")}: ${contentsOf(catalog)}.`,
    inline(text(websiteUrl)),
  ];
  if (discovery.instructions) {
    anchorOf("Instructions");
    blocks.push("## Instructions", paragraphs(text(mask(discovery.instructions))));
  }
  for (const kind of LIST_KINDS.filter((each) => catalog[each].size > 0)) {
    const { noun, id } = LISTS[kind];
    anchorOf(`${noun}s`);
    const items = [...catalog[kind].values()].map(masked);
    const rows = items.map((item) => [`[${inline(text(item[id]))}](#${anchorOf(text(item[id]))})`, summary(item)]);
    blocks.push(`## ${capital(noun)}s`, table([capital(noun), "Summary"], rows));
    for (const item of items) {
      blocks.push(`### ${inline(text(item[id]))}`, ...intro(item, text(item[id])), ...BODIES[kind](item));
    }
  }
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
