/** Makes a call show its HTTP side: a refusal as the response that `http_status` judges, and `reply.headers`. */
import { type Failure, failuresOf, OcarinaError } from "../base/errors.ts";
import type { CallResponse, PreparedCall } from "../language/calls/call_type.ts";
import { Value } from "../language/value.ts";
import type { HttpOptions } from "../mcp/protocol/types.ts";
import { headerMap } from "../mcp/transport/http/body.ts";

type HttpRefusal = Required<Pick<Failure, "httpStatus" | "httpReply">>;

function refusalIn(error: unknown): HttpRefusal | undefined {
  const [{ code, httpStatus = 0, httpReply }] = failuresOf(error);
  return code === "http_status" && httpStatus >= 400 && httpReply ? { httpStatus, httpReply } : undefined;
}

function asResponse({ httpStatus, httpReply: { headers, body } }: HttpRefusal): CallResponse {
  const reply = { headers, notifications: [], requests: [], stderr: "" };
  return { reply, output: Value.fromText(body, "reply"), httpStatus };
}

/** The same call, whose reply has the headers of the last response that it got. */
export function withHeaders(prepared: PreparedCall, { expectsRefusal }: HttpOptions): PreparedCall {
  return {
    ...prepared,
    async send(options): Promise<CallResponse> {
      let headers: Headers | undefined;
      const http: HttpOptions = {
        ...options.http,
        expectsRefusal,
        onResponse: (response) => headers = response.headers,
      };
      try {
        const response = await prepared.send({ ...options, http });
        response.reply.headers = headers && headerMap(headers);
        return response;
      } catch (error) {
        const refusal = expectsRefusal && refusalIn(error);
        if (refusal) return asResponse(refusal);
        throw error;
      }
    },
  };
}

/** Prepares a call, and connects with these options if it has to. */
type Prepare = (connecting?: HttpOptions) => Promise<PreparedCall>;

/** For `list` and `discover`, where a refusal of the handshake is the response. */
export async function prepareOrTakeRefusal(prepare: Prepare): Promise<PreparedCall> {
  let last: HttpRefusal | undefined;
  const onResponse: HttpOptions["onResponse"] = ({ status, headers }) => {
    last = status >= 400 ? { httpStatus: status, httpReply: { headers: headerMap(headers), body: "" } } : undefined;
  };
  try {
    return withHeaders(await prepare({ expectsRefusal: true, onResponse }), { expectsRefusal: true });
  } catch (error) {
    // After a status such as 400 or 404 every other revision was tried, so the failure is about those.
    const refusal = failuresOf(error)[0].code === "no_common_revision" ? last : refusalIn(error);
    if (!refusal) throw error;
    return { send: () => Promise.resolve(asResponse(refusal)) };
  }
}

/** For any other call, which has not been refused if it was never sent. */
export async function prepareToBeRefused(prepare: Prepare): Promise<PreparedCall> {
  try {
    return withHeaders(await prepare(), { expectsRefusal: true });
  } catch (error) {
    if (!refusalIn(error)) throw error;
    const hint = "it refused the connection, so this call was not sent; expect that on a list or discover step";
    throw new OcarinaError(failuresOf(error).map((failure) => ({ ...failure, hint })));
  }
}
