/** What an error's own words show: an exception, a missing reason, or a missing `isError`. */
import { textsOf } from "../../../../mcp/protocol/result_text.ts";
import { type Call, isRefused } from "../../call.ts";
import type { CreateDetector } from "../../detector.ts";
import { escapePattern, patternOf } from "../../proof/patterns.ts";
import { IS_REFUSED, replyWithout, type Suspicion } from "../../proof/suspicion.ts";
import { exceptionOf, INVALID_OUTPUT, MASKED, STACK_TRACE } from "./error_forms.ts";

const NO_REASON =
  /^\W*(?:(?:MCP )?[Ee]rror(?: -?\d+| (?:executing|calling) tool \S+)?|[Ff]ailed|Unknown error)?\W*$|\[object Object\]|(?:^|: )(?:None|undefined|null|<nil>|\{\})\.?$|%!\w\(/;

function suspectException(call: Call): Suspicion | undefined {
  const exception = exceptionOf(call);
  if (!exception) return undefined;
  const { text, isCertain, pattern } = exception;
  const tool = call.operation.name;
  const check = replyWithout(
    call,
    pattern ? escapePattern(pattern) : MASKED.test(call.text) ? MASKED.source : patternOf(call),
  );
  // The same words in a shared helper are one cause. Python's name no variable, so there they prove nothing.
  const cause = `${/\(reading '/.test(text) ? "" : tool} ${patternOf(call, text).slice(0, 60)}`;
  if (call.broken) {
    const message = `an invalid input (${call.broken.description}) meets an exception: ${text}`;
    return { kind: "invalid-exception", tool, cause: call.broken.keyword, message, ...check };
  }
  if (isCertain) {
    return { kind: "exception", tool, cause, message: `a valid input meets an unhandled exception: ${text}`, ...check };
  }
  if (MASKED.test(call.text)) {
    const message = `the error says only "${call.text}", and the server logs ${text}`;
    return { kind: "no-reason", tool, cause: `${tool} ${text.split(":")[0]}`, message, ...check };
  }
  return {
    kind: "raw-error",
    tool,
    cause,
    message: `a valid input gets an internal error as its answer: ${call.text}`,
    ...check,
  };
}

function suspectError(call: Call): Suspicion | undefined {
  const { text, operation: { name: tool } } = call;
  if (INVALID_OUTPUT.test(text) && !call.broken) {
    const message = `the server's SDK refuses the tool's own result: ${text}`;
    const kind = text.includes("tools/call result") ? "broken-reply" : "output-schema";
    return { kind, tool, message, ...replyWithout(call, escapePattern(INVALID_OUTPUT.exec(text)![0])) };
  }
  const trace = STACK_TRACE.exec(text);
  if (trace) {
    const message = `the reply holds a stack trace: ${text}`;
    return { kind: "stack-trace", tool, cause: "", message, ...replyWithout(call, STACK_TRACE.source) };
  }
  const exception = suspectException(call);
  if (exception) return exception;
  // A message may rightly quote a null that we sent, or a value that we left out.
  if (
    call.outcome !== "refused" || call.broken || !NO_REASON.test(text) || JSON.stringify(call.args).includes("null")
  ) return undefined;
  if (call.isUnusual && /: (?:\{\})?\s*$/.test(text)) return undefined;
  const message = `the error gives no reason: "${text}"`;
  return {
    kind: "no-reason",
    tool,
    cause: patternOf(call).slice(-30),
    message,
    ...replyWithout(call, NO_REASON.source),
  };
}

function suspectHiddenError(call: Call): Suspicion {
  const pattern = JSON.stringify(patternOf(call, textsOf(call.reply!.result!)?.join("\n")));
  const rule = `${IS_REFUSED} || !reply.text.matches(${pattern})`;
  return {
    kind: "hidden-error",
    tool: call.operation.name,
    cause: /^\W*(?:\w+ )?(?:error|failed)/i.exec(call.text)?.[0],
    message: `the reply reads as an error, and lacks isError: ${call.text}`,
    steps: [{ call, fields: { expect: { is_error: "any", rule } } }],
    isAboutOneReply: true,
  };
}

export const errors: CreateDetector = ({ report }) => ({
  onCall(call) {
    if (!isRefused(call)) return;
    const suspicion = suspectError(call) ?? (call.outcome === "disguised" ? suspectHiddenError(call) : undefined);
    if (suspicion) report(suspicion);
  },
});
