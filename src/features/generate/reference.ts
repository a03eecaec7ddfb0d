/** A server's reference, as Markdown. */
import { isObject, type Json, type JsonObject, objectOrEmpty, textOf } from "../../base/json.ts";
import { truncate } from "../../base/text.ts";
import { type Catalog, describeCounts, LIST_KINDS, LISTS } from "../../mcp/client/catalog.ts";
import { viewOf } from "../../schema/view.ts";
import type { Discovery, ListKind } from "../../mcp/protocol/types.ts";
import { blockYaml } from "../../language/yaml/write.ts";
import { code, createAnchorNamer, inline, paragraphs, table, yamlBlock } from "./markdown_text.ts";
import { schemaTable } from "./schema_table.ts";
import { promptStep, toolStep } from "./steps.ts";

/** The paragraphs of a page. Those that are empty or false are left out. */
type Blocks = (string | undefined | false)[];

const text = (value: Json | undefined): string => textOf(value ?? null);
const stepBlock = (step: JsonObject): string => yamlBlock(blockYaml([step]));
const capitalize = (word: string): string => word[0].toUpperCase() + word.slice(1);

const HINTS = new Map<string, [ifTrue: string, ifFalse: string]>([
  ["readOnlyHint", ["read-only", "not read-only"]],
  ["destructiveHint", ["destructive", "not destructive"]],
  ["idempotentHint", ["idempotent", "not idempotent"]],
  ["openWorldHint", ["open world", "closed world"]],
]);

function hintText(name: string, value: Json | undefined): string {
  if (!HINTS.has(name) || typeof value !== "boolean") return inline(`${name}: ${text(value)}`);
  return HINTS.get(name)![value ? 0 : 1];
}

function introduction(item: JsonObject, heading: string): Blocks {
  const { title: annotatedTitle, ...annotations } = objectOrEmpty(item.annotations);
  const title = text(item.title ?? annotatedTitle ?? item.name);
  const hints = Object.entries(annotations).map(([name, value]) => hintText(name, value));
  const tasks = text(objectOrEmpty(item.execution).taskSupport);
  if (tasks && tasks !== "forbidden") hints.push(inline(`tasks ${tasks}`));
  const boldTitle = title !== heading && title.trim() !== "" && `**${inline(title)}**`;
  return [boldTitle, paragraphs(text(item.description)), hints.length > 0 && `Hints: ${hints.join(", ")}.`];
}

function resourceFacts({ mimeType, size }: JsonObject): string {
  const facts = [mimeType && `Type: ${code(text(mimeType))}.`, size && `Size: ${inline(text(size))} bytes.`];
  return facts.filter(Boolean).join(" ");
}

function argumentRow({ name, required, description }: JsonObject): string[] {
  return [code(text(name)), required === true ? "yes" : "no", inline(text(description))];
}

const DETAILS: Record<ListKind, (item: JsonObject) => Blocks> = {
  tools(tool) {
    const outputType = `Output: ${viewOf(tool.outputSchema).types?.join(" or ") ?? "any JSON"}.`;
    const output = isObject(tool.outputSchema) && (schemaTable(tool.outputSchema, "Output field") ?? outputType);
    return [schemaTable(tool.inputSchema, "Parameter") ?? "It names no parameters.", output, stepBlock(toolStep(tool))];
  },
  prompts(prompt) {
    const rows = [prompt.arguments].flat().filter(isObject).map(argumentRow);
    return [rows.length > 0 && table(["Argument", "Required", "Description"], rows), stepBlock(promptStep(prompt))];
  },
  resources: (resource) => [resourceFacts(resource), stepBlock({ resource: resource.uri })],
  resource_templates: (template) => [resourceFacts(template), stepBlock({ resource: template.uriTemplate })],
};

function firstSentence({ description }: JsonObject): string {
  return inline(truncate(text(description).trim().slice(0, 500).split(/(?<=[.!?])\s+(?=\p{Lu})|\n\s*\n/u)[0], 140));
}

/** Such as `3 tools, 1 prompt`. */
export function contentsOf(catalog: Catalog): string {
  return describeCounts(LIST_KINDS, (kind) => catalog[kind].size);
}

/** Takes the secrets out of what a server said. */
type Mask = (value: Json) => Json;

/** For one of several servers on a page: its heading, and what names the page's anchors. */
type PagePart = { heading?: string; anchorOf?(heading: string): string };

/** One server's page, or its part of one. */
export function referenceOf(discovery: Discovery, catalog: Catalog, mask: Mask, part: PagePart = {}): string {
  const masked = (item: JsonObject): JsonObject =>
    Object.fromEntries(Object.entries(item).map(([key, value]) => [key, mask(value ?? null)]));
  const { name, title, version, description, websiteUrl } = masked(discovery.serverInfo);
  const heading = part.heading ?? text(title || name || "MCP server");
  // Every heading gets an anchor, because it changes the anchors of later headings with the same text.
  const anchorOf = part.anchorOf ?? createAnchorNamer();
  anchorOf(heading);
  const server = name && `${code(text(name))}${version ? ` ${inline(text(version))}` : ""}, `;
  const facts = `${server || ""}protocol ${discovery.protocolVersion}: ${contentsOf(catalog)}.`;
  const blocks: Blocks = [`# ${inline(heading)}`, paragraphs(text(description)), facts, inline(text(websiteUrl))];
  if (discovery.instructions) {
    anchorOf("Instructions");
    blocks.push("## Instructions", paragraphs(text(mask(discovery.instructions))));
  }
  for (const kind of LIST_KINDS.filter((each) => catalog[each].size > 0)) {
    const { noun, id } = LISTS[kind];
    anchorOf(`${noun}s`);
    const items = [...catalog[kind].values()].map(masked);
    const link = (target: string): string => `[${inline(target)}](#${anchorOf(target)})`;
    const rows = items.map((item) => [link(text(item[id])), firstSentence(item)]);
    blocks.push(`## ${capitalize(noun)}s`, table([capitalize(noun), "Summary"], rows));
    for (const item of items) {
      blocks.push(`### ${inline(text(item[id]))}`, ...introduction(item, text(item[id])), ...DETAILS[kind](item));
    }
  }
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

/** A server by its name in a config, with its lists, or a sentence on why it has none. */
export type NamedCatalog = { name: string; catalog?: Catalog; remark: string };

/** One page for several servers. */
export function referenceOfAll(servers: readonly NamedCatalog[], mask: Mask): string {
  const anchorOf = createAnchorNamer();
  return servers.map(({ name, catalog, remark }) => {
    const heading = text(mask(name));
    if (catalog) return referenceOf(catalog.discovery, catalog, mask, { heading, anchorOf });
    anchorOf(heading);
    return `# ${inline(heading)}\n\n${inline(text(mask(remark)))}\n`;
  }).join("\n");
}
