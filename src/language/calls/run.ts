/** `run`: a local program, whose stdout is the output. Its reply's `result` is `{stdout, stderr, status}`. */
import { EXIT, type Failure, failuresOf, noteOf, OcarinaError } from "../../base/errors.ts";
import { MIB } from "../../base/files.ts";
import type { RequestOptions } from "../../mcp/protocol/types.ts";
import { exitText, type Program, runToEnd } from "../../process/child.ts";
import type { Host } from "../../process/host.ts";
import type { Template } from "../expr/template.ts";
import { expandValue, type ValueTemplate } from "../expr/template_value.ts";
import { nonEmpty } from "../field.ts";
import { Value } from "../value.ts";
import { itemsOf, scalarText } from "../yaml/nodes.ts";
import { type CallResponse, type CallType, localReply, unsafeError } from "./call_type.ts";

const MAX_STDERR = 16 * MIB;

/** Exit 3 is for servers. A program that cannot be started is only a step that failed. */
function failAsStep(error: unknown): never {
  const asFailed = (each: Failure): Failure => each.exit === EXIT.unreachable ? { ...each, exit: EXIT.failed } : each;
  throw new OcarinaError(failuresOf(error).map(asFailed));
}

async function runProgram(program: Program, host: Host, { signal, timeoutMs }: RequestOptions): Promise<CallResponse> {
  const stderrChunks: Uint8Array[] = [];
  let stderrSize = 0;
  function onStderr(bytes: Uint8Array): void {
    stderrSize += bytes.length;
    if (stderrSize <= MAX_STDERR) stderrChunks.push(bytes);
  }
  const { exit, stdout, stderrTail } = await runToEnd(program, { host, signal, timeoutMs, onStderr }).catch(failAsStep);
  const notes = [...noteOf("stdout", stdout), ...noteOf("stderr", stderrTail)];
  return {
    reply: localReply({ stdout, stderr: Buffer.concat(stderrChunks).toString(), status: exit.code ?? null }),
    // The last line end is dropped, as in a shell's $(…), so that the value can be used in a template.
    output: Value.fromText(stdout.replace(/\r?\n$/, ""), "reply"),
    isError: exit.code !== 0,
    describeError: () => ({ message: `${program.command} ${exitText(exit)}`, notes }),
  };
}

export const run: CallType<{ kind: "run"; argv: Template[]; env?: ValueTemplate }> = {
  field: nonEmpty({ list: "text" }, "Runs a local program, never through a shell."),
  takes: ["env"],
  isLocal: true,
  compile(node, compiler, step) {
    const argv = itemsOf(node).map((word) => compiler.template(word));
    const env = step.get("env")?.value;
    return { kind: "run", argv, env: env && compiler.value(env, "text") };
  },
  label: (node) => scalarText(itemsOf(node)[0] ?? node),
  prepare(target, { host, variables, safe }) {
    if (safe) throw unsafeError("run starts a local program");
    const items = target.argv.map((template): ValueTemplate => ({ kind: "text", template }));
    const [command, ...args] = expandValue({ kind: "list", items }, variables) as string[];
    const env = target.env && expandValue(target.env, variables) as Record<string, string>;
    host.redactor.addNamed(env ?? {});
    for (const word of args) host.redactor.addUrlPasswords(word);
    const params = { run: [command, ...args] };
    return Promise.resolve({ params, send: (options) => runProgram({ command, args, env }, host, options) });
  },
};
