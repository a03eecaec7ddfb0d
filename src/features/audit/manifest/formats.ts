/** The two formats as JSON Schemas: the registry's `server.json` of 2025-12-11, and MCPB's `manifest.json` 0.1 to 0.4. */
import type { JsonObject } from "../../../base/json.ts";

const STRING = { type: "string" };
const BOOLEAN = { type: "boolean" };
const NUMBER = { type: "number" };

const listOf = (items: JsonObject): JsonObject => ({ type: "array", items });
const mapOf = (values: JsonObject): JsonObject => ({ type: "object", additionalProperties: values });
const oneOf = (...values: string[]): JsonObject => ({ enum: values });
const open = (properties: JsonObject, ...required: string[]): JsonObject => ({ type: "object", properties, required });
const closed = (properties: JsonObject, ...required: string[]): JsonObject => {
  return { ...open(properties, ...required), additionalProperties: false };
};
const whereType = (...types: string[]): JsonObject => open({ type: oneOf(...types) }, "type");

/** What each pattern asks for, in the words of a message. */
export const PATTERN_NAMES = new Map<string, string>();

function matching(pattern: RegExp, name: string): JsonObject {
  PATTERN_NAMES.set(pattern.source, name);
  return { type: "string", pattern: pattern.source };
}

const URL_TEXT = matching(/^[A-Za-z][A-Za-z0-9+.-]*:\S+$/, "a URL");
const STRINGS = listOf(STRING);
const SHORT_TEXT = { type: "string", minLength: 1, maxLength: 100 };

const EXACT_VERSION = {
  ...matching(/^(?!latest$|[\^~<>=]|.*(?:\|\|| - )|v?(?:\d+\.)*[xX*](?:\.|$))./, "one exact version"),
  maxLength: 255,
};

const INPUT = {
  description: STRING,
  format: oneOf("string", "number", "boolean", "filepath"),
  value: STRING,
  default: STRING,
  placeholder: STRING,
  choices: STRINGS,
  isRequired: BOOLEAN,
  isSecret: BOOLEAN,
};
const VARIABLES = mapOf(open(INPUT));
const NAMED_INPUTS = listOf(open({ ...INPUT, variables: VARIABLES, name: STRING }, "name"));

const ARGUMENT_FIELDS = { type: oneOf("positional", "named"), name: STRING, valueHint: STRING, isRepeated: BOOLEAN };
const ARGUMENTS = listOf({
  ...open({ ...INPUT, ...ARGUMENT_FIELDS, variables: VARIABLES }, "type"),
  allOf: [
    { if: whereType("named"), then: { required: ["name"] } },
    { if: { ...whereType("positional"), not: { required: ["value"] } }, then: { required: ["valueHint"] } },
  ],
});

