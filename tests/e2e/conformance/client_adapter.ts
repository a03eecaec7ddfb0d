/** What the official runner starts as its client: it writes the scenario's rondo, and has the binary play it. */
import { folder } from "../../support/ocarina.ts";

const env = (name: string) => Deno.env.get(`MCP_CONFORMANCE_${name}`);
const scenario = env("SCENARIO")!, context = JSON.parse(env("CONTEXT") ?? "{}");

/** The runner's login pages only redirect, so this is browser enough. */
const BROWSER = `node -e "fetch(process.argv[1])"`;

const list = { list: "tools" };
const accept = (content = {}) => ({ elicitation: { action: "accept", content } });
const everyTool = [{ ...list, grab: "#.name", echo: "names" }, {
  loop: "{{names}}",
  request: "tools/call",
  args: { name: "{{item}}", arguments: { region: "us-west1" } },
}];

const STEPS: Record<string, object[]> = {
  "initialize": [{ request: "ping" }],
  "tools_call": [{ tool: "add_numbers", args: { a: 2, b: 3 }, expect: { contains: "is 5" } }],
  "elicitation-sep1034-client-defaults": [{ tool: "test_client_elicitation_defaults", respond: accept() }],
  "sse-retry": [{ tool: "test_reconnection" }],
  "request-metadata": [list],
  "sep-2322-client-request-state": [
    { tool: "test_mrtr_echo_state", respond: accept({ confirmed: true }) },
    { tool: "test_mrtr_unrelated" },
    { tool: "test_mrtr_no_state", respond: accept({ confirmed: true }) },
    { tool: "test_mrtr_no_result_type" },
  ],
  "http-standard-headers": [
    { tool: "test_headers" },
    { list: "resources" },
    { request: "resources/read", args: { uri: "file:///path/to/file%20name.txt" } },
    { list: "prompts" },
    { prompt: "test_prompt" },
  ],
  "http-custom-headers": context.toolCalls?.map((call: { name: string; arguments: object }) => (
    { tool: call.name, args: call.arguments }
  )),
  "http-invalid-tool-headers": everyTool,
  "json-schema-ref-no-deref": [list],
  "json-schema-2020-12-preservation": [
    { ...list, grab: '#(name=="json_schema_2020_12_tool").inputSchema', echo: "schema" },
    { tool: "json_schema_echo", args: { schema: "{{schema}}" } },
  ],
};

const auth = {
  interactive: !scenario.startsWith("auth/client-credentials-"),
  client_metadata_url: "https://conformance-test.local/client-metadata.json",
  client_id: context.client_id,
  client_secret: context.client_secret,
  private_key: context.private_key_pem,
  algorithm: context.signing_algorithm,
  issuer: context.issuer,
};
const isAuth = scenario.startsWith("auth/");
const rondo = {
  server: { url: Deno.args.at(-1), protocol: env("PROTOCOL_VERSION"), ...isAuth && { auth } },
  ...scenario === "request-metadata" && { defaults: { respond: { ...accept(), sampling: { text: "yes" } } } },
  rondo: isAuth ? [list, { tool: "test-tool" }] : STEPS[scenario],
};

// The runner starts every scenario at once, and one of them times the client. They take turns.
using turn = await Deno.open(Deno.args[0], { write: true, create: true });
await turn.lock(true);
using home = folder({ "rondo.yaml": JSON.stringify(rondo, null, 2) });
const { code, text } = await home.ocarina(["play", "rondo.yaml"], { env: { BROWSER, XDG_CONFIG_HOME: home.path } });
console.error(text);
Deno.exitCode = code;
