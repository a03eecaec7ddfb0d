/** `hum --save`: turns a call that has passed into a step with checks. */
import { OcarinaError } from "../../base/errors.ts";
import { type JsonObject, objectOrEmpty, textOf } from "../../base/json.ts";
import { callDirectly, type DirectCallOptions } from "../../engine/direct_call.ts";
import type { CallResult } from "../../engine/run.ts";
import { unknownArguments } from "../../language/calls/listed_names.ts";
import type { Target } from "../../language/calls/table.ts";
import type { SessionCache } from "../../mcp/client/session_cache.ts";
import { looksLikeError } from "../../mcp/protocol/error_body.ts";
import { isReadOnly } from "../../mcp/protocol/result_text.ts";
import { promptSchema } from "../../schema/prompt.ts";
import { viewOf } from "../../schema/view.ts";
import { savedChecks } from "./saved_checks.ts";

/** So that a clock that counts seconds has moved between the two calls. */
const MIN_INTERVAL_MS = 1100;
const MAX_NAME_LENGTH = 80;

export interface SavedCallOptions extends DirectCallOptions {
  /** Those of the first call. They are closed before the second, since a server may allow only one process. */
  sessions: SessionCache;
  openSessions(): SessionCache;
  /** The tools that the rondo calls before the new step. */
  earlierTools: ReadonlySet<string>;
}

export type SavedCall = { step: JsonObject; testName: string; wasRepeated: boolean };

/** What the server's lists say of a call. */
async function lookUp({ kind }: Target, name: string, { sessions, spec, host: { signal } }: SavedCallOptions) {
  if (kind === "resource") return { isRepeatable: true, schema: undefined };
  const session = await sessions.get(spec, {}, signal);
  if (kind === "tool") {
    const tool = await session.tools({ signal }).then((tools) => tools.get(name), () => undefined);
    return { isRepeatable: isReadOnly(tool), schema: tool?.inputSchema };
  }
  const prompt = (await session.list("prompts", { signal })).items.find((each) => each.name === name);
  return { isRepeatable: true, schema: prompt && promptSchema(prompt.arguments) };
}

/** The call is made by itself, so its values may not be those that it has after the rondo's other steps. */
async function warnOfEarlierWrites({ sessions, spec, host, earlierTools }: SavedCallOptions): Promise<void> {
  if (earlierTools.size === 0) return;
  const { signal } = host;
  const tools = await (await sessions.get(spec, {}, signal)).tools({ signal }).catch(() => undefined);
  const writer = earlierTools.values().find((name) => !isReadOnly(tools?.get(name)));
  if (writer) host.warn(`the file calls "${writer}" first, which may change this output; play the file to be sure`);
}

async function callAgain(target: Target, first: CallResult, options: SavedCallOptions): Promise<string> {
  const { clock, signal } = options.host;
  await options.sessions.close();
  await clock.sleep(Math.max(0, first.startedAt + first.durationMs + MIN_INTERVAL_MS - clock.now()), signal);
  const sessions = options.openSessions();
  const { failures, output } = await callDirectly(target, { ...options, sessions }).finally(() => sessions.close());
  if (failures.length === 0) return output!;
  const prefix = "nothing is saved, because the call failed when it was made again: ";
  throw new OcarinaError(failures.map((failure) => ({ ...failure, message: prefix + failure.message })));
}

export async function savedCall(target: Target, first: CallResult, options: SavedCallOptions): Promise<SavedCall> {
  const { host } = options;
  const params = first.exchange!.params!;
  const name = textOf(params.name ?? params.uri!);
  const args = objectOrEmpty(params.arguments);
  const { isRepeatable, schema } = await lookUp(target, name, options);
  if (isRepeatable) await warnOfEarlierWrites(options);
  const outputs = isRepeatable ? [first.output!, await callAgain(target, first, options)] : [first.output!];
  if (looksLikeError(outputs[0])) host.warn("the output looks like an error, and the saved checks now expect it");
  const isListed = target.kind === "resource" ||
    (schema && unknownArguments(viewOf(schema), Object.keys(args)).length === 0);
  if (!isListed) {
    host.warn("the server does not list this call's name or one of its arguments, so the step is unchecked");
  }
  const step = {
    [target.kind]: name,
    args: Object.keys(args).length > 0 ? args : undefined,
    unchecked: isListed ? undefined : true,
    expect: savedChecks(outputs, host),
  };
  const words = [name, ...Object.entries(args).map(([key, value]) => `${key}=${textOf(value!)}`)];
  const testName = host.redactor.shorten(words.join(" "), {
    maxLength: MAX_NAME_LENGTH,
    oneLine: true,
    forExport: true,
  });
  return { step, testName: testName.trim(), wasRepeated: isRepeatable };
}
