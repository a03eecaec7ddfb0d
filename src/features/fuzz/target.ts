/** The server under test, as the head of a rondo: from SERVER, or from `--rondo`. */
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { usageError } from "../../base/errors.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { serverFields } from "../../language/compile/server_fields.ts";
import { loadPlan } from "../../language/load.ts";
import { childrenOf, entriesOf, type Node, nodeValue, scalarText, scalarValue } from "../../language/yaml/nodes.ts";
import { parseYaml } from "../../language/yaml/parse.ts";
import { SecretTemplates } from "../../language/yaml/secret_templates.ts";
import { TemplateText, type Writable } from "../../language/yaml/write.ts";
import { FREE_PORT, type ServerSpec } from "../../mcp/protocol/types.ts";
import type { Host } from "../../process/host.ts";
import type { Given } from "./inputs/drafter.ts";

export type Head = Record<string, Writable | undefined>;

export interface Target {
  /** The fields before `tests`, for a file in this folder. */
  head(folder: string): Head;
  /** From SERVER. It is used as it is, since the head may name variables for its secrets that nobody has set yet. */
  spec?: ServerSpec;
  /** The calls that a rondo makes with literal arguments. */
  calls: Given["calls"];
}

/** The `server` of a step that needs another session on the server under test. */
export const SECOND_SESSION = "second_session";

/** Adds that server to a head, if one of these steps names it. */
export function headFor(steps: readonly Head[], head: Head): Head {
  if (!steps.some(({ server }) => server === SECOND_SESSION)) return head;
  const { server, ...others } = head;
  // The first server is the one under test, and a lone `server` comes after the named ones.
  const servers = { ...head.servers as Head | undefined, ...server !== undefined && { default: server } };
  return { ...others, servers: { ...servers, [SECOND_SESSION]: { same_as: Object.keys(servers)[0] } } };
}

const HEAD_FIELDS = ["keys", "params", "server", "servers", "services", "secrets", "setup", "teardown"];

/** `configuredName` is written in place of the server's fields. */
export function targetOfServer(spec: ServerSpec, configuredName: string | undefined, host: Host): Target {
  const fields = serverFields(spec);
  const templates = new SecretTemplates(host, host.env);
  if (JSON.stringify(fields).includes(JSON.stringify(FREE_PORT).slice(1, -1)) && !configuredName) {
    throw usageError("a server with {{free_port}} needs --rondo");
  }
  return { spec, calls: [], head: () => ({ server: configuredName ?? templates.of(fields) }) };
}

/** A copy of a part of a rondo, whose paths lead to the same files from another folder. `back` leads to its own. */
function moved(node: Node, back: string, key = ""): Writable {
  if (node.kind === "list") return node.items.map((item) => moved(item, back));
  if (node.kind === "map") {
    const isData = key === "args" || key === "keys";
    const entries = [...node.entries].map(([name, { value }]) => [name, moved(value, back, isData ? "args" : name)]);
    return Object.fromEntries(entries);
  }
  const value = scalarValue(node);
  if (typeof value !== "string" || node.raw) return value;
  const isRelativePath = (key === "motif" || key === "cwd") && !isAbsolute(value) && !value.startsWith("{{");
  if (isRelativePath) return new TemplateText(join(back, value));
  return new TemplateText(back === "" ? value : value.replaceAll("{{rondo_dir}}", `{{rondo_dir}}/${back}`));
}

function literalCalls(node: Node): { tool: string; args: JsonObject }[] {
  const tool = entriesOf(node).get("tool")?.value;
  const argsNode = entriesOf(node).get("args")?.value;
  const args = argsNode && nodeValue(argsNode);
  if (!tool || !isObject(args)) return childrenOf(node).flatMap(literalCalls);
  const literals = Object.entries(args).filter(([, value]) => !JSON.stringify(value).includes("{{"));
  return [{ tool: scalarText(tool), args: Object.fromEntries(literals) }];
}

export async function targetOfRondo(path: string): Promise<Target> {
  const plan = await loadPlan(path);
  if (plan.servers.size === 0) throw usageError(`${path} names no server`);
  const root = parseYaml(plan.source, [])!;
  const parts = [...entriesOf(root)].filter(([name]) => HEAD_FIELDS.includes(name));
  function head(folder: string): Head {
    const back = relative(resolve(folder), resolve(dirname(path))).replaceAll("\\", "/");
    return Object.fromEntries(parts.map(([name, { value }]) => [name, moved(value, back, name)]));
  }
  return { head, calls: literalCalls(root) };
}
