/** The rules that look at one tool at a time: those of the directories, and advice. */
import { isObject, type Json, objectOrEmpty } from "../../../base/json.ts";
import { subschemas } from "../../../schema/subschemas.ts";
import { argumentsOf, type Definition, type Definitions, hasText } from "../definitions.ts";
import type { Finding, Inspection, RuleId } from "../finding.ts";

/** Says what is wrong with a tool, as the rest of a sentence about it. `isRepeat` says that an earlier tool has its name. */
type ToolRule = (tool: Definition, isRepeat: boolean) => string | false;
type ToolRules = Partial<Record<RuleId, ToolRule>>;

export type Profile = "anthropic" | "openai";

const MAX_NAME_LENGTH = 64;
const MAX_STATUS_LENGTH = 64;
const OPENAI_HINTS = ["readOnlyHint", "destructiveHint", "openWorldHint"];
const STATUS_KEYS = ["openai/toolInvocation/invoking", "openai/toolInvocation/invoked"];

const annotationsOf = ({ fields }: Definition) => objectOrEmpty(fields.annotations);
const lengthOf = (text: Json | undefined): number => typeof text === "string" ? [...text].length : 0;
const lacksDescription: ToolRule = ({ fields }) => !hasText(fields.description) && "has no description";

/** Whether an argument chooses the HTTP method of the tool's own request, among methods that read and that write. */
function mixesMethods(tool: Definition): boolean {
  return Object.entries(argumentsOf(tool)).some(([name, schema]) => {
    if (!/^(?:http[-_]?|request[-_]?)?(?:method|verb)$/i.test(name)) return false;
    const choices = subschemas(schema).flatMap(([, each]) =>
      Array.isArray(each.enum) ? each.enum : [each.const ?? null]
    );
    const allows = (methods: RegExp): boolean => choices.some((each) => typeof each === "string" && methods.test(each));
    // Lower case `get` and `delete` are as likely to be the tool's own actions.
    return allows(/^(?:get|head|options)$/i) && (allows(/^(?:post|put|patch)$/i) || allows(/^DELETE$/));
  });
}

const PROFILES: Record<Profile, ToolRules> = {
  anthropic: {
    "anthropic-title": (tool) => !hasText(tool.fields.title) && !hasText(annotationsOf(tool).title) && "has no title",
    "anthropic-hints": (tool) => {
      const { readOnlyHint, destructiveHint } = annotationsOf(tool);
      const hasHint = readOnlyHint === true || typeof destructiveHint === "boolean";
      return !hasHint && "has neither readOnlyHint: true nor a destructiveHint";
    },
    "anthropic-name-length": ({ name }) =>
      lengthOf(name) > MAX_NAME_LENGTH && `has a name of ${lengthOf(name)} characters`,
    "anthropic-description": lacksDescription,
    "anthropic-mixed-methods": (tool) =>
      annotationsOf(tool).readOnlyHint !== true && mixesMethods(tool) && "takes both safe and unsafe HTTP methods",
  },
  openai: {
    "openai-hints": (tool) => {
      const missing = OPENAI_HINTS.filter((hint) => typeof annotationsOf(tool)[hint] !== "boolean");
      return missing.length > 0 && `does not set ${missing.join(", ")}`;
    },
    "openai-read-only": (tool) => {
      const { readOnlyHint, destructiveHint } = annotationsOf(tool);
      return readOnlyHint === true && destructiveHint === true && "is marked both read-only and destructive";
    },
    "openai-description": lacksDescription,
    "openai-unique-names": (_tool, isRepeat) => isRepeat && "is listed more than once",
    "openai-status-text": ({ fields }) => {
      const long = STATUS_KEYS.filter((key) => lengthOf(objectOrEmpty(fields._meta)[key]) > MAX_STATUS_LENGTH);
      return long.length > 0 && `has more than ${MAX_STATUS_LENGTH} characters in ${long.join(" and ")}`;
    },
  },
};

/** A description may be on a branch of the schema, or where a reference leads. */
function isDescribed(schema: Json | undefined): boolean {
  if (isObject(schema) && hasText(schema.description)) return true;
  return subschemas(schema).some(([, each]) => hasText(each.description) || each.$ref !== undefined);
}

const ADVICE: ToolRules = {
  "no-description": lacksDescription,
  "no-argument-description": (tool) => {
    const bare = Object.entries(argumentsOf(tool)).filter(([, schema]) => !isDescribed(schema));
    return bare.length > 0 && `has no description for ${bare.map(([name]) => name).join(", ")}`;
  },
  "no-annotations": (tool) => {
    const { readOnlyHint, destructiveHint } = annotationsOf(tool);
    return readOnlyHint === undefined && destructiveHint === undefined && "does not say whether it changes anything";
  },
};

export function inspectTools({ tools }: Definitions, profiles: readonly Profile[]): Inspection {
  const tables = [...new Set(profiles)].map((profile) => PROFILES[profile]).concat(ADVICE);
  const rules = tables.flatMap((table) => Object.entries(table) as [RuleId, ToolRule][]);
  const findings: Finding[] = [];
  const seen = new Set<string>();
  for (const tool of tools) {
    for (const [id, rule] of rules) {
      const problem = rule(tool, seen.has(tool.name));
      if (problem) findings.push({ id, name: tool.name, message: `${tool.label} ${problem}` });
    }
    seen.add(tool.name);
  }
  return { ids: tools.length > 0 ? rules.map(([id]) => id) : [], findings };
}