const HTTP_TYPES = ["streamable-http", "sse"];
const ENDPOINT = { url: matching(/^(?:https?:\/\/|\{)\S+$/, "an HTTP URL"), headers: NAMED_INPUTS };

const PACKAGE = {
  ...open(
    {
      registryType: STRING,
      registryBaseUrl: URL_TEXT,
      identifier: STRING,
      version: EXACT_VERSION,
      fileSha256: matching(/^[a-f0-9]{64}$/, "a SHA-256 hash in lower case"),
      transport: {
        ...open({ type: oneOf("stdio", ...HTTP_TYPES) }, "type"),
        if: whereType(...HTTP_TYPES),
        then: open(ENDPOINT, "url"),
      },
      runtimeHint: STRING,
      runtimeArguments: ARGUMENTS,
      packageArguments: ARGUMENTS,
      environmentVariables: NAMED_INPUTS,
    },
    "registryType",
    "identifier",
    "transport",
  ),
  if: open({ registryType: oneOf("mcpb") }, "registryType"),
  then: { required: ["fileSha256"] },
};

const REGISTRY_ICON = open({
  src: { ...matching(/^https:\/\/\S+$/, "an HTTPS URL"), maxLength: 255 },
  mimeType: oneOf("image/png", "image/jpeg", "image/jpg", "image/svg+xml", "image/webp"),
  sizes: listOf(matching(/^(?:\d+x\d+|any)$/, "a size such as 48x48, or any")),
  theme: oneOf("light", "dark"),
}, "src");

export const SERVER_JSON = open(
  {
    $schema: URL_TEXT,
    name: { ...matching(/^[A-Za-z0-9.-]+\/[\w.-]+$/, "a name such as io.github.user/weather"), maxLength: 200 },
    title: SHORT_TEXT,
    description: SHORT_TEXT,
    version: EXACT_VERSION,
    websiteUrl: URL_TEXT,
    repository: open({ url: URL_TEXT, source: STRING, id: STRING, subfolder: STRING }, "url", "source"),
    icons: listOf(REGISTRY_ICON),
    packages: listOf(PACKAGE),
    remotes: listOf(open({ ...ENDPOINT, type: oneOf(...HTTP_TYPES), variables: VARIABLES }, "type", "url")),
    _meta: open({ "io.modelcontextprotocol.registry/publisher-provided": open({}) }),
  },
  "name",
  "description",
  "version",
);

const MCPB_VERSIONS = ["0.1", "0.2", "0.3", "0.4"];
const LAUNCH = { command: STRING, args: STRINGS, env: mapOf(STRING) };

const USER_OPTION = closed(
  {
    type: oneOf("string", "number", "boolean", "directory", "file"),
    title: STRING,
    description: STRING,
    default: { type: ["string", "number", "boolean", "array"], items: STRING },
    required: BOOLEAN,
    multiple: BOOLEAN,
    sensitive: BOOLEAN,
    min: NUMBER,
    max: NUMBER,
  },
  "type",
  "title",
  "description",
);

const MCPB_FIELDS = {
  $schema: STRING,
  manifest_version: oneOf(...MCPB_VERSIONS),
  dxt_version: oneOf(...MCPB_VERSIONS),
  name: STRING,
  display_name: STRING,
  version: STRING,
  description: STRING,
  long_description: STRING,
  author: closed({ name: STRING, email: matching(/^[^\s@]+@[^\s@]+$/, "an email address"), url: URL_TEXT }, "name"),
  repository: closed({ type: STRING, url: URL_TEXT }, "type", "url"),
  homepage: URL_TEXT,
  documentation: URL_TEXT,
  support: URL_TEXT,
  icon: STRING,
  screenshots: STRINGS,
  keywords: STRINGS,
  license: STRING,
  tools: listOf(closed({ name: STRING, description: STRING }, "name")),
  tools_generated: BOOLEAN,
  prompts: listOf(closed({ name: STRING, description: STRING, arguments: STRINGS, text: STRING }, "name", "text")),
  prompts_generated: BOOLEAN,
  // Any other key is a client's name, with the versions of it that work.
  compatibility: {
    ...open({
      platforms: listOf(oneOf("darwin", "win32", "linux")),
      runtimes: closed({ python: STRING, node: STRING }),
    }),
    additionalProperties: STRING,
  },
  user_config: mapOf(USER_OPTION),
};

const MCPB_FIELDS_FROM_0_3 = {
  icons: listOf(
    closed({ src: STRING, size: matching(/^\d+x\d+$/, "a size such as 16x16"), theme: STRING }, "src", "size"),
  ),
  localization: closed(
    {
      resources: matching(/\$\{locale\}/, "a path with ${locale} in it"),
      default_locale: matching(/^[A-Za-z0-9]{2,8}(?:-[A-Za-z0-9]{1,8})*$/, "a language tag such as en-US"),
    },
    "resources",
    "default_locale",
  ),
  _meta: mapOf(open({})),
};

/** The schema for the version that a manifest declares, or else for the newest. */
export function mcpbSchema(manifest: JsonObject): JsonObject {
  const declared = manifest.manifest_version ?? manifest.dxt_version;
  const version = MCPB_VERSIONS.find((each) => each === declared) ?? MCPB_VERSIONS.at(-1)!;
  const server = {
    ...closed(
      {
        type: oneOf("python", "node", "binary", ...version >= "0.4" ? ["uv"] : []),
        entry_point: STRING,
        mcp_config: closed({ ...LAUNCH, platform_overrides: mapOf(closed(LAUNCH)) }, "command"),
      },
      "type",
      "entry_point",
    ),
    // The host knows how to start a uv project.
    if: whereType("uv"),
    else: { required: ["mcp_config"] },
  };
  const fields: JsonObject = { ...MCPB_FIELDS, server };
  if (version >= "0.2") fields.privacy_policies = listOf(URL_TEXT);
  if (version >= "0.3") Object.assign(fields, MCPB_FIELDS_FROM_0_3);
  const versionKey = manifest.dxt_version === undefined ? "manifest_version" : "dxt_version";
  return closed(fields, versionKey, "name", "version", "description", "author", "server");
}
