/** Reads the `ui://` resource of each MCP App, as a host does before it shows one. */
import { EXIT, failuresOf } from "../../../base/errors.ts";
import { type Json, objectOrEmpty, objectsIn, textOf } from "../../../base/json.ts";
import { APP_TYPE } from "../../../mcp/client/client_profile.ts";
import type { Reply, Session } from "../../../mcp/protocol/types.ts";
import { type Definition, type Definitions, hasText } from "../definitions.ts";
import type { Finding, Inspection } from "../finding.ts";

/** ChatGPT's own form of an app, from before the extension. */
const CHATGPT_TYPE = "text/html+skybridge";

/** `subject` starts a message on it. */
type App = { name: string; subject: string; uri: Json; types: string[] };

const plainType = (type: Json | undefined): string => textOf(type ?? null).replace(/[\s"]/g, "").toLowerCase();

function appsOfTool({ name, label, fields }: Definition): App[] {
  const meta = objectOrEmpty(fields._meta);
  const app = (uri: Json | undefined, types: string[]): App[] =>
    uri === undefined || uri === null
      ? []
      : [{ name, subject: `${label} has the app ${textOf(uri)}, which`, uri, types }];
  const standard = app(objectOrEmpty(meta.ui).resourceUri ?? meta["ui/resourceUri"], [APP_TYPE]);
  return standard.length > 0 ? standard : app(meta["openai/outputTemplate"], [APP_TYPE, CHATGPT_TYPE]);
}

function problemOfReply({ result, error }: Reply, { uri, types }: App): string | undefined {
  if (error) return `cannot be read: ${error.message} (${error.code})`;
  const contents = objectsIn(result?.contents);
  const content = contents.find((each) => each.uri === uri) ?? contents.at(0);
  if (!content || !(hasText(content.text) || hasText(content.blob))) return "has no content";
  if (types.includes(plainType(content.mimeType))) return undefined;
  return `has ${content.mimeType ? `the type ${textOf(content.mimeType)}` : "no type"}, and must have ${APP_TYPE}`;
}

export async function inspectApps(
  definitions: Definitions,
  session: Session,
  signal: AbortSignal,
): Promise<Inspection> {
  const ofTools = definitions.tools.flatMap(appsOfTool);
  const used = new Set(ofTools.map(({ uri }) => uri));
  const listed = definitions.resources
    .filter(({ name, fields }) => plainType(fields.mimeType) === APP_TYPE && !used.has(name))
    .map(({ name, label }): App => ({ name, subject: label, uri: name, types: [APP_TYPE] }));
  const replies = new Map<string, Promise<Reply>>();

  async function problemOf(app: App): Promise<string | undefined> {
    const { uri } = app;
    if (typeof uri !== "string" || !uri.startsWith("ui://")) return "is not a ui:// resource";
    if (!replies.has(uri)) replies.set(uri, session.request("resources/read", { uri }, { signal }));
    try {
      return problemOfReply(await replies.get(uri)!, app);
    } catch (error) {
      const [failure] = failuresOf(error);
      if (failure.exit !== EXIT.failed) throw error;
      return `cannot be read: ${failure.message}`;
    }
  }

  const apps = [...ofTools, ...listed];
  const findings: Finding[] = [];
  for (const app of apps) {
    const problem = await problemOf(app);
    if (problem) findings.push({ id: "app-resource", name: app.name, message: `${app.subject} ${problem}` });
  }
  return { ids: apps.length > 0 ? ["app-resource"] : [], findings };
}
