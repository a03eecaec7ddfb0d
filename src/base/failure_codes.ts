/** The kinds of failure. Code branches on these and on a failure's facts, never on its message. */

/** A failure that nothing needs to tell from its neighbours. Its exit status says which of these it gets. */
type GeneralCode = "failed" | "invalid_input" | "unavailable";

type RunCode = "cancelled" | "interrupted" | "timeout" | "strict" | "nothing_ran" | "unsafe" | "leak" | "internal";

type ConnectionCode =
  | "not_started"
  | "unreachable"
  | "redirect"
  | "http_status"
  | "login_needed"
  | "oauth"
  | "no_common_revision"
  | "closed"
  | "server_exited"
  | "service_exited"
  | "session_lost"
  | "stream_broke"
  | "message_too_large"
  | "flood";

type ReplyCode =
  | "broken_reply"
  | "malformed_reply"
  | "request_refused"
  | "rpc_error"
  | "tool_error"
  | "no_tool_list"
  | "too_many_pages"
  | "tasks_required"
  | "ambiguous_question"
  | "no_task"
  | "task_failed"
  | "not_cancelled"
  | "visit_failed"
  | "unanswered_question";

type StepCode =
  | "check_failed"
  | "not_heard"
  | "secret_leaked"
  | "known_bug_passed"
  | "unknown_tool"
  | "unknown_prompt"
  | "unknown_argument"
  | "missing_argument"
  | "not_a_boolean"
  | "variable_not_set"
  | "variable_not_defined"
  | "env_not_set";

type LoadCode = "unfinished" | "stopped_answering" | "out_of_file_descriptors";

type EvalCode =
  | "connection"
  | "context_exceeded"
  | "unreadable_reply"
  | "reply_cut_off"
  | "empty_reply"
  | "content_filtered"
  | "model_refused"
  | "rate_limited"
  | "endpoint_error"
  | "too_many_turns"
  | "no_tools"
  | "wrong_answer"
  | "wrong_order"
  | "wrong_first_call"
  | "no_successful_call"
  | "tool_not_used"
  | "resource_not_read"
  | "forbidden_call"
  | "too_many_calls"
  | "no_recovery";

/** What kind of thing went wrong. */
export type FailureCode = GeneralCode | RunCode | ConnectionCode | ReplyCode | StepCode | LoadCode | EvalCode;

/** A code, and the facts that go with some codes. */
export interface FailureKind {
  code: FailureCode;
  /** With `http_status`. */
  httpStatus?: number;
  httpReply?: { headers: Record<string, string>; body: string };
  /** With `unreachable`: nothing listens on that port. */
  connectionRefused?: boolean;
  /** With `not_started` and `unreachable`: the operating system's error, such as `EMFILE`. */
  systemCode?: string;
  /** With `server_exited`, where no call was running: the server's name. */
  idleServer?: string;
  /** With `rpc_error`. */
  rpcCode?: number;
  /** With `oauth`: the authorization server's `error`, such as `invalid_grant`. */
  oauthError?: string;
  /** A failure that `merge` read from a shard's report keeps the cause that the shard gave it. */
  cause?: string;
}

/** The name under which reports count a failure, such as `timeout` or `HTTP 503`. Users' scripts rely on these. */
export function causeOf({ code, httpStatus, rpcCode, oauthError, cause }: FailureKind): string | undefined {
  switch (code) {
    case "failed":
    case "internal":
    case "invalid_input":
    case "unavailable":
    case "variable_not_defined":
    case "env_not_set":
      return cause;
    case "http_status":
      return `HTTP ${httpStatus}`;
    case "rpc_error":
      return `error ${rpcCode}`;
    case "oauth":
      return oauthError === undefined ? "oauth" : `oauth ${oauthError}`;
    case "tool_error":
      return "isError";
    default:
      return code.replaceAll("_", " ");
  }
}
