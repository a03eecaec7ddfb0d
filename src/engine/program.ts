/** The `run` action: a local program, whose stdout is the output. */
import { failuresOf, OcarinaError } from "../base/errors.ts";
import type { Host } from "../process/host.ts";
import { checkExpansion, expand } from "../language/expr/template.ts";
import { expandValue } from "../language/expr/template_value.ts";
import { exitText, runToEnd } from "../process/child.ts";
import type { Target } from "../language/plan.ts";
import type { Scope } from "./scope.ts";
import type { Answer, Prepared } from "./targets.ts";

const MOST_STDERR = 16 * 1024 * 1024;

/** Makes a program ready to run. Its reply's `result` is `{stdout, stderr, status}`. */
export function prepareProgram(target: Target & { kind: "run" }, scope: Scope, host: Host): Prepared {
  let length = 0;
  const [command, ...args] = target.argv.map((word) => {
    const text = expand(word, scope);
    checkExpansion(length += text.length, word.span);
    return text;
  });
  const env = target.env && expandValue(target.env, scope) as Record<string, string>;
  host.redactor.addNamed(env ?? {});
  for (const word of args) host.redactor.addUrlPasswords(word);
  return {
    params: { run: [command, ...args] },
    async send({ signal, timeoutMs }): Promise<Answer> {
      const chunks: Uint8Array[] = [];
      let size = 0;
      const onStderr = (bytes: Uint8Array): unknown => (size += bytes.length) <= MOST_STDERR && chunks.push(bytes);
      const { exit, stdout, stderrTail } = await runToEnd({ command, args, env }, { host, signal, timeoutMs, onStderr })
        // Exit 3 is for servers: a program that is missing is one more step that failed.
        .catch((error) =>
          Promise.reject(
            new OcarinaError(failuresOf(error).map((each) => each.exit === 3 ? { ...each, exit: 1 } : each)),
          )
        );
      const stderr = Buffer.concat(chunks).toString();
      const reply = {
        result: { stdout, stderr, status: exit.code ?? null },
        notifications: [],
        requests: [],
        stderr: "",
      };
      const notes = [{ label: "stdout", text: stdout }, { label: "stderr", text: stderrTail }].filter(({ text }) =>
        text
      );
      // The last line end goes, as in a shell's $(…), so that the value can be used in a template.
      const output = stdout.replace(/\r?\n$/, "");
      return { reply, output, isError: exit.code !== 0, blame: { message: `${command} ${exitText(exit)}`, notes } };
    },
  };
}
