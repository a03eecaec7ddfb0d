/** The checks that an HTTP request must pass before its message is looked at. */
import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { MIB } from "../../base/files.ts";
import { isLoopback } from "./address.ts";

const MAX_BODY_BYTES = 16 * MIB;
const BODY_TIMEOUT_S = 30;

/** Thrown to answer with an HTTP status. */
export class HttpError extends Error {
  constructor(readonly status: number, message: string, readonly headers: Record<string, string> = {}) {
    super(message);
  }
}

const hostnameOf = (url: string): string | undefined => URL.parse(url)?.hostname;

/** Refuses a web page that is neither local nor allowed. On loopback it also refuses DNS rebinding. */
export function checkOrigin({ headers }: IncomingMessage, allowed: readonly string[], listensOn?: string): void {
  const { origin, host = "localhost" } = headers;
  const onLoopback = isLoopback(listensOn);
  const isOriginOk = origin === undefined || allowed.includes(origin) || (onLoopback && isLoopback(hostnameOf(origin)));
  if (!isOriginOk) throw new HttpError(403, "This Origin is not allowed; --allow-origin adds one");
  const name = hostnameOf(`http://${host}`);
  const isHostOk = !onLoopback || isLoopback(name) || allowed.some((each) => hostnameOf(each) === name);
  if (!isHostOk) throw new HttpError(403, "This Host is not allowed; --allow-origin adds one");
}

/** Digests have one length, so neither a token's length nor its content shows in the time that comparing takes. */
const digest = (text: string): Uint8Array => createHash("sha256").update(text).digest();

export function checkBearerToken({ headers }: IncomingMessage, token: string): void {
  const given = /^bearer +(.*)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
  if (timingSafeEqual(digest(given), digest(token))) return;
  const challenge = given ? 'Bearer error="invalid_token"' : "Bearer";
  throw new HttpError(401, "A valid bearer token is required", { "www-authenticate": challenge });
}

/** A POST's body. The rest of one that is too large is read and dropped, so that its sender gets to see our answer. */
export function readBody(request: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    const { "content-type": type = "", "content-length": length } = request.headers;
    if (!/^application\/json\s*(;|$)/i.test(type)) throw new HttpError(415, "Content-Type must be application/json");
    let chunks: Uint8Array[] | undefined = [];
    let size = 0;
    function refuse(status: number, message: string, headers?: Record<string, string>): void {
      clearTimeout(timer);
      chunks = undefined;
      reject(new HttpError(status, message, headers));
    }
    const refuseSize = (): void => refuse(413, `A body is limited to ${MAX_BODY_BYTES / MIB} MiB`);
    const refuseDelay = (): void => refuse(408, `The body took over ${BODY_TIMEOUT_S}s`, { connection: "close" });
    const timer = setTimeout(refuseDelay, BODY_TIMEOUT_S * 1000);
    if (Number(length) > MAX_BODY_BYTES) refuseSize();
    request.on("data", (bytes: Uint8Array) => {
      size += bytes.length;
      if (chunks && size > MAX_BODY_BYTES) refuseSize();
      chunks?.push(bytes);
    });
    request.on("error", () => refuse(400, "The body was cut short"));
    request.on("end", () => {
      clearTimeout(timer);
      if (chunks) resolve(new TextDecoder().decode(Buffer.concat(chunks)));
    });
  });
}
