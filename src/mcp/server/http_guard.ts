/** What an HTTP request must pass before its message is looked at. */
import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { MIB } from "../../base/files.ts";
import { isLoopback } from "./address.ts";

const BODY_LIMIT = 16 * MIB, BODY_MS = 30_000;

/** Thrown to answer with an HTTP status. */
export class Refusal extends Error {
  constructor(readonly status: number, message: string, readonly headers: Record<string, string> = {}) {
    super(message);
  }
}

const hostnameOf = (url: string): string | undefined => URL.parse(url)?.hostname;

/** Refuses a web page that is not local or allowed, and on loopback a name that was rebound to us. */
export function checkOrigin({ headers }: IncomingMessage, allowed: readonly string[], onLoopback: boolean): void {
  const { origin, host = "localhost" } = headers;
  if (origin !== undefined && !allowed.includes(origin) && !(onLoopback && isLoopback(hostnameOf(origin)))) {
    throw new Refusal(403, "This Origin is not allowed; --allow-origin adds one");
  }
  const name = hostnameOf(`http://${host}`);
  if (onLoopback && !isLoopback(name) && !allowed.some((each) => hostnameOf(each) === name)) {
    throw new Refusal(403, "This Host is not allowed; --allow-origin adds one");
  }
}

/** Digests have one length, so neither a token's length nor its content shows in the time that comparing takes. */
const digest = (text: string): Uint8Array => createHash("sha256").update(text).digest();

/** Refuses a request without this bearer token. */
export function checkToken({ headers }: IncomingMessage, token: string): void {
  const given = /^bearer +(.*)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
  if (timingSafeEqual(digest(given), digest(token))) return;
  const challenge = given ? 'Bearer error="invalid_token"' : "Bearer";
  throw new Refusal(401, "A valid bearer token is required", { "www-authenticate": challenge });
}

/** A POST's body. The rest of one that is too large is read and dropped, so that its sender gets to see our answer. */
export function readBody(request: IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    const { "content-type": type = "", "content-length": length } = request.headers;
    if (!/^application\/json\s*(;|$)/i.test(type)) throw new Refusal(415, "Content-Type must be application/json");
    let chunks: Uint8Array[] = [], size = 0;
    const refuse = (status: number, message: string, headers?: Record<string, string>): void => {
      clearTimeout(timer);
      [chunks, size] = [[], Infinity];
      reject(new Refusal(status, message, headers));
    };
    const tooLarge = (): void => refuse(413, `A body is limited to ${BODY_LIMIT / MIB} MiB`);
    const timer = setTimeout(refuse, BODY_MS, 408, `The body took over ${BODY_MS / 1000}s`, { connection: "close" });
    if (Number(length) > BODY_LIMIT) tooLarge();
    request.on("data", (bytes: Uint8Array) => {
      if (size !== Infinity) (size += bytes.length) > BODY_LIMIT ? tooLarge() : chunks.push(bytes);
    }).on("error", () => refuse(400, "The body was cut short")).on("end", () => {
      clearTimeout(timer);
      resolve(new TextDecoder().decode(Buffer.concat(chunks)));
    });
  });
}
