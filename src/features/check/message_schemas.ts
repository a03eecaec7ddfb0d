/**
 * What each revision's published schema allows, expressed through the official SDK's types. Those take every revision
 * at once and forgive some faults, so here each loses the fields of later revisions, and its forgiveness.
 */
import * as sdk from "@modelcontextprotocol/core";
import { z } from "zod";
import { META } from "../../mcp/protocol/messages.ts";
import type { Revision } from "../../mcp/protocol/types.ts";

const [MARCH, JUNE, NOVEMBER, STATELESS] = ["2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"] as const;

/** A revision's schemas: of the result of each method, and of the params of each notification. */
export interface MessageSchemas {
  results: Map<string, z.ZodType>;
  notifications: Map<string, z.ZodType>;
}

/** The schemas of a revision. `resultType` and the caching hints are left to their own checks. */
export function messageSchemas(revision: Revision): MessageSchemas {
  const stateless = revision >= STATELESS;
  const anyObject = z.looseObject({});

  /** An SDK type with some fields replaced, and without those that `since` dates after this revision. */
  function type(base: z.ZodObject, fields: z.ZodRawShape, since: Record<string, Revision> = {}): z.ZodObject {
    const all = Object.entries({ ...base.shape, ...fields });
    return z.object(Object.fromEntries(all.filter(([key]) => revision >= (since[key] ?? revision))));
  }

  const size = z.number().refine(Number.isInteger, "expected an integer").optional();
  const annotations = type(sdk.AnnotationsSchema, { lastModified: z.string().optional() }, { lastModified: JUNE })
    .optional();
  const named = { title: JUNE, icons: NOVEMBER, _meta: JUNE } as const;
  const serverInfo = type(sdk.ImplementationSchema, {}, { ...named, description: NOVEMBER, websiteUrl: NOVEMBER });
  const capabilities = type(sdk.ServerCapabilitiesSchema, stateless ? { tasks: z.unknown().optional() } : {}, {
    completions: MARCH,
    tasks: NOVEMBER,
    extensions: STATELESS,
  });
  const resource = type(sdk.ResourceSchema, { annotations, size }, named);
  const contents = z.union([
    type(sdk.TextResourceContentsSchema, {}, named),
    type(sdk.BlobResourceContentsSchema, {}, named),
  ]);
  const content = z.discriminatedUnion("type", [
    type(sdk.TextContentSchema, { annotations }, named),
    type(sdk.ImageContentSchema, { annotations }, named),
    type(sdk.EmbeddedResourceSchema, { annotations, resource: contents }, named),
    ...revision >= MARCH ? [type(sdk.AudioContentSchema, { annotations }, named)] : [],
    ...revision >= JUNE ? [type(sdk.ResourceLinkSchema, resource.shape, named)] : [],
  ]);
  const dialect = z.object(revision >= NOVEMBER ? { $schema: z.string().optional() } : {});
  const objectSchema = dialect.extend({
    type: z.literal("object"),
    ...!stateless &&
      { properties: z.record(z.string(), anyObject).optional(), required: z.string().array().optional() },
  });
  const tool = type(sdk.ToolSchema, {
    inputSchema: objectSchema,
    outputSchema: (stateless ? dialect : objectSchema).optional(),
    ...stateless && { execution: z.unknown().optional() },
  }, { ...named, annotations: MARCH, outputSchema: JUNE, execution: NOVEMBER });
  const argument = type(sdk.PromptArgumentSchema, { title: z.string().optional() }, named);
  const prompt = type(sdk.PromptSchema, { arguments: argument.array().optional() }, named);
  const template = type(sdk.ResourceTemplateSchema, { annotations }, named);

  const _meta = z.object(stateless ? { [META + "serverInfo"]: serverInfo.optional() } : {}).optional();
  const result = (base: z.ZodObject, fields: z.ZodRawShape = {}, since = {}): z.ZodObject =>
    type(base, { _meta, ...fields }, since);
  const params = (base: z.ZodObject, fields: z.ZodRawShape = {}, since = {}): z.ZodObject =>
    type(base, { _meta: anyObject.optional(), ...fields }, { _meta: NOVEMBER, ...since });
  const empty = result(sdk.ResultSchema), changed = z.object({ _meta: anyObject.optional() }).optional();
  return {
    results: new Map(Object.entries({
      "initialize": result(sdk.InitializeResultSchema, { capabilities, serverInfo }),
      "server/discover": result(sdk.DiscoverResultSchema, { capabilities }),
      "ping": empty,
      "logging/setLevel": empty,
      "tools/list": result(sdk.ListToolsResultSchema, { tools: tool.array() }),
      "tools/call": result(sdk.CallToolResultSchema, {
        content: content.array(),
        structuredContent: (stateless ? z.unknown() : anyObject).optional(),
      }, { structuredContent: JUNE }),
      "resources/list": result(sdk.ListResourcesResultSchema, { resources: resource.array() }),
      "resources/templates/list": result(sdk.ListResourceTemplatesResultSchema, {
        resourceTemplates: template.array(),
      }),
      "resources/read": result(sdk.ReadResourceResultSchema, { contents: contents.array() }),
      "resources/subscribe": empty,
      "resources/unsubscribe": empty,
      "prompts/list": result(sdk.ListPromptsResultSchema, { prompts: prompt.array() }),
      "prompts/get": result(sdk.GetPromptResultSchema, {
        messages: type(sdk.PromptMessageSchema, { content }).array(),
      }),
      "completion/complete": result(sdk.CompleteResultSchema),
      "tasks/list": result(sdk.ListTasksResultSchema),
    })),
    notifications: new Map(Object.entries({
      "notifications/message": params(sdk.LoggingMessageNotificationParamsSchema, {
        data: z.custom((data) => data !== undefined, "is missing"),
      }),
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

/** Each way in which a value breaks a schema, as `path: fault`. Of a union, the nearest alternative speaks. */
export function violations(schema: z.ZodType, value: unknown): string[] {
  const lines = (issues: readonly z.core.$ZodIssue[], outer: PropertyKey[]): string[] =>
    issues.flatMap((issue) => {
      const path = [...outer, ...issue.path];
      const [nearest] = issue.code === "invalid_union" ? issue.errors.toSorted((a, b) => a.length - b.length) : [];
      const text = issue.message.replace(/^Invalid (input:|option:|discriminator value\.) e/i, "e").replace(
        "received undefined",
        "and it is missing",
      );
      return nearest ? lines(nearest, path) : [`${path.join(".") || "(whole value)"}: ${text}`];
    });
  return lines(schema.safeParse(value, { jitless: true }).error?.issues ?? [], []);
}
