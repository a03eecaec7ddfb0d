/** Reads the traceback that a Python SDK logs for an exception. */

const EXCEPTION = /^(?:[\w.]+(?:Error|Exception|Operation)|re\.error|StopIteration)(?::|$)/;
/** The SDK raises one of these from the tool's own exception. */
const WRAPPER = /^[\w.]*(?:Tool|Resource)Error/;
const FRAME = /^File(?: |$)/;
const MAX_MESSAGE_LINES = 4;

/** `wasRaised` where a `raise` statement made it. */
export type PythonException = { line: string; wasRaised: boolean };

/** The logger of the official SDK wraps its lines in a narrow column, and cuts a long class name anywhere. */
function joinCutNames(lines: readonly string[]): string[] {
  const joined: string[] = [];
  for (const line of lines) {
    const previous = joined.at(-1) ?? "";
    const isCutName = /^[\w.]{30,}$/.test(previous) && !EXCEPTION.test(previous) &&
      EXCEPTION.test(previous + line);
    if (isCutName) joined[joined.length - 1] += line;
    else joined.push(line);
  }
  return joined;
}

/** The tool's own exception, without those that the SDK has wrapped around it. */
export function pythonException(stderr: string): PythonException | undefined {
  if (!stderr.includes("Traceback")) return undefined;
  const lines = joinCutNames(stderr.slice(stderr.indexOf("Traceback")).split("\n").map((line) => line.trim()));
  const end = lines.findLastIndex((line) => EXCEPTION.test(line) && !WRAPPER.test(line));
  if (end < 0) return undefined;
  const [above, below] = [lines.slice(0, end), lines.slice(end, end + MAX_MESSAGE_LINES)];
  // A boxed traceback marks the failing line, and a plain one has it in its last frame.
  const lastFrame = above.slice(Math.max(0, above.findLastIndex((line) => FRAME.test(line))));
  const source = above.findLast((line) => line.includes("❱")) ?? lastFrame.join(" ");
  const message = below.join("\n").split(/\n\n|\n\[/)[0];
  return { line: message.replaceAll("\n", " ").trim(), wasRaised: /\braise\b/.test(source) };
}
