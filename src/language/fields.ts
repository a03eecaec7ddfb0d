/** The one description of a rondo's fields. The parser, its did-you-mean and the editor schema all read it. */

/** What a field's value may be. `text` takes any scalar as spelt; `step` is a step, whose fields are {@link STEP}. */
export type Shape =
  | "text"
  | "boolean"
  | "duration"
  | "integer"
  | "count"
  | "any"
  | "step"
  | { choice: readonly string[] }
  | { list: Shape }
  | { map: Shape }
  | { fields: Fields }
  | { either: readonly Shape[] };

/** One field. */
export interface Field {
  shape: Shape;
  doc: string;
  /** Other spellings of its name. */
  aliases?: readonly string[];
  required?: boolean;
  /** Leaving it empty would check less than was meant, so that is an error. Any other empty field is as if absent. */
  filled?: boolean;
  /** The actions that can use it, for a step's field. The default is all. */
  on?: readonly Action[];
}

/** Fields by name. Beside them, any key that starts with `x-` is ignored. */
export type Fields = Readonly<Record<string, Field>>;

/** The actions that have an output. */
export const CALLS = [
  ...["tool", "resource", "list_resources", "list", "prompt", "complete", "request", "discover", "run"] as const,
] as const;

/** Every action. A step has exactly one; `always` may stand for `block`. */
export const ACTIONS = [...CALLS, "set", "assert", "sleep", "motif", "block"] as const;

/** An action's name. */
export type Action = typeof ACTIONS[number];

/** The types of a rondo's params. */
export const PARAM_TYPES = ["string", "number", "integer", "boolean", "array", "object"] as const;

const oneOrMany = (shape: Shape): Shape => ({ either: [shape, { list: shape }] });
const filled = (shape: Shape, doc: string): Field => ({ shape, doc, filled: true });
const needed = (shape: Shape, doc: string): Field => ({ shape, doc, filled: true, required: true });
const optional = (shape: Shape, doc: string): Field => ({ shape, doc });

const PROGRAM: Fields = {
  command: optional("text", "The program to start."),
  args: optional({ list: "text" }, "Its arguments."),
  env: optional({ map: "text" }, "Variables that go over the caller's environment."),
  cwd: optional("text", "Its folder, relative to the rondo. The default is the caller's."),
};

const AUTH: Fields = {
  client_id: optional("text", "The OAuth client's id."),
  client_secret: optional("text", "The client's secret."),
  private_key: optional("text", "A PEM private key, in place of the secret."),
  algorithm: optional("text", "The private key's signing algorithm, such as ES256."),
  client_metadata_url: optional("text", "The URL of a client ID metadata document."),
  scope: optional("text", "The scopes to ask for, split by spaces."),
  issuer: optional("text", "The only authorization server that may receive the credentials."),
  interactive: optional("boolean", "Log in through a browser where the server asks for it."),
};

const SERVER: Shape = {
  either: ["text", {
    fields: {
      ...PROGRAM,
      url: optional("text", "The address of an HTTP server."),
      headers: optional({ map: "text" }, "Headers for every request."),
      transport: optional("text", "sse for the 2024 HTTP+SSE transport; else http or stdio."),
      auth: optional({ fields: AUTH }, "OAuth credentials."),
      start: optional(
        { fields: { ...PROGRAM, command: needed("text", PROGRAM.command.doc) } },
        "Starts the HTTP server.",
      ),
      protocol: optional("text", "Pins one protocol revision, such as 2025-11-25."),
      startup_timeout: optional("text", "How long it may take to start (60s)."),
    },
  }],
};

const EXPECT: Fields = {
  contains: filled(oneOrMany("text"), "The output has this text, or each of these."),
  not_contains: filled(oneOrMany("text"), "The output lacks this text, or each of these."),
  matches: filled("text", "This RE2 pattern is found in the output."),
  not_matches: filled("text", "This RE2 pattern is not found in the output."),
  equals: filled("any", "The output is this, after trimming. A map or list compares as JSON."),
  json: filled("any", "The output has these values. An object may have more keys."),
  is_error: filled("boolean", "The tool's isError is this."),
  error: filled({
    either: ["boolean", {
      fields: {
        code: filled(oneOrMany("integer"), "The error's code, or a list of codes."),
        contains: filled(oneOrMany("text"), "The error's message has this text."),
      },
    }],
  }, "The reply is a JSON-RPC error."),
  rule: filled(oneOrMany("text"), "This CEL expression, or each of these, is true."),
  message: optional("text", "What to say where a rule is false."),
  max_duration: filled("duration", "The last attempt took no longer."),
  no_secrets: filled("boolean", "No secret, and nothing shaped like one, came with the reply."),
  output_schema: filled("boolean", "The structured content fits the tool's outputSchema. On by default."),
};

const RESPOND: Fields = {
  elicitation: filled(
    oneOrMany({
      fields: {
        action: optional({ choice: ["accept", "decline", "cancel"] }, "The user's choice (accept)."),
        content: optional({ map: "any" }, "The values of the form."),
      },
    }),
    "The answer to an elicitation. A list answers several in turn.",
  ),
  sampling: filled(
    oneOrMany({
      fields: {
        text: needed("text", "The model's reply."),
        model: optional("text", "The model's name."),
        stop_reason: optional("any", 'Why the model stopped (endTurn). "" gives no reason.'),
      },
    }),
    "The answer to a sampling request. A list answers several in turn.",
  ),
  roots: optional(
    oneOrMany({
      either: ["text", { fields: { uri: needed("text", "Its URI."), name: optional("text", "Its name.") } }],
    }),
    "The roots to give.",
  ),
};

