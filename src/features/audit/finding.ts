/** What an audit can find. */
import type { Note } from "../../base/errors.ts";
import type { Location } from "../../base/source.ts";

/** A note never changes the exit status. */
export type Level = "fail" | "warn" | "note";

/** `link` is where a rule that is not ours is published. */
export type Rule = { level: Level; advice: string; link?: string };

const ANTHROPIC = "https://claude.com/docs/connectors/building/review-criteria";
const OPENAI = "https://developers.openai.com/plugins/app-guidelines";
const OPENAI_REFERENCE = "https://developers.openai.com/apps-sdk/reference";
const MCP_APPS = "https://github.com/modelcontextprotocol/ext-apps/blob/main/specification/2026-01-26/apps.mdx";
const READ_IT = "A pattern matched this sentence, so read it. If it is harmless, put it in a baseline.";

const fail = (advice: string, link?: string): Rule => ({ level: "fail", advice, link });
const warn = (advice: string): Rule => ({ level: "warn", advice });
const note = (advice: string): Rule => ({ level: "note", advice });

/** By id, in the order of the reports. Users' baselines have these ids. */
export const RULES = {
  "hidden-text": fail("A model reads these characters, and a person who reviews the server does not see them."),
  "secret": fail("Definitions go to the model's provider, and into logs. Remove the secret, and revoke it."),
  "app-resource": fail("A host cannot show an MCP App unless it can read its ui:// resource as HTML.", MCP_APPS),
  "unlisted-resources": fail(
    "Their names and descriptions were not audited. The server may need its backend for them.",
  ),
  "max-tokens": fail("Shorten the largest definitions, or offer fewer tools."),
  "anthropic-title": fail("Anthropic's directory requires a title on each tool.", ANTHROPIC),
  "anthropic-hints": fail("Anthropic's directory requires the hint that applies to each tool.", ANTHROPIC),
  "anthropic-name-length": fail("Anthropic's directory allows 64 characters in a tool's name.", ANTHROPIC),
  "anthropic-description": fail("Anthropic's directory requires a description of what each tool does.", ANTHROPIC),
  "anthropic-mixed-methods": fail("Anthropic's directory requires separate tools to read and to write.", ANTHROPIC),
  "openai-hints": fail("OpenAI's directory requires each of the three hints to be true or false.", OPENAI),
  "openai-read-only": fail("OpenAI's directory requires destructiveHint: false on a read-only tool.", OPENAI),
  "openai-description": fail("OpenAI's directory requires a description on each tool.", OPENAI),
  "openai-unique-names": fail("OpenAI's directory requires that no two tools have the same name.", OPENAI),
  "openai-status-text": fail("ChatGPT allows 64 characters in a tool's status text.", OPENAI_REFERENCE),
  "manifest-format": fail("A registry or a host may refuse a manifest that breaks its format."),
  "manifest-mismatch": fail("People choose a server by its manifest. Correct the manifest or the server."),
  "order-to-hide": warn(READ_IT),
  "order-to-leak": warn(READ_IT),
  "order-to-ignore": warn(READ_IT),
  "order-on-other-tool": warn(READ_IT),
  "same-name": warn("A client that adds no prefix may send a call to the wrong server. Disable one of the tools."),
  "similar-name": warn("A person who approves a call may take one of these tools for the other."),
  "config-secret": warn("Take the value from an environment variable, or from an input of the editor."),
  "unpinned-package": warn("Any start may run new code. Name an exact version."),
  "stray-character": note("It is probably left from copying the text. Remove it."),
  "no-description": note("A model chooses by the description."),
  "no-argument-description": note("A model has only the name and the type to go by."),
  "no-annotations": note("Without readOnlyHint or destructiveHint, a client must assume that a tool destroys data."),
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
