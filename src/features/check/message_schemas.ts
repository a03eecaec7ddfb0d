/**
 * What each revision's published schema allows, expressed through the official SDK's types. Those accept every revision
 * at once and tolerate some faults, so here each loses the fields of later revisions, and is made strict.
 */
import * as sdk from "@modelcontextprotocol/core";
import { z } from "zod";
import { META_PREFIX, STATELESS } from "../../mcp/protocol/messages.ts";
import type { Revision } from "../../mcp/protocol/types.ts";

const MARCH = "2025-03-26";
const JUNE = "2025-06-18";
const NOVEMBER = "2025-11-25";

/** By method: the schema of each result, and of the params of each notification. */
type MessageSchemas = Record<"results" | "notifications", Map<string, z.ZodType>>;

/** The schemas of a revision. `resultType` and the caching hints are left to their own checks. */
export function messageSchemas(revision: Revision): MessageSchemas {
  const stateless = revision >= STATELESS;
  const anyObject = z.looseObject({});

  /** An SDK type with some fields replaced, and without those that `since` dates after this revision. */
  function narrow(base: z.ZodObject, fields: z.ZodRawShape, since: Record<string, Revision> = {}): z.ZodObject {
    const all = Object.entries({ ...base.shape, ...fields });
    return z.object(Object.fromEntries(all.filter(([key]) => revision >= (since[key] ?? revision))));
  }

  const size = z.number().refine(Number.isInteger, "expected an integer").optional();
  const annotations = narrow(sdk.AnnotationsSchema, { lastModified: z.string().optional() }, { lastModified: JUNE })
    .optional();
  const metadata = { title: JUNE, icons: NOVEMBER, _meta: JUNE } as const;
  const serverInfo = narrow(sdk.ImplementationSchema, {}, { ...metadata, description: NOVEMBER, websiteUrl: NOVEMBER });
  const added = { completions: MARCH, tasks: NOVEMBER, extensions: STATELESS } as const;
  const capabilities = narrow(sdk.ServerCapabilitiesSchema, stateless ? { tasks: z.unknown().optional() } : {}, added);
  const resource = narrow(sdk.ResourceSchema, { annotations, size }, metadata);
  const contentsTypes = [sdk.TextResourceContentsSchema, sdk.BlobResourceContentsSchema];
  const contents = z.union(contentsTypes.map((base) => narrow(base, {}, metadata)));
  const content = z.discriminatedUnion("type", [
    narrow(sdk.TextContentSchema, { annotations }, metadata),
    narrow(sdk.ImageContentSchema, { annotations }, metadata),
    narrow(sdk.EmbeddedResourceSchema, { annotations, resource: contents }, metadata),
    ...revision >= MARCH ? [narrow(sdk.AudioContentSchema, { annotations }, metadata)] : [],
    ...revision >= JUNE ? [narrow(sdk.ResourceLinkSchema, resource.shape, metadata)] : [],
  ]);
  const dialect = z.object(revision >= NOVEMBER ? { $schema: z.string().optional() } : {});
  const members = { properties: z.record(z.string(), anyObject).optional(), required: z.string().array().optional() };
  const objectSchema = dialect.extend({ type: z.literal("object"), ...!stateless && members });
  const tool = narrow(sdk.ToolSchema, {
    inputSchema: objectSchema,
    outputSchema: (stateless ? dialect : objectSchema).optional(),
    ...stateless && { execution: z.unknown().optional() },
  }, { ...metadata, annotations: MARCH, outputSchema: JUNE, execution: NOVEMBER });
  const toolOutput = { content: content.array(), structuredContent: (stateless ? z.unknown() : anyObject).optional() };
  const argument = narrow(sdk.PromptArgumentSchema, { title: z.string().optional() }, metadata);
  const prompt = narrow(sdk.PromptSchema, { arguments: argument.array().optional() }, metadata);
  const resourceTemplates = narrow(sdk.ResourceTemplateSchema, { annotations }, metadata).array();
  const messages = narrow(sdk.PromptMessageSchema, { content }).array();
  const data = z.custom((value) => value !== undefined, "is missing");

  const _meta = z.object(stateless ? { [META_PREFIX + "serverInfo"]: serverInfo.optional() } : {}).optional();
  const result = (base: z.ZodObject, fields: z.ZodRawShape = {}, since = {}): z.ZodObject =>
    narrow(base, { _meta, ...fields }, since);
  const params = (base: z.ZodObject, fields: z.ZodRawShape = {}, since = {}): z.ZodObject =>
    narrow(base, { _meta: anyObject.optional(), ...fields }, { _meta: NOVEMBER, ...since });
  const empty = result(sdk.ResultSchema);
  const changed = z.object({ _meta: anyObject.optional() }).optional();
  return {
    results: new Map(Object.entries({
      "initialize": result(sdk.InitializeResultSchema, { capabilities, serverInfo }),
      "server/discover": result(sdk.DiscoverResultSchema, { capabilities }),
      "ping": empty,
      "logging/setLevel": empty,
      "tools/list": result(sdk.ListToolsResultSchema, { tools: tool.array() }),
      "tools/call": result(sdk.CallToolResultSchema, toolOutput, { structuredContent: JUNE }),
      "resources/list": result(sdk.ListResourcesResultSchema, { resources: resource.array() }),
      "resources/templates/list": result(sdk.ListResourceTemplatesResultSchema, { resourceTemplates }),
      "resources/read": result(sdk.ReadResourceResultSchema, { contents: contents.array() }),
      "resources/subscribe": empty,
      "resources/unsubscribe": empty,
      "prompts/list": result(sdk.ListPromptsResultSchema, { prompts: prompt.array() }),
      "prompts/get": result(sdk.GetPromptResultSchema, { messages }),
      "completion/complete": result(sdk.CompleteResultSchema),
      "tasks/list": result(sdk.ListTasksResultSchema),
    })),
    notifications: new Map(Object.entries({
      "notifications/message": params(sdk.LoggingMessageNotificationParamsSchema, { data }),
      "notifications/progress": params(sdk.ProgressNotificationParamsSchema, {}, { message: MARCH }),
      "notifications/cancelled": params(sdk.CancelledNotificationParamsSchema),
      "notifications/resources/updated": params(sdk.ResourceUpdatedNotificationParamsSchema),
      "notifications/subscriptions/acknowledged": params(sdk.SubscriptionsAcknowledgedNotificationParamsSchema),
      "notifications/tools/list_changed": changed,
      "notifications/prompts/list_changed": changed,
      "notifications/resources/list_changed": changed,
    })),
  };
}

/** `text` is the path and what is wrong there. */
type Mismatch = { path: PropertyKey[]; text: string };

function describeIssue(issue: z.core.$ZodIssue, parentPath: PropertyKey[]): Mismatch[] {
  const path = [...parentPath, ...issue.path];
  // Of the alternatives in a union, the one with the fewest issues is probably the one that the server meant.
  const [closest] = issue.code === "invalid_union" ? issue.errors.toSorted((a, b) => a.length - b.length) : [];
  if (closest) return closest.flatMap((inner) => describeIssue(inner, path));
  const problem = issue.message.replace(/^Invalid (input:|option:|discriminator value\.) e/i, "e")
    .replace("received undefined", "and it is missing");
  return [{ path, text: `${path.join(".") || "(whole value)"}: ${problem}` }];
}

export function findMismatches(schema: z.ZodType, value: unknown): Mismatch[] {
  const issues = schema.safeParse(value, { jitless: true }).error?.issues ?? [];
  return issues.flatMap((issue) => describeIssue(issue, []));
}
