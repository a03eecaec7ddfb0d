/** `is_error`, `error` and `http_status`. They are not rows of the table, because they also decide what is sent and what is retried. */
import { type Failure, noteOf } from "../../base/errors.ts";
import type { Span } from "../../base/source.ts";
import { isMockMiss } from "../../mcp/protocol/messages.ts";
import type { CallResponse } from "../calls/call_type.ts";
import { type Compiler, type Entries, spanOf } from "../compile/compiler.ts";
import type { Template, Variables } from "../expr/template.ts";
import { type Fields, nonEmpty, oneOrMany } from "../field.ts";
import { type Entry, fieldOf, isOn, itemsOf, scalarText } from "../yaml/nodes.ts";
import { checkFailure, expandSearchText } from "./check_type.ts";

/** Which error a call should end in. `none` turns off the one under `defaults`, and `any` takes every reply. */
export interface ExpectedError {
  kind: "none" | "any" | "is_error" | "rpc_error" | "http_status";
  /** The HTTP statuses, or the JSON-RPC codes, that it may have, where any are given. */
  codes: number[];
  /** The texts that the message of a JSON-RPC error must have. */
  contains: Template[];
  span: Span;
}

const RPC_ERROR: Fields = {
  code: nonEmpty(oneOrMany("integer"), "The error's code, or a list of codes."),
  contains: nonEmpty(oneOrMany("text"), "The error's message has this text."),
};

export const EXPECTED_ERROR_FIELDS: Fields = {
  is_error: nonEmpty(
    { either: ["boolean", { choice: ["any"] }] },
    "The tool's isError is this. any takes a result, an isError or a JSON-RPC error.",
  ),
  error: nonEmpty({ either: ["boolean", { fields: RPC_ERROR }] }, "The reply is a JSON-RPC error."),
  http_status: nonEmpty(oneOrMany("integer"), "The server refuses with this HTTP status, or one of a list."),
};

function compileHttpStatus(entry: Entry, conflicting: Entry | undefined, { build }: Compiler): ExpectedError {
  const hint = "a refusal has no MCP reply; keep one";
  if (conflicting) build.error(conflicting, `http_status and ${conflicting.name} cannot be used together`, hint);
  const codes = itemsOf(entry.value).map((node) => {
    const status = Number(scalarText(node));
    if (status < 400 || status > 599) build.error(node, "http_status must be a refusal, from 400 to 599");
    return status;
  });
  return { kind: "http_status", codes, contains: [], span: spanOf(entry) };
}

export function compileExpectedError(expect: Entries, compiler: Compiler): ExpectedError | undefined {
  const isError = expect.get("is_error");
  const error = expect.get("error");
  const place = error ?? isError;
  if (expect.has("http_status")) return compileHttpStatus(expect.get("http_status")!, place, compiler);
  if (!place) return undefined;
  let kind: ExpectedError["kind"] = isOn(isError?.value) ? "is_error" : "none";
  if (isError && scalarText(isError.value) === "any") kind = "any";
  if (error?.value.kind === "map" || isOn(error?.value)) kind = "rpc_error";
  if (error && isError && (kind === "rpc_error" || kind === "any")) {
    const hint = "a JSON-RPC error has no isError; keep one";
    compiler.build.error(isError, "is_error and error cannot be used together", hint);
  }
  const codes = itemsOf(fieldOf(error?.value, "code")).map((node) => Number(scalarText(node)));
  const contains = itemsOf(fieldOf(error?.value, "contains")).map((node) => compiler.template(node, "strict"));
  return { kind, codes, contains, span: spanOf(place) };
}

/** The failure for an error that the step does not expect. */
export function findUnexpectedError(response: CallResponse, expected?: ExpectedError): Failure | undefined {
  const { kind, span } = expected ?? {};
  const { error } = response.reply;
  if (kind === "http_status" && (error || response.isError)) {
    const message = `expected HTTP ${
      expected!.codes.join(" or ")
    }, but the server took the request and answered with an error`;
    return checkFailure(message, { span, actual: response.output.text });
  }
  if (error) {
    // A mock that has no recording of the call has not shown the error that the step is about.
    if ((kind === "rpc_error" || kind === "any") && !isMockMiss(error)) return undefined;
    const message = `the server answered with error ${error.code}: ${error.message}`;
    const notes = error.data === undefined ? undefined : [{ label: "data", text: JSON.stringify(error.data) }];
    const hint = kind === "is_error" ? "this is a JSON-RPC error, not isError: expect it with error: true" : undefined;
    return checkFailure(message, { span, notes, hint, code: "rpc_error", rpcCode: error.code });
  }
  if (!response.isError || kind === "is_error" || kind === "any") return undefined;
  const { message, notes } = response.describeError!();
  const hint = "this is isError, not a JSON-RPC error: expect it with is_error: true";
  return checkFailure(message, { span, notes, hint: kind === "rpc_error" ? hint : undefined, code: "tool_error" });
}

/** Checks that the expected error came, and is the right one. */
export function checkExpectedError(response: CallResponse, expected: ExpectedError, variables: Variables): Failure[] {
  const { kind, codes } = expected;
  const { reply: { error }, output } = response;
  const succeeded = (what: string) => checkFailure(`expected ${what}, but the call succeeded`, { actual: output.text });
  if (kind === "is_error" && !response.isError) return [succeeded("isError")];
  if (kind === "http_status") {
    const { httpStatus } = response;
    if (httpStatus === undefined) return [succeeded(`HTTP ${codes.join(" or ")}`)];
    if (codes.includes(httpStatus)) return [];
    const details = { expected: codes.join(" or "), actual: String(httpStatus), notes: noteOf("body", output.text) };
    return [checkFailure("the server refused with another HTTP status", details)];
  }
  if (kind !== "rpc_error") return [];
  if (!error) return [succeeded("a JSON-RPC error")];
  const failures: Failure[] = [];
  if (codes.length > 0 && !codes.includes(error.code)) {
    const actual = `${error.code} (${error.message})`;
    failures.push(checkFailure("the error has another code", { expected: codes.join(" or "), actual }));
  }
  for (const template of expected.contains) {
    const text = expandSearchText(template, variables);
    if (error.message.includes(text)) continue;
    failures.push(checkFailure(`expected the error to contain "${text}"`, { actual: error.message }));
  }
  return failures;
}
