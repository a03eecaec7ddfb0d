/** The fields of a rondo. Those of call actions and checks come from their tables. */
import { CALL_TYPES, type CallKind } from "./calls/table.ts";
import { EXPECTED_ERROR_FIELDS } from "./checks/expected_error.ts";
import { CHECK_TYPES } from "./checks/table.ts";
import { type Field, type Fields, nonEmpty, oneOrMany, optional, required, type Shape } from "./field.ts";

export type { Field, Fields, Shape };

/** The actions that have an output. */
export const CALLS = Object.keys(CALL_TYPES) as CallKind[];

/** Every action. A step has exactly one; `always` may stand for `block`. */
export const ACTIONS = [...CALLS, "set", "assert", "sleep", "restart", "motif", "block"] as const;

export type Action = typeof ACTIONS[number];

/** The lists of steps that run around tests, in the order in which a run first comes to them. */
export const HOOKS = ["setup", "before_each", "after_each", "teardown"] as const;

export const LATEST_VERSION = 2;

export const PARAM_TYPES = ["string", "number", "integer", "boolean", "array", "object"] as const;

function fieldsOf(table: Record<string, { field: Field }>): Fields {
  return Object.fromEntries(Object.entries(table).map(([name, { field }]) => [name, field]));
}

const callsThatTake = (name: string): CallKind[] => CALLS.filter((kind) => CALL_TYPES[kind].takes?.includes(name));

const callsThatAllow = (name: string): CallKind[] => CALLS.filter((kind) => !CALL_TYPES[kind].refuses?.includes(name));

const PROGRAM: Fields = {
  command: optional("text", "The program to start."),
  args: optional({ list: "text" }, "Its arguments."),
  env: optional({ map: "text" }, "Variables that go over the caller's environment."),
  cwd: optional("text", "Its folder, relative to the rondo. The default is the caller's."),
};

const START: Fields = { ...PROGRAM, command: required("text", PROGRAM.command.doc) };

const AUTH: Fields = {
  client_id: optional("text", "The OAuth client's id."),
  client_secret: optional("text", "The client's secret."),
  private_key: optional("text", "A PEM private key, in place of the secret."),
  algorithm: optional("text", "The private key's signing algorithm, such as ES256."),
  client_metadata_url: optional("text", "The URL of a client ID metadata document."),
  scope: optional("text", "The scopes to ask for, split by spaces."),
  issuer: optional("text", "The only authorization server that may receive the credentials."),
  resource: optional("text", "The resource to ask tokens for, or false to send none."),
  interactive: optional("boolean", "Log in through a browser where the server asks for it."),
};

const SERVER_BLOCK: Fields = {
  ...PROGRAM,
  url: optional("text", "The address of an HTTP server."),
  headers: optional({ map: "text" }, "Headers for every request."),
  transport: optional("text", "sse for the 2024 HTTP+SSE transport; else http or stdio."),
  auth: optional({ fields: AUTH }, "OAuth credentials."),
  start: optional({ fields: START }, "Starts the HTTP server."),
  protocol: optional("text", "Pins one protocol revision, such as 2025-11-25."),
  extensions: optional({ map: { map: "any" } }, "The client extensions to declare, each with its settings."),
  startup_timeout: optional("text", "How long it may take to start (60s)."),
  same_as: nonEmpty(
    "text",
    "Another session on that server: its block, with the fields given here in place of its own.",
  ),
};

const SERVER: Shape = { either: ["text", { fields: SERVER_BLOCK }] };

const READY: Fields = {
  port: nonEmpty("text", "It is ready once this loopback port takes connections."),
  log: nonEmpty("text", "It is ready once it has written this text."),
};

const SERVICE: Fields = {
  ...START,
  ready: nonEmpty({ either: ["text", { fields: READY }] }, "A URL that answers once it is ready, or a port or a log."),
  startup_timeout: optional("text", "How long it may take to become ready (60s)."),
};

export const EXPECT: Fields = {
  ...fieldsOf(CHECK_TYPES),
  ...EXPECTED_ERROR_FIELDS,
  message: optional("text", "What to say where a rule is false."),
};

