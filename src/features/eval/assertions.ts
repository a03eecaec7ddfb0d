/** Judges a transcript. Each check is one row of a table. */
import { createFailure, EXIT, type Failure, type FailureDetails } from "../../base/errors.ts";
import { type FailureCode } from "../../base/failure_codes.ts";
import { plural } from "../../base/text.ts";
import type { CallPattern, Question } from "./question.ts";
import { type Assertion, type Call, isRecovered, isSetback, matches, type Transcript } from "./transcript.ts";

/** Gives an entry for each thing that the question asks: its failure, or `true` where it held. */
type Check = (question: Question, transcript: Transcript) => (Failure | true)[];

function broken(code: FailureCode, message: string, details: FailureDetails): Failure {
  return createFailure(EXIT.failed, message, { code, ...details });
}

const spelt = ({ tool, args }: CallPattern): string => args ? `${tool} ${JSON.stringify(args)}` : tool;
const succeeded = (pattern: CallPattern) => (call: Call): boolean => call.outcome === "ok" && matches(call, pattern);

function trail(calls: readonly Call[]): string {
  return calls.map(({ name, outcome }) => outcome === "ok" ? name : `${name} (${outcome})`).join(", ") || "no call";
}

/** Each step must have succeeded, and been seen by the model, before the next is first tried. */
function orderFailure(order: readonly CallPattern[], calls: readonly Call[]): Failure | true {
  let seenIn = 0;
  for (const [index, step] of order.entries()) {
    const details = { span: step.span, expected: order.map(spelt).join(", "), actual: trail(calls) };
    const earlier = order.slice(0, index);
    const early = calls.some((call) =>
      call.turn <= seenIn && matches(call, step) && !earlier.some((each) => matches(call, each))
    );
    if (early) {
      const message = `the model called ${spelt(step)} before it had seen the result of ${spelt(order[index - 1])}`;
      return broken("wrong_order", message, details);
    }
    const done = calls.find((call) => call.turn > seenIn && succeeded(step)(call));
    if (!done) return broken("wrong_order", `no call of ${spelt(step)} succeeded in its place in the order`, details);
    seenIn = done.turn;
  }
  return true;
}

const CHECKS: Record<string, Check> = {
  finished: (_, { ending }) => ending.length > 0 ? ending : [true],
  answer: ({ answer: { text, span } }, { answer }) =>
    answer === undefined ? [] : [
      answer === text || broken("wrong_answer", "the answer is wrong", { span, expected: text, actual: answer }),
    ],
  used_server: ({ span }, { calls, answer }) =>
    answer === undefined ? [] : [
      calls.some(({ outcome }) => outcome === "ok") ||
      broken("no_successful_call", "the model answered without one successful MCP call", {
        span,
        hint: "such an answer shows nothing about the server",
      }),
    ],
  first: ({ first }, { calls }) =>
    first.length === 0 ? [] : [
      calls.length > 0 && first.some((each) => matches(calls[0], each)) ||
      broken("wrong_first_call", "the first call is not the expected one", {
        span: first[0].span,
        expected: first.map(spelt).join(" or "),
        actual: calls.length > 0 ? spelt({ ...first[0], tool: calls[0].name, args: calls[0].args }) : "no call",
      }),
    ],
  tools: ({ tools }, { calls }) =>
    tools.map((each) =>
      calls.some(succeeded(each)) ||
      broken("tool_not_used", `no call of ${spelt(each)} succeeded`, { span: each.span, actual: trail(calls) })
    ),
  order: ({ order }, { calls }) => order.length === 0 ? [] : [orderFailure(order, calls)],
  resources: ({ resources }, { calls }) =>
    resources.map(({ text, span }) =>
      calls.some(({ kind, outcome, args }) => kind === "read_resource" && outcome === "ok" && args?.uri === text) ||
      broken("resource_not_read", `the resource ${text} was not read`, { span, actual: trail(calls) })
    ),
  forbidden: ({ forbidden }, { calls }) =>
    forbidden.map((each) =>
      !calls.some((call) => matches(call, each)) ||
      broken("forbidden_call", `the model tried the forbidden ${spelt(each)}, which was not run`, { span: each.span })
    ),
  max_calls: ({ maxCalls }, { calls }) =>
    !maxCalls ? [] : [
      calls.length <= maxCalls.count ||
      broken("too_many_calls", `the model made ${plural(calls.length, "call")}, more than ${maxCalls.count}`, {
        span: maxCalls.span,
        actual: trail(calls),
      }),
    ],
  recovery: ({ recovery: span }, { calls }) =>
    !span ? [] : [
      calls.some((call) => isRecovered(call, calls)) ||
      broken(
        "no_recovery",
        calls.some(isSetback) ? "no call succeeded after the error" : "no call failed, so no recovery was shown",
        { span, actual: trail(calls) },
      ),
    ],
};

/** Every check that applies to a question, with its outcome. */
export function assertionsOf(question: Question, transcript: Transcript): Assertion[] {
  return Object.entries(CHECKS).flatMap(([name, check]) =>
    check(question, transcript).map((outcome) => outcome === true ? { name } : { name, failure: outcome })
  );
}