const DEFAULTS: Fields = {
  timeout: optional("duration", "For the whole step, retries included. Without it each attempt has 60s."),
  expect: filled({ fields: EXPECT }, "Checks that must all hold."),
  snapshot: optional({
    either: ["boolean", {
      fields: {
        ignore: optional(oneOrMany("text"), "Paths to leave out of the comparison."),
        mask: optional(oneOrMany("text"), "RE2 patterns to leave out of the comparison."),
      },
    }],
  }, "false leaves the call out of --snapshot."),
  respond: optional({ fields: RESPOND }, "Answers to the server's questions."),
};

const CALL_FIELDS: Fields = {
  ...DEFAULTS,
  retry: optional({
    fields: {
      retries: optional("count", "How many more attempts (3 with until, else 0)."),
      delay: optional("duration", "The wait between attempts (5s)."),
      until: filled("text", "CEL over the whole output: try until it is true."),
    },
  }, "Tries again after an error, or until a condition holds."),
  grab: filled("text", "A GJSON path into the output. echo and expect then see that value."),
  capture: filled("text", "An RE2 pattern whose first group becomes the value."),
  result: optional({ list: { map: "any" } }, "The baseline for --snapshot."),
  allow_destructive: optional("boolean", "Runs under --safe too."),
};

/** A step's fields. */
export const STEP: Fields = {
  tool: filled("text", "Calls this tool."),
  resource: filled("text", "Reads the resource at this URI."),
  list_resources: optional("any", "Lists the URIs of all resources."),
  list: filled({ choice: ["tools", "prompts", "resources", "resource_templates"] }, "Lists these definitions."),
  prompt: filled("text", "Gets this prompt."),
  complete: filled({
    fields: {
      prompt: optional("text", "The prompt whose argument to complete."),
      resource: optional("text", "The resource template whose argument to complete."),
      argument: needed("text", "The argument's name."),
      value: optional("text", "What was typed so far."),
      context: optional({ map: "text" }, "The other arguments."),
    },
  }, "Asks for completions."),
  request: filled("text", "Sends any request, with args as its params."),
  discover: filled("boolean", "Gives what the server said of itself."),
  run: filled({ list: "text" }, "Runs a local program, never through a shell."),
  set: filled({ map: "text" }, "Sets variables to the values of CEL expressions."),
  assert: filled("text", "Fails unless this CEL expression is true."),
  sleep: filled("duration", "Waits."),
  motif: filled("text", "Runs the steps of this file."),
  block: filled({ list: "step" }, "Steps that stop at their first failure."),
  rescue: { ...optional({ list: "step" }, "Steps for when the block fails."), on: ["block"] },
  always: { ...optional({ list: "step" }, "Steps that run in any case."), on: ["block"] },
  args: { ...optional({ map: "any" }, "The arguments."), on: ["tool", "prompt", "request"] },
  env: { ...optional({ map: "text" }, "Environment variables for the program."), on: ["run"] },
  with: { ...optional({ map: "any" }, "The motif's variables."), on: ["motif"] },
  message: { ...optional("text", "What to say where the assertion is false."), on: ["assert"] },
  name: optional("text", "The step's name in reports."),
  description: optional("any", "For readers."),
  when: filled("text", "CEL: false skips the step."),
  loop: filled({ either: ["text", { list: "any" }] }, "Runs the step for each item of a list or a JSON array."),
  tags: optional(oneOrMany("text"), "For --tags and --skip-tags."),
  ignore_errors: optional("boolean", "A failure is shown but does not fail the run."),
  server: { ...optional("text", "Which server."), on: [...CALLS, "block", "motif"] },
  echo: { ...optional("text", "Keeps the value in this variable."), aliases: ["register"], on: [...CALLS, "motif"] },
  ...Object.fromEntries(Object.entries(CALL_FIELDS).map(([name, field]) => [name, { ...field, on: CALLS }])),
};

/** The fields of a file. */
export const RONDO: Fields = {
  rondo: { ...needed({ list: "step" }, "The steps."), aliases: ["steps", "tasks"] },
  keys: optional({ map: "any" }, "Variables and their defaults."),
  server: optional(SERVER, "The server, or its name in an MCP client's config."),
  servers: optional({ map: SERVER }, "Servers by name. The first is the default."),
  name: optional("text", "The tool's name, for serve."),
  description: optional("text", "The tool's description, for serve."),
  params: optional({
    list: {
      fields: {
        name: needed("text", "The variable that it sets."),
        type: optional({ choice: PARAM_TYPES }, "Its type (string)."),
        description: optional("text", "For callers."),
        required: optional("boolean", "Whether it must be given."),
        default: optional("any", "Its value where it is not given."),
        enum: optional({ list: "any" }, "The values that it may take."),
      },
    },
  }, "The tool's arguments, for serve. play takes them from -e."),
  return: optional("text", "The variable that is the result, for serve or for a motif's echo."),
  defaults: optional({ fields: DEFAULTS }, "Fields for every call, motifs included."),
  secrets: optional(oneOrMany("text"), "Templates whose values are secret."),
  llm: optional("any", "Ignored."),
};