const ELICITATION: Fields = {
  action: optional({ choice: ["accept", "decline", "cancel"] }, "The user's choice (accept)."),
  content: optional({ map: "any" }, "The values of the form."),
  visit: optional("boolean", "In URL mode, GETs the link first, if it is on loopback or the server's own origin."),
};

const SAMPLING: Fields = {
  text: required("text", "The model's reply."),
  model: optional("text", "The model's name."),
  stop_reason: optional("any", 'Why the model stopped (endTurn). "" gives no reason.'),
};

const ROOT: Fields = { uri: required("text", "Its URI."), name: optional("text", "Its name.") };
const IN_TURN = "A list answers several in turn.";

const RESPOND: Fields = {
  elicitation: nonEmpty(oneOrMany({ fields: ELICITATION }), `The answer to an elicitation. ${IN_TURN}`),
  sampling: nonEmpty(oneOrMany({ fields: SAMPLING }), `The answer to a sampling request. ${IN_TURN}`),
  roots: optional(oneOrMany({ either: ["text", { fields: ROOT }] }), "The roots to give."),
};

const SNAPSHOT: Fields = {
  ignore: optional(oneOrMany("text"), "Paths to leave out of the comparison."),
  mask: optional(oneOrMany("text"), "RE2 patterns to leave out of the comparison."),
};

const DEFAULTS: Fields = {
  timeout: optional("duration", "For the whole step, retries included. Without it each attempt has 60s."),
  expect: nonEmpty({ fields: EXPECT }, "Checks that must all pass."),
  snapshot: optional({ either: ["boolean", { fields: SNAPSHOT }] }, "false leaves the call out of --snapshot."),
  respond: optional({ fields: RESPOND }, "Answers to the server's questions."),
};

const CALL_FIELDS: Fields = {
  ...DEFAULTS,
  retry: optional({
    fields: {
      retries: optional("count", "How many more attempts (3 with until, else 0)."),
      delay: optional("duration", "The wait between attempts (5s)."),
      until: nonEmpty("text", "CEL over the whole output: try until it is true."),
    },
  }, "Tries again after an error, or until a condition is true."),
  grab: nonEmpty("text", "A GJSON path into the output. echo and expect then see that value."),
  capture: nonEmpty("text", "An RE2 pattern whose first group becomes the value."),
  result: optional({ list: { map: "any" } }, "The baseline for --snapshot."),
  allow_destructive: optional("boolean", "Runs under --safe too."),
};

const ARGUMENTS: Shape = { either: [{ map: "any" }, "template"] };

const PAGINATE: Fields = {
  cursor: required("text", "The path to the next page's cursor in a page's output."),
  arg: required("text", "The argument that takes that cursor."),
  items: required("text", "The path to the list of items in a page's output."),
};

export const STEP: Fields = {
  ...fieldsOf(CALL_TYPES),
  set: nonEmpty({ map: "text" }, "Sets variables to the values of CEL expressions."),
  assert: nonEmpty("text", "Fails unless this CEL expression is true."),
  sleep: nonEmpty("duration", "Waits."),
  restart: nonEmpty("boolean", "Stops the server and starts it again, or opens a new session."),
  motif: nonEmpty("text", "Runs the steps of this file."),
  block: nonEmpty({ list: "step" }, "Steps that stop at their first failure."),
  rescue: { ...optional({ list: "step" }, "Steps for when the block fails."), on: ["block"] },
  always: { ...optional({ list: "step" }, "Steps that run in any case."), on: ["block"] },
  args: { ...optional(ARGUMENTS, "The arguments, or one template that gives them all."), on: callsThatTake("args") },
  unchecked: {
    ...optional("boolean", "Sends the call as it is written, even if the server lists no such name or argument."),
    on: callsThatTake("unchecked"),
  },
  paginate: { ...nonEmpty({ fields: PAGINATE }, "Fetches every page. The output is all their items."), on: ["tool"] },
  task: { ...optional("boolean", "Asks for a task where that is optional, and fails where none comes."), on: ["tool"] },
  cancel_after: {
    ...nonEmpty("duration", "Cancels the call or task this long after it was sent. Fails where it ends first."),
    on: ["tool"],
  },
  where: {
    ...nonEmpty("text", "CEL over a notification's params, as output: only one for which it is true counts."),
    on: callsThatTake("where"),
  },
  env: { ...optional({ map: "text" }, "Environment variables for the program."), on: callsThatTake("env") },
  with: { ...optional({ map: "any" }, "The motif's variables."), on: ["motif"] },
  message: { ...optional("text", "What to say where the assertion is false."), on: ["assert"] },
  name: optional("text", "The step's name in reports."),
  description: { ...optional("any", "For readers."), ignored: true },
  when: nonEmpty("text", "CEL: false skips the step."),
  loop: nonEmpty({ either: ["text", { list: "any" }] }, "Runs the step for each item of a list, or for 1 to N."),
  parallel: nonEmpty(
    { either: ["boolean", "count"] },
    "Runs a loop's items or a block's steps at once, or N at a time.",
  ),
  tags: optional(oneOrMany("text"), "For --tags and --skip-tags."),
  ignore_errors: optional("boolean", "A failure is shown but does not fail the run."),
  server: { ...optional("text", "Which server."), on: [...CALLS, "restart", "block", "motif"] },
  echo: {
    ...optional("text", "Keeps the value in this variable."),
    aliases: ["register"],
    on: [...callsThatAllow("echo"), "motif"],
  },
  ...Object.fromEntries(
    Object.entries(CALL_FIELDS).map(([name, field]) => [name, { ...field, on: callsThatAllow(name) }]),
  ),
};

