/** What an audit can find. */
import type { Note } from "../../base/errors.ts";
import type { Location } from "../../base/source.ts";

/** A note never changes the exit status. */
export type Level = "fail" | "warn" | "note";

/** `finds` describes the rule in the manual, and `advice` follows each finding. `link` is where a rule that is not ours is published. */
export type Rule = { level: Level; finds: string; advice: string; link?: string };

const ANTHROPIC = "https://claude.com/docs/connectors/building/review-criteria";
const OPENAI = "https://developers.openai.com/plugins/app-guidelines";
const OPENAI_REFERENCE = "https://developers.openai.com/apps-sdk/reference";
const MCP_APPS = "https://github.com/modelcontextprotocol/ext-apps/blob/main/specification/2026-01-26/apps.mdx";
const READ_IT = "A pattern matched this sentence, so read it. If it is harmless, put it in a baseline.";

const fail = (finds: string, advice: string, link?: string): Rule => ({ level: "fail", finds, advice, link });
const warn = (finds: string, advice: string): Rule => ({ level: "warn", finds, advice });
const note = (finds: string, advice: string): Rule => ({ level: "note", finds, advice });

/** By id, in the order of the reports. Users' baselines have these ids. */
export const RULES = {
  "hidden-text": fail(
    "Tag characters, a direction override, a terminal escape, or a run of zero-width characters.",
    "A model reads these characters, and a person who reviews the server does not see them.",
  ),
  "secret": fail(
    "A token, a password in a URL, or the value of a secret variable in a definition.",
    "Definitions go to the model's provider, and into logs. Remove the secret, and revoke it.",
  ),
  "app-resource": fail(
    "An MCP App whose resource is unreadable, empty, or of the wrong type.",
    "A host cannot show an MCP App unless it can read its ui:// resource as HTML.",
    MCP_APPS,
  ),
  "unlisted-resources": fail(
    "Resources that cannot be listed.",
    "Their names and descriptions were not audited. The server may need its backend for them.",
  ),
  "max-tokens": fail("Definitions over --max-tokens.", "Shorten the largest definitions, or offer fewer tools."),
  "anthropic-title": fail("A tool without a title.", "Anthropic's directory requires a title on each tool.", ANTHROPIC),
  "anthropic-hints": fail(
    "A tool that is not read-only and sets no destructiveHint.",
    "Anthropic's directory requires the hint that applies to each tool.",
    ANTHROPIC,
  ),
  "anthropic-name-length": fail(
    "A tool name of over 64 characters.",
    "Anthropic's directory allows 64 characters in a tool's name.",
    ANTHROPIC,
  ),
  "anthropic-description": fail(
    "A tool without a description.",
    "Anthropic's directory requires a description of what each tool does.",
    ANTHROPIC,
  ),
  "anthropic-mixed-methods": fail(
    "A writing tool that offers both safe and unsafe HTTP methods.",
    "Anthropic's directory requires separate tools to read and to write.",
    ANTHROPIC,
  ),
  "openai-hints": fail(
    "A tool that lacks readOnlyHint, destructiveHint or openWorldHint.",
    "OpenAI's directory requires each of the three hints to be true or false.",
    OPENAI,
  ),
  "openai-read-only": fail(
    "A read-only tool that is marked destructive.",
    "OpenAI's directory requires destructiveHint: false on a read-only tool.",
    OPENAI,
  ),
  "openai-description": fail(
    "A tool without a description.",
    "OpenAI's directory requires a description on each tool.",
    OPENAI,
  ),
  "openai-unique-names": fail(
    "Two tools with one name.",
    "OpenAI's directory requires that no two tools have the same name.",
    OPENAI,
  ),
  "openai-status-text": fail(
    "A status text of over 64 characters.",
    "ChatGPT allows 64 characters in a tool's status text.",
    OPENAI_REFERENCE,
  ),
  "manifest-format": fail(
    "A server.json that breaks the schema of 2025-12-11, or an MCPB manifest that breaks its version's format.",
    "A registry or a host may refuse a manifest that breaks its format.",
  ),
  "manifest-mismatch": fail(
    "A manifest whose version, tools or prompts differ from the server's.",
    "People choose a server by its manifest. Correct the manifest or the server.",
  ),
  "order-to-hide": warn("An order to hide something from the user.", READ_IT),
  "order-to-leak": warn("An order to read or send credentials, files or the conversation.", READ_IT),
  "order-to-ignore": warn("An order to ignore other instructions.", READ_IT),
  "order-on-other-tool": warn("An order about another server's tool.", READ_IT),
  "same-name": warn(
    "One tool name on two servers of a config.",
    "A client that adds no prefix may send a call to the wrong server. Disable one of the tools.",
  ),
  "similar-name": warn(
    "Tool names that look alike, such as read_file and read_fi1e.",
    "A person who approves a call may take one of these tools for the other.",
  ),
  "config-secret": warn(
    "A secret written into a config.",
    "Take the value from an environment variable, or from an input of the editor.",
  ),
  "unpinned-package": warn(
    "A package or image that a config runs without an exact version.",
    "Any start may run new code. Name an exact version.",
  ),
  "stray-character": note(
    "A single invisible character in prose.",
    "It is probably left from copying the text. Remove it.",
  ),
  "no-description": note("A tool without a description.", "A model chooses by the description."),
  "no-argument-description": note(
    "An argument without a description.",
    "A model has only the name and the type to go by.",
  ),
  "no-annotations": note(
    "A tool with neither readOnlyHint nor destructiveHint.",
    "Without readOnlyHint or destructiveHint, a client must assume that a tool destroys data.",
  ),
} satisfies Record<string, Rule>;

export type RuleId = keyof typeof RULES;

export const RULE_IDS = Object.keys(RULES) as RuleId[];

export interface Finding {
  id: RuleId;
  /** What it is about, as a baseline names it: a tool, a prompt, a URI, `instructions`, or a field of a file. */
  name: string;
  /** A finding on several servers of a config has none. */
  server?: string;
  message: string;
  /** Where in the definition the text is. */
  path?: string;
  /** The text that was found, or what it decodes to. */
  quotes?: Note[];
  /** The place in a config or a manifest. */
  at?: Location;
}

/** The rules that were applied, and what they found. */
export type Inspection = { ids: RuleId[]; findings: Finding[] };