const PARAM: Fields = {
  name: required("text", "The variable that it sets."),
  type: optional({ choice: PARAM_TYPES }, "Its type (string)."),
  description: optional("text", "For callers."),
  required: optional("boolean", "Whether it must be given."),
  default: optional("any", "Its value where it is not given."),
  enum: optional({ list: "any" }, "The values that it may take."),
};

const TEST: Fields = {
  name: required("text", "The test's name, which is unique in its file."),
  steps: required({ list: "step" }, "Its steps. They stop at the first failure."),
  description: STEP.description,
  tags: STEP.tags,
  loop: { ...STEP.loop, doc: "Makes one test for each item of a list, or for 1 to N." },
  when: { ...STEP.when, doc: "CEL: false skips the test." },
  server: optional("text", "The server of its steps."),
  skip: nonEmpty("text", "Why the test is not run."),
  known_bug: nonEmpty("text", "Why the test fails. Its failure does not count, and it fails if it passes."),
  isolate: optional("boolean", "Gives the test its own servers, tmp_dir, setup and teardown."),
};

const FILE_DEFAULTS: Fields = { ...DEFAULTS, isolate: optional("boolean", "Isolates every test.") };

export const RONDO: Fields = {
  version: nonEmpty({ choice: ["1", "2"] }, "2 chooses typed variables and exact rules. The default is 1."),
  rondo: { ...nonEmpty({ list: "step" }, "The steps. A file has these or tests."), aliases: ["steps", "tasks"] },
  tests: nonEmpty({ list: { fields: TEST, noun: "a test" } }, "Named tests. A file has these or rondo."),
  setup: optional({ list: "step" }, "Steps before the first test. Every test starts with their variables."),
  before_each: optional({ list: "step" }, "Steps before each test, in its scope."),
  after_each: optional({ list: "step" }, "Steps after each test, in its scope, whether it passed or not."),
  teardown: optional({ list: "step" }, "Steps after the last test, whatever happened."),
  keys: optional({ map: "any" }, "Variables and their defaults."),
  server: optional(SERVER, "The server, or its name in an MCP client's config."),
  servers: optional({ map: SERVER }, "Servers by name. The first is the default."),
  services: optional(
    { map: { fields: SERVICE } },
    "Programs that the servers need. They start in order, before the first step.",
  ),
  name: optional("text", "The tool's name, for serve."),
  description: optional("text", "The tool's description, for serve."),
  params: optional({ list: { fields: PARAM } }, "The tool's arguments, for serve. play takes them from -e."),
  return: optional("text", "The variable that is the result, for serve or for a motif's echo."),
  defaults: optional({ fields: FILE_DEFAULTS }, "Fields for every call, motifs included."),
  secrets: optional(oneOrMany("text"), "Templates whose values are secret."),
  llm: { ...optional("any", "Ignored."), ignored: true },
};
